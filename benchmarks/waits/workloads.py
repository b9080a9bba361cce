"""The three inputs that `benchmarks.waits` times, as files and specs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analysis.data.dataset import Dataset
from knowledge.examples import (
    PREDICTIVE_DRUG,
    PROGNOSTIC_DRUG,
    SENSITIVITY_PROGRAMME,
    simulate_panel,
    simulate_studies,
    simulate_trial,
)
from services.export_dataset import table_names, tsv_pieces
from tests.real_data import gdsc_files, patient_files

Files = dict[str, Path]


@dataclass(frozen=True)
class Workload:
    files: dict[str, Files]  # of the datasets "panel", "trial" and "studies", and perhaps more
    drugs: list[str]  # the first is modelled
    arm: str
    covariate: str  # a column of the trial
    classes: dict[str, str]
    patients: list[dict[str, Any]]  # those that an elastic net learns from, and those that test it
    gene_sets: Path | None = None
    stored_runs: int = 0

    def spec(self, method: str) -> dict[str, Any]:
        """Return a run of `method` with its default options."""
        sets = {"options": {"gene_sets": ["sets"]} if self.gene_sets else {}}
        cohorts = [_arm(self.arm)]
        marker = {"collection": "Reactome", "gene_set": SENSITIVITY_PROGRAMME[0], "favourable": "high"}
        own = {
            "pathway-net": {"train": {"dataset": "studies", "study": "study", **self.classes}, **sets},
            "screen": {"train": {"dataset": "panel", "sensitive": "low"}},
            "elastic-net": {"train": self.patients[0], "cohorts": self.patients[1:]},
            "signature": {"cohorts": cohorts, "options": marker},
        }
        one_drug = {"dataset": "panel", "response": self.drugs[0], "sensitive": "low"}
        return {"method": method} | own.get(method, {"train": one_drug, "cohorts": cohorts, **sets})


def _arm(drug: str) -> dict[str, Any]:
    return {"dataset": "trial", "where": {"treatment": drug}, "time": "pfs_months", "event": "pfs_event"}


def _write(dataset: Dataset, folder: Path) -> Files:
    folder.mkdir()
    dataset.expression.iloc[:] = dataset.expression.round(3)
    files = {}
    for table in table_names(dataset):
        if table != "measures" and getattr(dataset, table).shape[1]:
            files[table] = folder / f"{table}.tsv"
            with files[table].open("wb") as file:
                file.writelines(tsv_pieces(dataset, table))
    return files


def _simulated(folder: Path, genes: int, lines: int, patients: int, samples: int, **extras: Any) -> Workload:
    files = {
        "panel": _write(simulate_panel(genes=genes, lines=lines, seed=11), folder / "panel"),
        "trial": _write(simulate_trial(genes=genes, patients=patients, seed=12), folder / "trial"),
        "studies": _write(simulate_studies(genes=genes, samples=samples, seed=13), folder / "studies"),
    }
    drugs, classes = [PREDICTIVE_DRUG, PROGNOSTIC_DRUG], {"label": "response", "reference": "sensitive"}
    return Workload(files, drugs, drugs[0], "cancer_type", classes, [_arm(drug) for drug in drugs], **extras)


def small(folder: Path) -> Workload:
    return _simulated(folder, 2000, 200, 240, 90)


def real(_: Path) -> Workload:
    files = {"panel": gdsc_files(), "trial": patient_files(), "studies": patient_files("prostate-4-studies")}
    files["lymphomas"] = patient_files("lymphoma-2-regimens")
    patients = [{"dataset": "lymphomas", "where": {"regimen": each}, "time": "os_years"} for each in ("CHOP", "R-CHOP")]
    classes = {"label": "label", "reference": "normal"}
    return Workload(files, ["Erlotinib", "Sorafenib"], "erlotinib", "kras_status", classes, patients)


def large(folder: Path) -> Workload:
    """Ten times the usual size. For studies that is 900 samples."""
    genes, rng = simulate_panel(genes=20_000, lines=20).expression.columns, np.random.default_rng(14)
    sets = (
        "\t".join([f"Random set {n}", "", *rng.choice(genes, rng.integers(10, 150), replace=False)])
        for n in range(5000)
    )
    (folder / "sets.gmt").write_text("\n".join(sets))
    return _simulated(folder, 20_000, 5000, 5000, 900, gene_sets=folder / "sets.gmt", stored_runs=1000)


WORKLOADS: dict[str, Callable[[Path], Workload]] = {"small": small, "gdsc": real, "large": large}
