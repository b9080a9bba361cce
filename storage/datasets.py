"""A dataset on disk: its matrices as .npy files, which every process maps, and small Parquet tables."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset, Measure
from analysis.data.design import Design
from analysis.tables import Tables
from storage.files import StoredTables, missing_file, whole_file, write_tables
from storage.schema import Source
from storage.sources import add_source, source_folder
from storage.store import Store

# These may have thousands of columns, of which a page needs few. Their names are in the table "NAME_columns".
WIDE_TABLES = ("responses", "mutations")


def write_dataset(folder: Path, dataset: Dataset, notes: Sequence[str] = (), details: Tables | None = None) -> None:
    """Write the dataset's files into an empty folder, with its design as revision 1."""
    expression = dataset.expression
    np.save(folder / "expression.npy", expression.to_numpy(np.float64), allow_pickle=False)
    names = {"genes": pd.DataFrame({"name": expression.columns}), "names": pd.DataFrame({"name": expression.index})}
    write_tables(folder, names | {"samples": dataset.samples.reindex(expression.index)})
    for name in WIDE_TABLES:
        write_wide_table(folder, name, getattr(dataset, name).reindex(expression.index))
    write_tables(folder / "details", details or {})
    measures = {response: asdict(measure) for response, measure in dataset.measures.items()}
    (folder / "about.json").write_text(json.dumps({"measures": measures, "notes": list(notes)}))
    write_design(folder, dataset.design)


def write_wide_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    """Store a table of numbers so that each column lies together, and can be read alone."""
    np.save(folder / f"{name}.npy", np.asfortranarray(table.to_numpy(np.float64, na_value=np.nan)), allow_pickle=False)
    write_tables(folder, {f"{name}_columns": pd.DataFrame({"name": table.columns.astype(str)})})


def design_path(folder: Path, revision: int) -> Path:
    return folder / f"design-{revision}.json"


def design_revision(folder: Path) -> int:
    """The number of the design in force. Earlier ones stay, for the runs that were started under them."""
    return max((int(path.stem.removeprefix("design-")) for path in folder.glob("design-*.json")), default=0)


def read_design(folder: Path, revision: int) -> Design:
    return Design.model_validate_json(design_path(folder, revision).read_bytes())


def write_design(folder: Path, design: Design) -> None:
    """Store the design as the next revision, whole or not at all."""
    with whole_file(design_path(folder, design_revision(folder) + 1)) as file:
        file.write(design.model_dump_json().encode())


def read_dataset(
    folder: Path, name: str, *, simulated: bool = False, checksum: str = "", revision: int | None = None
) -> Dataset:
    """The stored dataset, with the design in force or the one numbered `revision`."""
    design = read_design(folder, revision or design_revision(folder))
    return replace(read_tables(folder, name), simulated=simulated, checksum=checksum, settled_design=design)


def read_tables(folder: Path, name: str) -> Dataset:
    """The stored dataset without its stored design."""
    tables = StoredTables(folder)
    samples, genes = (pd.Index(tables[axis]["name"].to_numpy()) for axis in ("names", "genes"))
    measures = json.loads((folder / "about.json").read_text())["measures"]

    def mapped(matrix: str, columns: pd.Index) -> pd.DataFrame:
        values = np.asarray(np.load(folder / f"{matrix}.npy", mmap_mode="r", allow_pickle=False))
        return pd.DataFrame(values, index=samples, columns=columns, copy=False)

    return Dataset(
        name,
        mapped("expression", genes),
        # Parquet keeps no row count for a table without columns.
        tables["samples"].reindex(range(len(samples))).set_axis(samples),
        measures={response: Measure(**fields) for response, fields in measures.items()},
        **{key: mapped(key, pd.Index(tables[f"{key}_columns"]["name"].to_numpy())) for key in WIDE_TABLES},
    )


def save_dataset(
    store: Store,
    dataset: Dataset,
    *,
    owner_id: int | None = None,
    notes: Sequence[str] = (),
    details: Tables | None = None,
) -> Source:
    """`notes` lists what the import changed; `details` are further tables for the dataset's page."""
    samples, genes = dataset.expression.shape
    return add_source(
        store,
        lambda folder: write_dataset(folder, dataset, notes, details),
        kind="dataset",
        name=dataset.name,
        owner_id=owner_id,
        counts={"genes": genes, "samples": samples, "responses": dataset.responses.shape[1]},
        simulated=dataset.simulated,
    )


def load_dataset(store: Store, record: Source, name: str | None = None, revision: int | None = None) -> Dataset:
    """Return a stored dataset, by default under its record's name and with the design in force."""
    folder = source_folder(store, record.id)
    try:
        return read_dataset(
            folder, name or record.name, simulated=record.simulated, checksum=record.checksum, revision=revision
        )
    except FileNotFoundError as error:
        raise missing_file(error.filename) from error


def read_notes(folder: Path) -> list[str]:
    """Return the sentences on what the import changed."""
    return json.loads((folder / "about.json").read_text())["notes"]
