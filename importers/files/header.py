"""Finding a table's header among titles, comments, group names and units."""

import re
from dataclasses import dataclass

from analysis.wording import words
from importers.files.blocks import COMMENT_STARTS, Row
from importers.files.cells import is_number, is_text

SAMPLE_HEADER = re.compile(
    r"(unique |tumou?r |bcr |case |sanger |stripped |primary |ccle |cell line (?=cosmic))*"
    r"(samples?|patients?|subject|case|submitter|specimen|model|cell ?lines?|line|cosmic|dep ?map|ccle|array|barcode)"
    r" ?(ids?|identifiers?|names?|barcode|no|number|display name)?|geo accession|gsm|title|run"
)
GENE_HEADER = re.compile(
    r"(pr |hugo |hgnc |ensembl |entrez |ncbi |official |approved |ilmn )*"
    r"(genes?|symbols?|hugo|hgnc|ensembl|entrez|probe ?(set)?|feature|transcript|id ref)"
    r" ?(gene)? ?(ids?|symbols?|names?)?"
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|units?|%|-|[unmµμ]m|(day|week|month|year)s?|[mkµu]?g|[mc]m|ml|log ?2?|tpm|fpkm|counts?|a\.?u\.?|0/1",
    re.IGNORECASE,
)
_PROBED_COLUMNS = 60


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int  # 0 if the file has none
    last_row: int  # later than `row` if a row of units follows
    one_short: bool = False


def names_identifiers(name: str) -> bool:
    """Return whether a column of this name holds identifiers of genes or samples."""
    name = words(name)
    return name in ("id", "name", "identifier") or bool(SAMPLE_HEADER.fullmatch(name) or GENE_HEADER.fullmatch(name))


def filled(row: Row) -> int:
    """Return the number of cells that are not empty."""
    return len(row.cells) - row.cells.count("")


def extent(cells: list[str]) -> int:
    """Return the number of cells up to the last one that is not empty."""
    return next((at + 1 for at in reversed(range(len(cells))) if cells[at]), 0)


def is_comment(row: Row) -> bool:
    return row.cells[0].startswith((*COMMENT_STARTS, "sep="))


def find_header(top: list[Row], given_row: int | None) -> Header | None:
    """Return the header among a sheet's `top` rows: the row numbered `given_row`, or else the likeliest."""
    rows = [row for row in top if filled(row)]
    header = next((row for row in rows if row.number == given_row), None) if given_row else _likeliest(rows)
    if header is None:
        return None
    body = [row for row in rows if row.number > header.number and not is_comment(row)]
    names = list(header.cells)
    if len(names[0]) > 1:
        names[0] = names[0].removeprefix("#").strip()
    one_short = _is_one_short(names, body)
    if one_short:
        names = ["", *names[: extent(names)]]
    has_units = len(body) > 1 and _is_units(body[0], _number_columns(body[1:]))
    return Header(names, header.number, body[0].number if has_units else header.number, one_short)


def implied_header(top: list[Row]) -> Header | None:
    """HTSeq and STAR write no header above a sample's counts."""
    rows = [row.cells[: extent(row.cells)] for row in top if filled(row)]
    if not rows or is_text(rows[0][-1]) or names_identifiers(rows[0][0]):
        return None
    if rows[0][0] == "N_unmapped" and len(rows[0]) == 4:
        return Header(["gene", "unstranded", "stranded_first", "stranded_second"], 0, 0)
    # A title may end in a number too, but is not followed by numbers alone.
    if not rows[0][0] or any(len(cells) > len(rows[0]) or is_text(cells[-1]) for cells in rows[:12] if cells[1:]):
        return None
    if len(rows[0]) == 2:
        return Header(["gene", "value"], 0, 0)
    if len(rows[0]) == 3 and rows[0][0].startswith("ENS") and is_text(rows[0][1]):
        return Header(["gene", "gene name", "value"], 0, 0)
    return None


