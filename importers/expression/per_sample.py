"""Read counters and quantifiers write a file for each sample. One of those, or an archive of them, as a matrix."""

import re
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.expression.matrix import Matrix, read_matrix, value_columns
from importers.expression.quantities import best_quantity, by_strand
from importers.expression.symbols import TRANSCRIPT, share_of_genes
from importers.files import limits
from importers.files.archives import Member, may_hold_data
from importers.files.header import GENE_HEADER
from importers.files.table import Table, open_table
from importers.files.unpack import open_members
from importers.report import Report, count, quoted, some

_FILE_ENDING = re.compile(
    r"([._-]?ReadsPerGene|[._-](gz|txt|tsv|csv|tab|out|sf|results|genes|isoforms|htseq|(feature|raw|gene)?_?counts?"
    r"|quant|abundance))+$",
    re.IGNORECASE,
)
_LEVELS = [
    ("quant.sf", "quant.genes.sf"),
    ("isoforms.results", "genes.results"),
    ("abundance.tsv", "abundance.gene.tsv"),
    ("isoforms.fpkm_tracking", "genes.fpkm_tracking"),
]


def as_one_sample(table: Table, matrix: Matrix) -> Matrix:
    """Return the matrix with one column if its columns are quantities, such as TPM and NumReads, or else unchanged."""
    quantity = best_quantity(matrix.columns)
    if quantity is None or (len(matrix.columns) == 1 and table.header.row):
        return matrix
    quantity = by_strand(matrix, quantity)
    sample = _stem(table.name.removesuffix(")").rpartition(" (")[2]) or "sample"
    table.report.note(
        f"{table.name} holds one sample: read its {quoted(quantity)} as {quoted(sample)}. "
        "To import several samples, give their files in one zip or tar."
    )
    return Matrix(
        matrix.values[:, [matrix.columns.index(quantity)]], [sample], matrix.row_labels, pd.DataFrame(), quantity
    )


def read_sample_files(path: Path, report: Report) -> tuple[Table, Matrix] | None:
    """Return the first file's table and the matrix of all, or None unless `path` packs a file for each sample."""
    if f"expression: {path.name}" in report.choices.parts:
        return None
    with open_members(path) as members:
        return _read_members(path, [member for member in members if may_hold_data(member.name)], report)


def _read_members(path: Path, members: list[Member], report: Report) -> tuple[Table, Matrix] | None:
    members = _one_level(path, members, report)
    columns = _sample_columns(path, members, report) if len(members) > 1 else {}
    if len(columns) < 2:
        return None
    quantities = {words(best_quantity([column]) or "") for column in columns.values()}
    if len(quantities) > 1:
        raise UserError(
            f"The files in {path.name} hold different quantities ({some(dict.fromkeys(columns.values()))}). "
            "Zip only the files of one kind."
        )
    table, labels, values, columns = _joined(path, columns, report)
    order = np.argsort([member.name for member in columns], kind="stable")
    columns, values = dict(sorted(columns.items(), key=lambda item: item[0].name)), values[:, order]
    files = [PurePosixPath(member.name) for member in columns]
    options = (
        [] if any(quantities) else list(columns.values()),
        [_stem(file.name) for file in files],
        [file.parent.name for file in files],  # Salmon and kallisto name the folder after the sample
    )
    samples = next((names for names in options if len(set(names) - {""}) == len(files)), list(map(str, files)))
    what = f"the {' or '.join(map(quoted, dict.fromkeys(columns.values())))} of " if quantities - {"", "value"} else ""
    report.note(f"Read {what}{count(len(files), 'file')} in {path.name} as one sample each: {some(samples)}.")
    if others := [member.name for member in members if member not in columns]:
        report.note(f"Left out {count(len(others), 'file')} in {path.name} without a table of genes: {some(others)}.")
    # Sample sheets, such as the GDC's, often know a sample by its file.
    names = [file.name for file in files]
    described = pd.DataFrame({"file name": names} if len(set(names)) == len(names) else {})
    return table, Matrix(values, samples, labels, described, max(quantities))


def _one_level(path: Path, members: list[Member], report: Report) -> list[Member]:
    """Quantifiers write each sample twice, by transcript and by gene. The genes are read."""
    names = {member.name for member in members}
    doubles = {
        name
        for name in names
        for by_transcript, by_gene in _LEVELS
        if by_transcript in name and by_gene.join(name.rsplit(by_transcript, 1)) in names
    }
    if doubles:
        report.note(f"Read the files by gene in {path.name}, not those by transcript: {some(sorted(doubles))}.")
    return [member for member in members if member.name not in doubles]


def _stem(file_name: str) -> str:
    return _FILE_ENDING.sub("", "." + file_name).removeprefix(".")


def _sample_columns(path: Path, members: list[Member], report: Report) -> dict[Member, str]:
    """The column to read in each table of genes, judged by its first rows. Empty if one holds several samples."""
    columns: dict[Member, str] = {}
    faults: dict[str, UserError] = {}
    for member in members:
        try:
            with open_table(path, "expression", Report(report.choices), report.choices.delimiter, member) as table:
                found = value_columns(table) if _lists_genes(table) else []
        except UserError as fault:
            faults[PurePosixPath(member.name).suffix] = fault
            continue
        if len(found) > 1 and not best_quantity(found):
            return {}
        if found:
            columns[member] = best_quantity(found) or found[0]
    # A log or a picture may be unreadable, but not a file named like the samples'.
    if len(columns) > 1 and (alike := faults.keys() & {PurePosixPath(member.name).suffix for member in columns}):
        raise faults[min(alike)]
    return columns


def _lists_genes(table: Table) -> bool:
    first = [row[0] for row in table.first_rows]
    named = bool(table.header.row and GENE_HEADER.fullmatch(words(table.names[0])))
    counted = any(name.startswith("ENS") or TRANSCRIPT.fullmatch(name) for name in first)
    return named or counted or share_of_genes(first, entrez=not table.header.row) > 0.25


def _joined(
    path: Path, columns: dict[Member, str], report: Report
) -> tuple[Table, pd.DataFrame, np.ndarray, dict[Member, str]]:
    """The first file, the labels of all rows, rows × files, and the columns read. Only the first is reported."""
    tables: list[Table] = []
    labels: list[pd.DataFrame] = []
    values: list[pd.Series] = []
    read: dict[Member, str] = {}
    for member, column in columns.items():
        record = Report(report.choices) if tables else report
        with open_table(path, "expression", record, report.choices.delimiter, member) as table:
            matrix = read_matrix(table)
        tables = tables or [table]
        column = read[member] = by_strand(matrix, column)
        limits.check_shape(path.name, len(matrix.values), len(columns))
        genes = matrix.row_labels.iloc[:, 0]
        if not labels or not np.array_equal(genes, labels[-1].iloc[:, 0]):
            # An identifier may repeat within a file.
            labels.append(matrix.row_labels.set_index([genes, genes.groupby(genes).cumcount()]))
        values.append(pd.Series(matrix.values[:, matrix.columns.index(column)].copy(), labels[-1].index))
    rows = pd.concat(labels).fillna("")
    rows = rows[~rows.index.duplicated()]
    limits.check_shape(path.name, len(rows), len(columns))
    if short := [member.name for member, each in zip(columns, values, strict=True) if len(each) < len(rows)]:
        report.note(f"In {path.name}, {some(short)} lack genes that other files list. Were they counted alike?")
    return tables[0], rows.reset_index(drop=True), np.column_stack([each.reindex(rows.index) for each in values]), read
