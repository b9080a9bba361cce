"""What the benchmarks share: CPU time on one core, in Python and in R, and a Markdown table."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
RIDGE_RSCRIPT = os.environ.get("RIDGE_RSCRIPT", RSCRIPT)  # Debian has no package of ridge, so it may be in another R
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def time_python(work: Callable[[], object], *, repeats: int = 3, warm_up: bool = True) -> float:
    """The least CPU seconds of `repeats` calls. The warm-up call keeps imports and compilation out."""
    if warm_up:
        work()
    seconds = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            seconds.append(time.process_time() - start)
    return min(seconds)


def time_r(
    code: str, data: Mapping[str, ArrayLike] | None = None, *, setup: str = "", repeats: int = 3, rscript: str = RSCRIPT
) -> float:
    """The least CPU seconds of `repeats` runs of R `code`, after an untimed `setup` such as `library(pls)`.

    Each entry of `data` becomes an R variable of doubles: a matrix if it has two dimensions, else a vector.
    """
    with tempfile.TemporaryDirectory() as folder:
        lines = [_hand_over(name, values, Path(folder)) for name, values in (data or {}).items()]
        lines += [
            setup,
            f".work <- function() {{\n{code}\n}}",
            f".seconds <- replicate({repeats}, sum(system.time(.work())[c('user.self', 'sys.self')]))",
            "writeLines(format(min(.seconds)), 'seconds.txt')",
        ]
        Path(folder, "timed.R").write_text("\n".join(lines))
        command = [rscript, "timed.R"]
        subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD, stdout=subprocess.DEVNULL, check=True)
        return float(Path(folder, "seconds.txt").read_text())


def _hand_over(name: str, values: ArrayLike, folder: Path) -> str:
    array = np.asarray(values, dtype=np.float64)
    array.ravel(order="F").tofile(folder / f"{name}.bin")
    read = f"readBin('{name}.bin', 'double', {array.size})"
    return f"{name} <- matrix({read}, {len(array)})" if array.ndim == 2 else f"{name} <- {read}"


def duration(seconds: float) -> str:
    """Three significant digits in a fitting unit: '8.12 µs', '1.5 s'."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds < 999.5 else f"{seconds:,.0f} s"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is known. Floats get three significant digits."""
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(_cell(value) for value in row) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 999.5 else f"{value:,.0f}"
    return str(value)
