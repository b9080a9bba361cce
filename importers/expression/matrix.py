"""The numbers of an expression table, apart from the labels around them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.choices import Decimal
from importers.expression.symbols import share_of_genes
from importers.files.blocks import Block
from importers.files.cells import is_number, is_text
from importers.files.header import GENE_HEADER, SAMPLE_HEADER, extent, names_identifiers
from importers.files.table import Table, distinct_names, is_summary
from importers.report import count, quoted, some

_FOLD_CHANGE = r"log ?2? ?(fc|fold ?change)"
# Columns that describe a row, though they may hold numbers.
_DESCRIBES = re.compile(
    r"(gene |tx |transcript )?(chr(om(osome)?)?( name)?|seq ?names?|strand|(start|end|stop)( pos(ition)?| bp)?)"
    r"|(gene |transcript |eff(ective)? |exon(ic)? )?length( bp)?|width|(gene )?description|(gene )?gc (content|percent)"
    r"|copies|annotation( divergence)?|(gene|transcript) stable id( version)?|entrezgene( id)?|tax(on)? id|tf family"
    rf"|{_FOLD_CHANGE}|fold ?change|(adj )?[pq] ?val(ue)?|p ?adj|fdr|base mean|lfc se|ave expr"
    r"|gene (title|type|biotype)|biotype|locus( id)?|cytoband|transcript id s|gweight|notes?|comments?|index"
    r"|row ?(names?|number|id)?|profile id|sequencing id|model condition id|is ?default.*|lineage \d"
)
# Numbers about the samples, kept in one table with the genes.
_CLINICAL = re.compile(
    r"age( at diagnosis| years)?|(overall survival|survival|os|pfs|dfs|rfs) (time|months|days|years|status|event)"
    r"|overall survival|death|event|futime|fustat|eweight"
)
_DETECTION = re.compile(r".*\b(detection( p ?val(ue)?)?|abs call)( \d+)?")
_NOT_VALUES = re.compile("|".join(each.pattern for each in (_DESCRIBES, _CLINICAL, _DETECTION)))
# Statistics whose names may as well be samples', unless the first of them stands beside them.
_STATISTICS = {
    _FOLD_CHANGE: r"stat|log ?cpm|lr",
    r"log ?cpm": r"f",
    r"ave expr": r"t|b|f",
    r"mean|average|avg": r"mean|average|avg|sd|sem?|std|st ?dev|cv|var(iance)?",
    r"(grand |row )?(total|sums?|median)": r"(grand |row )?(total|sums?|median)",
}
_CALLS = {"P", "M", "A"}
_MAX_HEADER_ROWS = 11
# Early versions of HTSeq wrote no underscores in front, and R puts an X before them.
_TALLY_ROW = re.compile(
    r"X?__[a-zA-Z_]+|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
)


@dataclass
class Matrix:
    values: np.ndarray  # rows × columns, as in the file
    columns: list[str]
    row_labels: pd.DataFrame  # text; the columns that name or describe the rows
    column_labels: pd.DataFrame  # text; one row for each column, from annotation rows below the header
    quantity: str = ""  # what the file calls the values, if it has several kinds


def value_columns(table: Table) -> list[str]:
    """Return the names of the columns that hold values, judged by the first rows."""
    return [table.names[at] for at in _layout(table)[1]]


def read_matrix(table: Table) -> Matrix:
    """Return the table's values and labels as the file has them, without rows of notes or totals."""
    label_places, places, annotation_rows = _layout(table)
    columns = [table.names[at] for at in places]
    cells = (row[at] for row in table.first_rows[annotation_rows:] for at in places)
    decimal = table.decimal(cells)
    settled = bool(table.report.choices.decimal or table.evident_decimal) or decimal == "comma"

    values = np.empty((0, len(places)))
    labels: list[np.ndarray] = []
    annotations: list[list[str]] = []
    for block in table.blocks():
        if block.short_rows:
            raise UserError(
                f"In {table.name}, the row {quoted(block.short_rows[0])} has fewer cells than the header. "
                "The file may be cut short; otherwise write NA where a value is missing."
            )
        skip = min(annotation_rows - len(annotations), block.rows)
        if skip:
            annotations += block.text(range(len(table.names)))[:skip].tolist()
        if not settled and block.has_commas:
            # The first rows may have held only whole numbers.
            later = block.text(places.tolist())[skip:].ravel()
            if settled := any("," in cell for cell in later):
                decimal = table.decimal(later)
        part = _numbers(table, block, places, label_places, decimal, skip)
        values.resize((len(values) + len(part), len(places)), refcheck=False)  # grows in place, without a second copy
        values[len(values) - len(part) :] = part
        labels.append(block.text(label_places)[skip:])

    table.report.detected["decimal"] = decimal
    if decimal == "comma":
        table.report.note(f"Read {table.name} with a decimal comma.")
    label_names = [table.columns[at] for at in label_places]
    if annotations and _stacked_rows(table.first_rows) == len(annotations):
        last = annotations.pop()
        label_names = distinct_names(last[at] or table.columns[at] for at in label_places)
    row_labels = pd.DataFrame(np.concatenate(labels), columns=label_names)
    described = {
        next(filter(None, (row[at] for at in label_places)), "group"): [row[at] for at in places] for row in annotations
    }
    column_labels = pd.DataFrame({name: cells for name, cells in described.items() if any(cells)})
    matrix = Matrix(values, columns, row_labels, column_labels)
    if table.kind in ("GCT", "RES"):
        _check_declared_rows(table, matrix)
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


