"""A dataset's overview, worked out once and kept in its folder."""

from contextlib import suppress
from pathlib import Path

from analysis.data.dataset import Dataset
from analysis.data.overview import describe
from analysis.tables import Tables
from storage.datasets import load_dataset
from storage.files import StoredTables, whole_folder, write_tables
from storage.schema import Source
from storage.sources import source_folder
from storage.store import Store


def overview_in(folder: Path, dataset: Dataset) -> Tables:
    """Return the overview tables of the dataset in `folder`, and store them there at the first call."""
    if (target := folder / "overview").is_dir():
        return StoredTables(target)
    tables = describe(dataset.expression)
    with suppress(OSError), whole_folder(target) as staging:  # a full disk must not take the page with it
        write_tables(staging, tables)
    return tables


def outlying_samples(store: Store, record: Source) -> list[str]:
    """Return the names of the samples that the overview marks as outlying."""
    dataset = load_dataset(store, record)
    outlying = overview_in(source_folder(store, record.id), dataset)["samples"]["outlying"]
    return dataset.expression.index[outlying.to_numpy()].tolist()
