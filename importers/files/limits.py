"""How much a file may hold. The limits lie above a 60,000 × 10,000 matrix written in full precision."""

from analysis.errors import UserError

MAX_FILE_BYTES = 16 * 10**9  # as uploaded, and unpacked
MAX_WHOLE_BYTES = 2 * 10**9  # unpacked; a workbook or an R file is held in memory whole
MAX_WORKBOOK_CELLS = 100_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 700_000_000
MAX_LINE_CHARACTERS = 10_000_000
MAX_GENE_SETS = 100_000
MAX_GENE_SET_CELLS = 10_000_000


def check_bytes(name: str, size: int, *, whole: bool = False) -> None:
    """Refuse the file `name` if `size` is over the limit, which is lower for one that is held in memory `whole`."""
    limit = MAX_WHOLE_BYTES if whole else MAX_FILE_BYTES
    if size > limit:
        advice = "Save the table as CSV." if whole else "Keep only the samples that you need."
        raise UserError(f"{name} is larger than the limit of {limit / 1e9:g} GB, unpacked. {advice}")


def check_shape(name: str, rows: int, columns: int, *, workbook: bool = False) -> None:
    """Refuse the file `name` if it has too many rows, columns or cells."""
    most_cells = MAX_WORKBOOK_CELLS if workbook else MAX_CELLS
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, most_cells, "cells"),
    ):
        if count > limit:
            raise UserError(f"{name} has more than the limit of {limit:,} {what}. Keep only the part that you need.")
