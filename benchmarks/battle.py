"""GDSC1 models on their BATTLE arms, with defaults, through the command line: python -m benchmarks.battle [--paper]

--paper runs instead the dual filter's 20 million models for erlotinib. Times are wall-clock, with all workers.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import tomli_w

from analysis.stats.effect import Effect
from benchmarks.timing import print_table
from benchmarks.waits.command_line import command, import_files
from benchmarks.waits.workloads import real
from components.theme import effect_text, number

HEADER = ["Method", "Drug", "Held out", "As published", "Called sensitive", "Spearman ρ", "AUC", "Hazard ratio"]


def rows(folder: Path, paper: bool) -> Iterator[list[object]]:
    work, home = real(folder), folder / "home"
    for name in ("panel", "trial"):
        import_files(home, name, work.files[name])
    cases = product(["plsr", "dual-filter", "ridge"], ["Erlotinib", "Sorafenib"])
    for method, drug in [("dual-filter", "Erlotinib")] if paper else cases:
        spec = work.spec(method) | {"options": {"models": 20_000_000} if paper else {}}
        spec["train"]["response"], spec["cohorts"][0]["where"] = drug, {"treatment": drug}
        (folder / "spec.toml").write_text(tomli_w.dumps(spec))
        seconds, printed = command(home, "run", folder / "spec.toml", "--json")
        run = json.loads(printed)
        held_out, (arm,) = run["held_out"], run["cohorts"]
        yield [
            f"`{method}`",
            drug,
            effect_text(Effect(**held_out)),
            number((run["as_published"] or {}).get("value")),
            f"{arm['n_sensitive']} of {arm['n']}",
            *(number(arm[key]) for key in ("spearman", "auc", "hazard_ratio")),
            arm["verdict"],
            seconds,
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table([*HEADER, "Verdict", "Time"], rows(Path(scratch), "--paper" in sys.argv))