def _check_declared_rows(table: Table, matrix: Matrix) -> None:
    declared = _gct_sizes(table)[0] if table.kind == "GCT" else int("".join(table.sheet.top[2].cells))
    if (found := (matrix.row_labels != "").any(axis=1).sum()) < declared:
        raise UserError(f"{table.name} declares {declared:,} rows, but has {found:,}. Is it cut short?")


def _layout(table: Table) -> tuple[list[int], np.ndarray, int]:
    """The places of the label columns and of the value columns, and how many rows of text lie above the values."""
    rows, names = table.first_rows, table.names
    if table.kind == "GCT":
        return _gct_layout(table)
    if table.kind == "RES" and any(names[2:]):
        return [1, 0], np.array([at for at in range(2, len(names)) if names[at]]), 0
    if not rows:
        raise UserError(f"{table.name} has a header but no rows of data.")
    if len(names) < 2:
        raise UserError(f"{table.name} has only one column. Separate its columns by tabs, commas or semicolons.")
    start = _stacked_rows(rows) or next((at for at, row in enumerate(rows) if not _annotates_columns(row)), 0)
    rows = rows[start:]
    numeric = [at for at in range(len(names)) if any(is_number(row[at]) for row in rows)]
    labels = [0] if table.kind else _label_places(names, rows, set(numeric))
    others = sorted(set(range(len(names))) - set(labels))
    if nameless := [at for at in others if not names[at] and at in numeric]:
        raise UserError(f"Column {nameless[0] + 1} of {table.name} holds numbers but has no name in the header.")
    places = [at for at in others if names[at]]
    statistics = _statistics(names)
    if set(places) <= statistics and any(re.fullmatch(_FOLD_CHANGE, words(name)) for name in names):
        raise UserError(f"{table.name} holds the results of a test, not samples. Give the table that was tested.")
    if len(set(places) - statistics) > 1:
        labels, places = sorted({*labels, *statistics}), [at for at in places if at not in statistics]
    if not places:
        raise UserError(f"{table.name} holds text where numbers belong, such as {quoted(rows[0][-1])}.")
    # Labels stand beside the values; a column of text among them is a fault.
    inside = sorted(set(places) & set(numeric)) or places
    for at in (at for at in labels if inside[0] < at < inside[-1] and not _describes_rows(names[at])):
        if text := next((row for row in rows if is_text(row[at]) and row[at] not in _CALLS), None):
            raise _not_a_number(table, text[at], text[labels[0]], names[at])
    return labels, np.array(places), start if len(places) > 1 else 0


def _statistics(names: list[str]) -> set[int]:
    said = list(map(words, names))
    present = [others for first, others in _STATISTICS.items() if any(map(re.compile(first).fullmatch, said))]
    return {at for pattern in present for at, name in enumerate(said) if re.fullmatch(pattern, name)}


def _stacked_rows(rows: list[list[str]]) -> int:
    """How many more rows the header has, if it ends in one that names only the columns of genes, as Sanger's does."""
    for at, row in enumerate(rows[:_MAX_HEADER_ROWS][:-1]):
        if share_of_genes(row[:1]):
            break
        named = row[: extent(row)]
        if any(GENE_HEADER.fullmatch(words(cell)) for cell in named) and len(named) < extent(rows[at + 1]):
            return at + 1 if all(map(is_text, filter(None, named))) else 0
    return 0


