"""A shard's tables, kept until its run ends. As Arrow files, which take half of Parquet's time to write and read."""

from pathlib import Path

import pyarrow as pa

from analysis.errors import UserError
from analysis.result import Tables
from storage.files import StoredTables, whole_folder


def write_shard(target: Path, tables: Tables, *, survives_power_cut: bool) -> None:
    with whole_folder(target, survives_power_cut=survives_power_cut) as folder:
        for name, frame in tables.items():
            table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
            path = folder / f"{name}{ShardTables.suffix}"
            # Arrow leaves open a file that it opened itself, which would keep a full disk full.
            with path.open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)


class ShardTables(StoredTables):
    suffix = ".arrow"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if not folder.is_dir() or any(not path.stat().st_size for path in self._paths.values()):
            raise UserError("Part of this run's work was lost, as can happen in a power cut. Start it again.")

    def _load(self, path: Path) -> pa.Table:
        return pa.ipc.open_file(path.read_bytes()).read_all()
