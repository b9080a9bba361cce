"""Files and folders that appear whole or not at all, and named tables in them."""

import os
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar
from uuid import uuid4

import pandas as pd
import pyarrow.parquet as pq

from analysis.errors import UserError
from analysis.tables import Tables

STAGING_PREFIX = ".writing-"

Loaded = TypeVar("Loaded")


class GoneError(UserError, KeyError):
    """Something that was stored is not there. It is a KeyError too, so that a mapping's `get` works."""

    __str__ = Exception.__str__  # KeyError would quote the message


def missing_file(path: Path | str) -> GoneError:
    """The error for a file of a dataset or result. It names the file without the server's own folders."""
    name = "/".join(Path(path).parts[-3:])
    return GoneError(
        f"A stored file is missing from the data folder: {name}. Restore it from a backup, or delete what needs it."
    )


@contextmanager
def whole_file(target: Path, *, survives_power_cut: bool = True) -> Iterator[IO[bytes]]:
    """Yield a staging file to write, which then replaces `target`."""
    staging = target.with_name(STAGING_PREFIX + uuid4().hex)
    try:
        with staging.open("wb") as file:
            yield file
            if survives_power_cut:
                file.flush()
                os.fsync(file.fileno())
        staging.replace(target)
    finally:
        staging.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    """Wait until a written file would survive a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """Write into a staging folder, then rename it. If a repeated task got there first, its copy stays."""
    target.parent.mkdir(exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=target.parent))
    try:
        yield staging
        for path in filter(Path.is_file, staging.rglob("*")):
            flush_to_disk(path)
        try:
            staging.rename(target)
        except OSError:
            if not target.is_dir():
                raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_tables(folder: Path, tables: Tables) -> None:
    """Write each table into the folder as NAME.parquet, without its index."""
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")


class LazyMapping(Mapping[str, Loaded]):
    """Named things that are each loaded when first asked for."""

    def __init__(self, names: Iterable[str]) -> None:
        self._loaded: dict[str, Loaded | None] = dict.fromkeys(names)

    @abstractmethod
    def _load(self, name: str) -> Loaded: ...

    def _missing(self, name: str) -> KeyError:
        return KeyError(name)

    def __getitem__(self, name: str) -> Loaded:
        if name not in self._loaded:
            raise self._missing(name)
        if (loaded := self._loaded[name]) is None:
            loaded = self._loaded[name] = self._load(name)
        return loaded

    def __contains__(self, name: object) -> bool:
        return name in self._loaded

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


class StoredTables(LazyMapping[pd.DataFrame]):
    """The Parquet files of a folder, by name."""

    def __init__(self, folder: Path) -> None:
        super().__init__(sorted(path.stem for path in folder.glob("*.parquet")))
        self._folder = folder

    def _missing(self, name: str) -> KeyError:
        return missing_file(self._folder / f"{name}.parquet")

    def read_columns(self, name: str, columns: Sequence[str]) -> pd.DataFrame:
        """Return these columns of a table, without reading the others."""
        return self._load(name, columns) if name in self else self[name]

    def _load(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        # This spares the dataset machinery of `pd.read_parquet`.
        with pq.ParquetFile(self._folder / f"{name}.parquet") as file:
            table = file.read(columns, use_threads=False)
        return table.to_pandas(use_threads=False, ignore_metadata=bool(columns))
