"""Count false verdicts on noise that is built on the real expression in MARKERLAB_SHARED.

"Supported" and "opposite" should each come out about 2.5% of the time. The exit status is 1 if either is clearly above
5% of the runs that got a verdict, or if over a tenth were refused, which would leave too little to count.
"""

import argparse
import sys
import time

from scipy.special import bdtrc
from threadpoolctl import threadpool_limits

from benchmarks.calibration import accepts, noise_runs
from benchmarks.calibration.clinical import CLINICAL, clinical_verdicts
from benchmarks.calibration.methods import METHODS
from benchmarks.calibration.noise import NOISES
from benchmarks.calibration.sources import real_source, simulated_source

MAX_FALSE_VERDICTS = 0.05
MAX_REFUSED = 0.1  # a draw whose classes follow its strata has nothing to compare, and is rightly refused
HEADER = ["Noise", "Method", "Repeats", "Supported", "Opposite", "Refused", "Mean held out", "As published", "CPU"]


def clearly_too_common(count: int, repeats: int) -> bool:
    """Whether a one-sided binomial test at 5% puts the rate above the limit."""
    return count > 0 and bdtrc(count - 1, repeats, MAX_FALSE_VERDICTS) < 0.05


def report(names: list[str], verdicts: list[str], means: list[str], start: float) -> bool:
    """Print one row of the table, and return whether it is calibrated. `start` is the CPU time when it began."""
    *false, refused = (verdicts.count(word) for word in ("supported", "opposite", "refused"))
    judged = max(len(verdicts) - refused, 1)
    passes = refused <= MAX_REFUSED * len(verdicts) and not any(clearly_too_common(count, judged) for count in false)
    cells = [*names, len(verdicts), *(f"{count / judged:.1%}" for count in false), refused, *means]
    cells += [f"{time.process_time() - start:.0f} s", "yes" if passes else "no"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*METHODS, "clinical"]
    parser.add_argument("methods", nargs="*", default=names, metavar="METHOD", help=", ".join(names))
    parser.add_argument("--noise", nargs="+", default=list(NOISES), choices=NOISES)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--simulated", action="store_true", help="build the noise on simulated expression")
    arguments = parser.parse_args()
    source, repeats, failed = simulated_source() if arguments.simulated else real_source(), arguments.repeats, False
    print(f"| {' | '.join(HEADER)} | Calibrated |\n{'|---' * (len(HEADER) + 1)}|")
    for noise in arguments.noise:
        for method in (method for method in arguments.methods if method != "clinical" and accepts(method, noise)):
            start = time.process_time()
            with threadpool_limits(1):
                runs = noise_runs(method, noise, source, repeats, arguments.seed)
            means = [f"{runs[name].mean():.2f}" for name in ("held_out", "published")]
            failed |= not report([noise, method], list(runs["verdict"]), means, start)
    for name in CLINICAL if "clinical" in arguments.methods else ():
        start = time.process_time()
        with threadpool_limits(1):
            verdicts = clinical_verdicts(name, source, repeats, arguments.seed)
        failed |= not report([name, "clinical"], verdicts, ["", ""], start)
    sys.exit(failed)


if __name__ == "__main__":
    main()
