"""A run's result on disk: written once, whole, with what is needed to repeat it."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from analysis.result import Result, Summary
from analysis.spec import Spec
from storage.files import StoredTables, missing_file, whole_folder, write_tables
from storage.store import Store

MODEL_FILE = "model.markerlab"
_LIBRARIES = ("markerlab", "numpy", "scipy", "pandas", "numba", "scikit-learn", "lifelines")


def result_folder(store: Store, run_id: str) -> Path:
    return store.folder("results") / run_id


def save_result(store: Store, run_id: str, spec: Spec, result: Result, checksums: Mapping[str, str]) -> None:
    """Store a result with its spec, the `checksums` of its inputs and the libraries' versions."""
    provenance = {
        "spec": spec.model_dump(mode="json"),
        "checksums": dict(checksums),
        "versions": {library: version(library) for library in _LIBRARIES},
    }
    with whole_folder(result_folder(store, run_id)) as folder:
        write_tables(folder, result.tables)
        (folder / "summary.json").write_text(result.summary.model_dump_json(), encoding="utf-8")
        if result.model is not None:
            from analysis.model.file import write_model

            (folder / MODEL_FILE).write_bytes(write_model(result.model))
        files = sorted(path.name for path in folder.iterdir())
        (folder / "provenance.json").write_text(json.dumps(provenance | {"files": files}))


def require_whole(store: Store, run_id: str) -> None:
    """Raise if a file of the result is missing. A lost table would otherwise pass for one that the run never had."""
    folder = result_folder(store, run_id)
    is_listed = (folder / "provenance.json").exists()
    for name in load_provenance(store, run_id)["files"] if is_listed else ["provenance.json"]:
        if not (folder / name).exists():
            raise missing_file(folder / name)


def load_result(store: Store, run_id: str, *, with_model: bool = False) -> Result:
    """Return a stored result. Its tables load when first used, and its model only `with_model`."""
    folder = result_folder(store, run_id)
    summary = Summary.model_validate_json((folder / "summary.json").read_bytes())
    if not (with_model and (path := model_path(store, run_id))):
        return Result(summary, StoredTables(folder))
    from analysis.model.file import open_model  # pages that only draw a result do not wait for it

    return Result(summary, StoredTables(folder), open_model(path))


def model_path(store: Store, run_id: str) -> Path | None:
    """Return the path of the run's model file, or None if it has no model."""
    path = result_folder(store, run_id) / MODEL_FILE
    return path if path.exists() else None


def load_provenance(store: Store, run_id: str) -> dict[str, Any]:
    """Return the result's spec, checksums, library versions and list of files."""
    return json.loads((result_folder(store, run_id) / "provenance.json").read_text())


def outcome_for_lists(result: Result) -> dict[str, Any]:
    """What `Job.outcome` keeps of a run, so that a list of runs opens no folder."""
    deciding = result.summary.deciding
    return result.summary.model_dump(mode="json", include={"verdict", "held_out", "exploratory", "earlier_rules"}) | {
        "has_model": result.model is not None,
        "deciding": json.loads(deciding.model_dump_json()) if deciding else None,
    }