def _likeliest(rows: list[Row]) -> Row | None:
    plain = [row for row in rows if not is_comment(row)]
    if not plain:
        return None
    # One overlong row must not set the standard.
    fullest = sorted(map(filled, plain))[-1 - len(plain) // 10]
    enough = min(fullest - 1, 0.75 * fullest)

    def full(row: Row) -> bool:
        return filled(row) >= enough and (filled(row) > 1 or fullest == 1 or not row.cells[0])

    def names_columns(row: Row) -> bool:
        return filled(row) > max(2, fullest / 2) and any(map(names_identifiers, row.cells[:3]))

    at = next(at for at, row in enumerate(plain) if full(row) or names_columns(row) or row is plain[-1])
    numeric = _number_columns(plain[(at + len(plain) + 1) // 2 :])
    header = plain[at]
    for row in plain[at + 1 : -1][:20]:
        if full(row) and _is_better_header(row, header, numeric):
            header = row
        elif any(is_number(cell) for cell in _cells(row, numeric)) and filled(row) >= fullest:
            break

    above = rows[rows.index(header) - 1] if header is not rows[0] else None
    return above if above and _was_passed_over(above, header, numeric, plain) else header


def _was_passed_over(above: Row, row: Row, numeric: list[int], rows: list[Row]) -> bool:
    """A header that starts with '#' looks like a comment, and R's header of a single column like a title."""
    if not row.cells[0] or names_identifiers(row.cells[0]):
        return False
    holds_values = bool(numeric) and not any(map(is_text, _cells(row, numeric)))
    if not is_comment(above):
        # A column's name does not come again among its values.
        recurs = any(other.cells[1:] == row.cells[1:] for other in rows if other.cells[0] != row.cells[0])
        return (holds_values or recurs) and above.number == row.number - 1 and len(above.cells) == len(row.cells) - 1
    names_columns = names_identifiers(above.cells[0]) and not any(map(names_identifiers, row.cells))
    return extent(above.cells) >= max(2, extent(row.cells)) and (holds_values or names_columns)


def _is_better_header(row: Row, above: Row, numeric: list[int]) -> bool:
    """Whether `above` is only a line of export details or of group names."""
    if _is_units(row, numeric):
        return False
    named, named_above = (any(map(names_identifiers, each.cells[:_PROBED_COLUMNS])) for each in (row, above))
    all_text = 0 < len(numeric) == sum(map(is_text, _cells(row, numeric)))
    distinct, distinct_above = (len(set(each.cells) - {""}) for each in (row, above))
    if named and not named_above and distinct >= distinct_above and (all_text or names_identifiers(row.cells[0])):
        return True
    set_apart = row.number > above.number + 1 or above.cells[0].endswith(":")
    if named_above and not (set_apart and distinct > distinct_above):
        return False
    empty_corner = distinct_above == distinct - 1 and (not above.cells[0] or len(above.cells) < len(row.cells))
    return all_text and (set_apart or (distinct > distinct_above and not empty_corner))


def _cells(row: Row, columns: list[int]) -> list[str]:
    return [row.cells[at] for at in columns if at < len(row.cells) and row.cells[at]]


def _number_columns(rows: list[Row]) -> list[int]:
    rows = rows[:12]
    width = min(_PROBED_COLUMNS, max((len(row.cells) for row in rows), default=0))
    columns = ([row.cells[at] for row in rows if at < len(row.cells)] for at in range(width))
    return [at for at, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(is_text, cells))]


def _is_units(row: Row, numeric: list[int]) -> bool:
    cells = [cell for cell in _cells(row, numeric) if cell != "-"]
    return bool(cells) and all(is_text(cell) and _UNIT.fullmatch(cell) for cell in cells)


def _is_one_short(names: list[str], body: list[Row]) -> bool:
    """R leaves the column of row names out of the header, and a spreadsheet then pads the header on the right."""
    named = extent(names)
    longer = [row for row in body if extent(row.cells) == named + 1]
    if not names[0] or not longer:
        return False
    if len(names) == named:
        return sum(len(row.cells) > named for row in body) > 0.8 * len(body)
    return len(longer) > 0.8 * len(body) and not names_identifiers(names[0])
