"""Folders that appear whole or not at all, and named tables in them."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from analysis.result import Tables

STAGING_PREFIX = ".writing-"


@contextmanager
def whole_folder(target: Path, *, survives_power_cut: bool = True) -> Iterator[Path]:
    """Write into a staging folder, then rename it. If a repeated task got there first, its copy stays."""
    target.parent.mkdir(exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=target.parent))
    try:
        yield staging
        for path in staging.rglob("*") if survives_power_cut else ():
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        try:
            staging.rename(target)
        except OSError:
            if not target.is_dir():
                raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_tables(folder: Path, tables: Tables) -> None:
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False, compression="zstd")


class StoredTables(Mapping[str, pd.DataFrame]):
    """The tables of a folder, each read when first asked for."""

    suffix = ".parquet"

    def __init__(self, folder: Path) -> None:
        self._paths = {path.stem: path for path in sorted(folder.glob(f"*{self.suffix}"))}
        self._read: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._read:
            self._read[name] = self._load(self._paths[name]).to_pandas(use_threads=False)
        return self._read[name]

    def _load(self, path: Path) -> pa.Table:
        with pq.ParquetFile(path) as file:  # spares the dataset machinery of `pd.read_parquet`
            return file.read(use_threads=False)

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
