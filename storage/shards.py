"""A shard's tables, kept until its run ends.

They are Arrow files, which are quicker than Parquet, in one zip file, whose checksums show what a power cut damaged.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa

from analysis.errors import UserError
from analysis.tables import Tables
from storage.files import LazyMapping, whole_file


def write_shard(target: Path, tables: Tables, *, survives_power_cut: bool) -> None:
    """Store a shard's tables as the one file `target`, whole or not at all."""
    target.parent.mkdir(exist_ok=True)
    with whole_file(target, survives_power_cut=survives_power_cut) as file, ZipFile(file, "w") as archive:
        for name, frame in tables.items():
            archive.writestr(name, _packed(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)))


def _packed(table: pa.Table) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue())


class ShardTables(LazyMapping[pd.DataFrame]):
    """The tables that `write_shard` stored at `path`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as archive:
            super().__init__(sorted(archive.namelist()))

    def _load(self, name: str) -> pd.DataFrame:
        with self._opened() as archive:
            return pa.ipc.open_stream(archive.read(name)).read_all().to_pandas(use_threads=False)

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(self._path) as archive:
                yield archive
        except (FileNotFoundError, BadZipFile):
            raise UserError("Part of this run's work was lost, as can happen in a power cut. Start it again.") from None
