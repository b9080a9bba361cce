"""The waits on the command line."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from benchmarks.timing import duration
from benchmarks.waits.workloads import Files, Workload
from tests.servers import markerlab

HOUR = 3600


def command(home: Path, *arguments: object) -> tuple[str, str]:
    start = time.perf_counter()
    done = markerlab(home, *arguments, timeout=HOUR)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return duration(time.perf_counter() - start), done.stdout


def import_files(home: Path, name: str, files: Files) -> str:
    return command(home, "import", name, *(part for role, path in files.items() for part in (f"--{role}", path)))[0]


def submit(home: Path, verb: str, spec: dict[str, Any]) -> tuple[str, str]:
    """Return the time of a `run` or a `batch`, and its id."""
    (path := home.with_name("spec.toml")).write_text(tomli_w.dumps(spec))
    seconds, printed = command(home, verb, path, "--json")
    return seconds, json.loads(printed)["id"]


def waits(work: Workload, methods: Sequence[str], home: Path, runs: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each wait's name and time. `runs` is filled with the id of each method's run."""
    command(home, "list")
    yield "`--help`", command(home, "--help")[0]
    for name, files in work.files.items():
        yield f"Import the {name}", import_files(home, name, files)
    if work.gene_sets:
        yield "Import the gene sets", command(home, "import-gene-sets", "sets", work.gene_sets)[0]
    for method in methods:
        command(home, "example", method)
        seconds, runs[method] = submit(home, "run", work.spec(method))
        yield f"Run `{method}`", seconds
    first, spec = runs[methods[0]], work.spec("ridge")
    outcome = ["--time", "pfs_months", "--event", "pfs_event"]
    yield "`predict` on the trial", command(home, "predict", first, "trial", *outcome)[0]
    asked = {"adjust_for": [work.covariate], "subgroups": [work.covariate]}
    adjust = {"method": "adjust", "based_on": [first], "cohorts": [spec["cohorts"][0] | asked]}
    yield "Adjust, with subgroups", submit(home, "run", adjust)[0]
    yield "`ridge` cut to 20 genes", submit(home, "run", spec | {"options": spec["options"] | {"max_genes": 20}})[0]
    batch = {"drugs": work.drugs, "methods": ["ridge"], "train": {"dataset": "panel", "sensitive": "low"}}
    yield "A batch of `ridge` on two drugs", submit(home, "batch", batch)[0]
    if "screen" in runs:
        yield "`open-drug`", command(home, "open-drug", runs["screen"], work.drugs[0])[0]
    yield "`manuscript`", command(home, "manuscript", first, home.with_name("manuscript"))[0]
    yield "Export the panel", command(home, "export", "panel", home.with_name("panel-export"))[0]
    for method, run_id in runs.items():
        seconds, _ = command(home, "export", run_id, folder := home.with_name(method))
        yield f"Export `{method}` (report size)", f"{seconds} ({(folder / 'report.html').stat().st_size / 1e6:.1f} MB)"
