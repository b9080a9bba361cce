"""A dataset as TSV files, made piece by piece so that a large matrix is never held as text."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from analysis.data.dataset import Dataset
from components.tables import to_tsv
from importers.responses.combine import measures_table
from storage.datasets import load_dataset
from storage.schema import Source
from storage.store import Store

_VALUES_AT_ONCE = 250_000


def table_names(dataset: Dataset) -> list[str]:
    """Return the names of the tables that an export of the dataset has."""
    optional = {"measures": len(dataset.measures), "mutations": dataset.mutations.shape[1]}
    return ["expression", "samples", "responses", *(name for name, size in optional.items() if size)]


def tsv_pieces(dataset: Dataset, table: str) -> Iterator[bytes]:
    """Yield one of `table_names` as TSV, in pieces."""
    if table == "expression":
        yield from _genes_in_rows(dataset.expression)
    elif table == "measures":
        yield to_tsv(measures_table(dataset.measures)).encode()
    else:
        by_sample = getattr(dataset, table).rename_axis(index="sample", columns=None)
        yield to_tsv(by_sample.reset_index(allow_duplicates=True)).encode()


def _cells(names: pd.Index) -> list[bytes]:
    return to_tsv(pd.DataFrame({"name": names.str.replace("\n", " ")})).encode().split(b"\n")[1:-1]


def _genes_in_rows(expression: pd.DataFrame) -> Iterator[bytes]:
    yield b"\t".join([b"gene", *_cells(expression.index)]) + b"\n"
    values, step = expression.to_numpy(), max(16, _VALUES_AT_ONCE // len(expression))
    genes = _cells(expression.columns)
    for start in range(0, values.shape[1], step):
        # orjson prints each number exactly, and many times faster than the CSV writers do.
        block = orjson.dumps(np.ascontiguousarray(values[:, start : start + step].T), option=orjson.OPT_SERIALIZE_NUMPY)
        rows = block[2:-2].replace(b"null", b"NA").replace(b",", b"\t").split(b"]\t[")
        yield b"".join(b"%b\t%b\n" % pair for pair in zip(genes[start : start + step], rows, strict=True))


def export_dataset(store: Store, record: Source, folder: Path) -> None:
    """Write a TSV file for each of the dataset's tables into `folder`."""
    dataset = load_dataset(store, record)
    folder.mkdir(parents=True, exist_ok=True)
    for table in table_names(dataset):
        with (folder / f"{table}.tsv").open("wb") as file:
            file.writelines(tsv_pieces(dataset, table))