def _annotates_columns(row: list[str]) -> bool:
    cells = list(filter(None, row[1:]))
    if not cells:
        return names_identifiers(row[0])
    if _CLINICAL.fullmatch(words(row[0])) or (SAMPLE_HEADER.fullmatch(words(row[0])) and not share_of_genes(row[:1])):
        return True  # cell lines may be called '697'
    return len(cells) > (len(row) - 1) / 2 and all(map(is_text, cells)) and not share_of_genes(row[:1])


def _label_places(names: list[str], rows: list[list[str]], numeric: set[int]) -> list[int]:
    labels = [
        at
        for at, name in enumerate(names)
        if _describes_rows(name) or _holds_text([row[at] for row in rows], at in numeric)
    ]
    # Numbers in the first column are identifiers, unless the identifiers are seen to be elsewhere.
    elsewhere = any(names_identifiers(names[at]) for at in labels) or len(names) - 1 in labels
    numbered = all(row[0].isdecimal() for row in rows) and 1 in labels
    mostly_text = sum(is_text(row[0]) for row in rows) > len(rows) / 2
    return sorted({0, *labels}) if not names[0] or not elsewhere or numbered or mostly_text else labels


def _holds_text(cells: list[str], has_numbers: bool) -> bool:
    """A column of symbols may hold a few numbers: Entrez ids, or dates as a spreadsheet counts them."""
    if not has_numbers:
        return any(map(is_text, cells))
    return any(cell[:1].isalpha() and is_text(cell) for cell in cells[:5]) and share_of_genes(cells) > 0.5


def _describes_rows(name: str) -> bool:
    return names_identifiers(name) or bool(_NOT_VALUES.fullmatch(words(name)))


def _numbers(
    table: Table, block: Block, places: np.ndarray, label_places: list[int], decimal: Decimal, skip: int
) -> np.ndarray:
    read = block.numbers(places, decimal)
    text_at = read.text_at[read.text_at >= skip * len(places)]
    if len(text_at):
        row, place = divmod(int(text_at[0]), len(places))
        cell, label = block.text([places[place], label_places[0]])[row]
        raise _not_a_number(table, cell, label, table.names[places[place]])
    return read.values[skip:]


def _not_a_number(table: Table, cell: str, row: str, column: str) -> UserError:
    return UserError(
        f"{table.name} holds text where a number belongs: {quoted(cell)} in row {quoted(row)}, column "
        f"{quoted(column)}. Correct it, or write NA for a missing value."
    )


def keep_rows(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """`values[kept]` in the memory of `values`. No row may move down."""
    step = 1 + 100_000 // values.shape[1]
    for start in range(0, len(kept), step):
        rows = kept[start : start + step]
        values[start : start + len(rows)] = values[rows]
    return values[: len(kept)]


def _without_debris(table: Table, matrix: Matrix) -> Matrix:
    """Drop blank rows, footers, totals and a read counter's tallies."""
    first = matrix.row_labels.iloc[:, 0].to_numpy()
    maybe_empty = np.flatnonzero(np.isnan(matrix.values[:, 0]))
    empty = {at for at in maybe_empty.tolist() if np.isnan(matrix.values[at]).all()}
    dropped = {at for at in empty if not first[at] or re.search(r"^\W|\w\W? +[^\s(]", first[at])}
    dropped |= {at for at in empty if names_identifiers(first[at])}  # the last line of a header of several
    dropped |= {at for at, label in enumerate(first) if _TALLY_ROW.fullmatch(label)}
    dropped |= {at for at in range(max(1, len(first) - 8), len(first)) if is_summary(first[at])}
    if not dropped:
        return matrix
    if named := [first[at] for at in sorted(dropped) if first[at]]:
        table.report.note(f"Left out {count(len(named), 'row')} of notes or totals in {table.name}: {some(named)}.")
    kept = np.delete(np.arange(len(first)), list(dropped))
    labels = matrix.row_labels.iloc[kept].reset_index(drop=True)
    return Matrix(keep_rows(matrix.values, kept), matrix.columns, labels, matrix.column_labels)
