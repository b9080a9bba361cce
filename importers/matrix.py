"""The numbers of an expression table, apart from the labels around them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.errors import UserError
from importers.blocks import Block
from importers.cells import clean, is_number, is_text, words
from importers.choices import Decimal
from importers.header import names_identifiers
from importers.report import count, quoted, some
from importers.table import Table, clean_column, is_summary

# Columns that describe a row, though they may hold numbers.
_DESCRIBES = re.compile(
    r"chr(om(osome)?)?|start|end|stop|strand|(gene |effective |exonic )?length|width|description|gene (title|type|biotype)"
    r"|biotype|locus( id)?|cytoband|gweight|notes?|comments?|index|row ?(names?|number|id)?|profile id|sequencing id"
    r"|model condition id|is default.*|.*\b(detection( p ?val(ue)?)?|abs call|call)( \d+)?"
)
_TALLY_ROW = re.compile(r"__[a-zA-Z_]+|N_(unmapped|multimapping|noFeature|ambiguous)")
_PROBED_ROWS = 12


@dataclass
class Matrix:
    values: np.ndarray  # rows × columns, as in the file
    columns: list[str]
    row_labels: pd.DataFrame  # text; the columns that name or describe the rows
    column_labels: pd.DataFrame  # text; one row for each column, from annotation rows below the header


def read_matrix(table: Table) -> Matrix:
    label_places, places, annotation_rows = _gct_layout(table) if table.kind == "GCT" else _layout(table)
    columns = [table.names[at] for at in places]
    cells = (row[at] for row in table.first_rows[annotation_rows:] for at in places)
    decimal = table.decimal(cells)
    settled = table.report.choices.decimal or table.evident_decimal

    parts: list[np.ndarray] = []
    labels: dict[int, list[pa.StringArray]] = {at: [] for at in label_places}
    annotations: list[list[str]] = []
    for block in table.blocks():
        if block.short_rows:
            raise UserError(
                f"In {table.name}, the row {quoted(block.short_rows[0])} has fewer cells than the header. "
                "The file may be cut short; otherwise write NA where a value is missing."
            )
        skip = min(annotation_rows - len(annotations), block.rows)
        if skip:
            whole = [block.text(at)[:skip].to_pylist() for at in range(len(table.names))]
            annotations += [list(map(clean, row)) for row in zip(*whole, strict=True)]
        if not settled and (marked := _cells_with_commas(block, places, skip)):
            settled = decimal = table.decimal(marked)
        parts.append(_numbers(table, block, places, label_places, decimal, skip))
        for at in label_places:
            labels[at].append(block.text(at)[skip:])

    table.report.detected["decimal"] = decimal
    if decimal == "comma":
        table.report.note(f"Read the commas in the numbers of {table.name} as decimal marks.")
    row_labels = pd.DataFrame({table.columns[at]: clean_column(cells) for at, cells in labels.items()})
    column_labels = pd.DataFrame({row[label_places[0]] or "group": [row[at] for at in places] for row in annotations})
    matrix = Matrix(_stack(parts), columns, row_labels, column_labels)
    if table.kind == "GCT":
        _check_gct_shape(table, matrix)
    return _without_debris(table, matrix)


def _gct_sizes(table: Table) -> list[int]:
    line = " ".join(next((row.cells for row in table.sheet.top[1:] if any(row.cells)), [])).split()
    if len(line) not in (2, 4) or not all(size.isdecimal() for size in line):
        raise UserError(f"The second line of {table.name} should give the GCT table's numbers of rows and columns.")
    return [*map(int, line), 1, 0][:4]


def _gct_layout(table: Table) -> tuple[list[int], np.ndarray, int]:
    _, columns, row_annotations, column_annotations = _gct_sizes(table)
    places = [at for at, name in enumerate(table.names) if name and at > row_annotations]
    if len(places) != columns or not columns:
        raise UserError(f"{table.name} declares {columns:,} samples on its second line, but names {len(places):,}.")
    return list(range(1 + row_annotations)), np.array(places), column_annotations


def _check_gct_shape(table: Table, matrix: Matrix) -> None:
    declared, found = _gct_sizes(table)[0], (matrix.row_labels != "").any(axis=1).sum()
    if found < declared:
        raise UserError(
            f"{table.name} declares {declared:,} rows on its second line, but has {found:,}. Is it cut short?"
        )


def _layout(table: Table) -> tuple[list[int], np.ndarray, int]:
    """The places of the label columns and of the value columns, and how many rows of text lie above the values."""
    rows, names = table.first_rows, table.names
    if not rows:
        raise UserError(f"{table.name} has a header but no rows of data.")
    if len(names) < 2:
        raise UserError(f"{table.name} has only one column. Separate its columns by tabs, commas or semicolons.")
    start = next((at for at, row in enumerate(rows) if not all(map(is_text, filter(None, row[1:])))), 0)
    probed = rows[start:][:_PROBED_ROWS]

    def is_label(at: int) -> bool:
        if names_identifiers(names[at]) or _DESCRIBES.fullmatch(words(names[at])):
            return True
        cells = [row[at] for row in probed]
        return not any(map(is_number, cells)) and any(map(is_text, cells))

    labels = [at for at in range(len(names)) if is_label(at)] if not table.kind else []
    # Numbers in a first column are identifiers, unless another column says that it holds those.
    unnamed_ids = not any(names_identifiers(names[at]) for at in labels) and len(names) - 1 not in labels
    if 0 not in labels and (not names[0] or unnamed_ids or (all(row[0].isdecimal() for row in probed) and 1 in labels)):
        labels.insert(0, 0)
    labelled = set(labels)
    unnamed = [at for at in range(len(names)) if not names[at] and at not in labelled]
    if nameless := [at for at in unnamed if any(is_number(row[at]) for row in probed)]:
        raise UserError(f"Column {nameless[0] + 1} of {table.name} holds numbers but has no name in the header.")
    places = [at for at in range(len(names)) if names[at] and at not in labelled]
    if not places:
        raise UserError(f"{table.name} holds text where numbers belong, such as {quoted(rows[0][-1])}.")
    for at in labels:
        if places[0] < at < places[-1] and not (names_identifiers(names[at]) or _DESCRIBES.fullmatch(words(names[at]))):
            if text := next((row for row in probed if is_text(row[at])), None):
                raise _not_a_number(table, text[at], text[labels[0]], names[at])
    return labels, np.array(places), start if len(places) > 1 else 0


def _cells_with_commas(block: Block, places: np.ndarray, skip: int) -> list[str]:
    """Where the first rows were all whole numbers, later ones may yet show a decimal or thousands mark."""
    if not block.has_commas:
        return []
    cells = [clean(cell) for at in places.tolist() for cell in block.text(at)[skip:].to_pylist()]
    return cells if any("," in cell for cell in cells) else []


def _numbers(
    table: Table, block: Block, places: np.ndarray, label_places: list[int], decimal: Decimal, skip: int
) -> np.ndarray:
    read = block.numbers(places, decimal)
    text_at = read.text_at[read.text_at >= skip * len(places)]
    if len(text_at):
        row, place = divmod(int(text_at[0]), len(places))
        cell, label = (block.text(int(at))[row].as_py() for at in (places[place], label_places[0]))
        raise _not_a_number(table, cell, label, table.names[places[place]])
    return read.values[skip:]


def _not_a_number(table: Table, cell: str, row: str, column: str) -> UserError:
    return UserError(
        f"{table.name} holds text where a number belongs: {quoted(cell)} in row {quoted(row)}, column "
        f"{quoted(column)}. Correct it, or write NA for a missing value."
    )


def _stack(parts: list[np.ndarray]) -> np.ndarray:
    """Like concatenate, but frees each part once it is copied."""
    end = sum(map(len, parts))
    values = np.empty((end, parts[0].shape[1]))
    while parts:
        part = parts.pop()
        values[end - len(part) : end] = part
        end -= len(part)
    return values


def _without_debris(table: Table, matrix: Matrix) -> Matrix:
    """Drop blank rows, footers, totals and a read counter's tallies."""
    first = matrix.row_labels.iloc[:, 0].to_numpy()
    maybe_empty = np.flatnonzero(np.isnan(matrix.values[:, 0]))
    empty = {at for at in maybe_empty.tolist() if np.isnan(matrix.values[at]).all()}
    dropped = {at for at in empty if not first[at] or re.search(r"^\W|\w\W? +[^\s(]", first[at])}
    dropped |= {at for at, label in enumerate(first) if label.startswith(("__", "N_")) and _TALLY_ROW.fullmatch(label)}
    dropped |= {at for at in range(max(1, len(first) - 8), len(first)) if is_summary(first[at])}
    if not dropped:
        return matrix
    if named := [first[at] for at in sorted(dropped) if first[at]]:
        table.report.note(f"Left out {count(len(named), 'row')} of notes or totals in {table.name}: {some(named)}.")
    kept = np.delete(np.arange(len(first)), list(dropped))
    labels = matrix.row_labels.iloc[kept].reset_index(drop=True)
    return Matrix(matrix.values[kept], matrix.columns, labels, matrix.column_labels)
