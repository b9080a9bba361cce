"""A stored dataset gets its design, and keeps its responses and mutations as matrices."""

import re
from pathlib import Path

from analysis.data.detection import detect_design
from storage.datasets import WIDE_TABLES, design_path, read_notes, read_tables, write_design, write_wide_table
from storage.files import StoredTables, flush_to_disk


def convert_dataset(folder: Path) -> None:
    """Convert one source's folder in place. Gene sets and networks stay as they are."""
    tables = StoredTables(folder)
    for name in (name for name in WIDE_TABLES if name in tables):
        write_wide_table(folder, name, tables[name].reindex(range(len(tables["names"]))))
        for written in (f"{name}.npy", f"{name}_columns.parquet"):
            flush_to_disk(folder / written)
        (folder / f"{name}.parquet").unlink()  # last: until then, a repeat writes the matrix again
    if (folder / "expression.npy").exists() and not design_path(folder, 1).exists():
        # Only the import's note still tells that a "Status" of 0 and 1 once said alive and dead.
        recoded = (re.match(r"Stored the events in '(.+)' as 0 and 1: (.*)", note) for note in read_notes(folder))
        wordings = {found[1]: found[2] for found in recoded if found}
        write_design(folder, detect_design(read_tables(folder, folder.name), wordings=wordings))
