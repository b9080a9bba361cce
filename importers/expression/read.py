"""An expression file becomes samples × genes on a log scale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.expression import geo
from importers.expression.counts import stated_by
from importers.expression.genes import PROBE, is_row_numbers, name_genes, one_row_per_gene
from importers.expression.matrix import Matrix, read_matrix
from importers.expression.per_sample import as_one_sample, read_sample_files
from importers.expression.quantities import one_quantity
from importers.expression.scale import detect_scale, to_log_scale
from importers.expression.symbols import looks_like_entrez, share_of_genes
from importers.expression.transcripts import lists_transcripts, sum_transcripts
from importers.files import limits
from importers.files.cells import is_number
from importers.files.delimited import DelimitedSheet
from importers.files.depmap import default_entries
from importers.files.header import GENE_HEADER, SAMPLE_HEADER
from importers.files.table import Table, distinct_names, open_table
from importers.files.typed_sheets import ContainerSheet
from importers.gene_sets import holds_gene_sets
from importers.report import Report, count, quoted, some

_SAMPLE_NAME = re.compile(r"(ACH-|GSM|SIDM|DATA\.|[SE]RR|PR-)\w+|TCGA[-.].+|(sample|patient)\W?\w+", re.IGNORECASE)


@dataclass(frozen=True)
class Expression:
    values: pd.DataFrame
    annotations: pd.DataFrame  # text; whatever the file itself says about each sample
    source: Table


def read_expression(path: Path, probes: Path | None, report: Report) -> Expression:
    """Return the file as samples × genes on a log scale. `probes` is a table from probes or transcripts to genes."""
    table, matrix = read_sample_files(Path(path), report) or _read_one_table(path, probes is not None, report)
    report.detected.setdefault("orientation", "genes_in_rows")
    samples = _distinct_samples(table, matrix.columns)
    annotations = matrix.column_labels.reindex(range(len(samples)))
    if table.kind == "GEO series matrix":
        annotations = geo.series_samples(table).drop_duplicates("geo_accession").set_index("geo_accession")
        annotations = annotations.reindex(matrix.columns, fill_value="")
    elif (groups := geo.dataset_groups(table)) is not None:
        annotations = groups.reindex(matrix.columns).fillna("")

    measured = _check_values(table, matrix.values, samples)
    genes, written = name_genes(table, matrix.row_labels, probes)
    values, by_transcript = matrix.values, lists_transcripts(matrix.row_labels)
    is_array = not by_transcript and (probes is not None or any(map(PROBE.fullmatch, matrix.row_labels.iloc[:50, 0])))
    stated = stated_by([matrix.quantity, table.title, table.name.rpartition(" (")[2], table.name])
    scale = detect_scale(values, stated or ("array" if is_array or table.kind == "GEO series matrix" else ""))
    if by_transcript:
        values, genes = sum_transcripts(values, genes, scale, report)
        written = genes
    to_log_scale(values, scale, report)
    values, genes = one_row_per_gene(values, genes, written, report)
    if not genes:
        raise UserError(f"{table.name} has no gene identifiers. Put them in its first column.")
    frame = pd.DataFrame(values.T, index=samples, columns=genes, copy=False)
    annotations = annotations.set_axis(frame.index)
    if not measured.all():
        frame, annotations = frame[measured], annotations[measured]
    return Expression(frame, annotations, table)


def _read_one_table(path: Path, has_probes: bool, report: Report) -> tuple[Table, Matrix]:
    with open_table(path, "expression", report, report.choices.delimiter) as table:
        geo.refuse_soft(table)
        if holds_gene_sets(table):
            raise UserError(
                f"{table.name} holds gene sets, not expression values. Add it as gene sets instead "
                "(on the command line, with import-gene-sets)."
            )
        if table.kind == "GEO platform":
            raise UserError(f"{table.name} is a platform's annotation. Give it as the probes file, with the series.")
        if table.kind == "GEO series matrix":
            geo.check_series(table, has_probes)
        matrix = read_matrix(table)
    report.detected["header_row"] = table.header.row or None
    if isinstance(table.sheet, DelimitedSheet):
        report.detected["delimiter"] = table.sheet.delimiter
    if not matrix.values.size:
        raise UserError(f"{table.name} holds no expression values.")
    if isinstance(table.sheet, ContainerSheet) and table.sheet.samples is not None:
        matrix.column_labels = table.sheet.samples.reindex(matrix.columns, fill_value="").reset_index(drop=True)
        if report.choices.orientation is None:
            return table, matrix
    _check_header(table, matrix)
    matrix = as_one_sample(table, one_quantity(table, _widened(table, matrix)))
    return table, _with_genes_in_rows(table, matrix)


def _check_header(table: Table, matrix: Matrix) -> None:
    if table.kind or table.report.choices.header_row or not all(map(is_number, matrix.columns)):
        return
    fractions = any(not re.fullmatch(r"\d+(\.0)?", name) for name in matrix.columns)
    if share_of_genes(table.names[:1]) or (
        fractions and table.names[0] and not GENE_HEADER.fullmatch(words(table.names[0]))
    ):
        raise UserError(
            f"{table.name} seems to have no header: its first row holds {some(table.names)}. "
            "Add a row that names the samples.",
            field="header_row",
        )


def _widened(table: Table, matrix: Matrix) -> Matrix:
    """A long table has one row for each pair of gene and sample."""
    labels = matrix.row_labels
    if (pair := _long_columns(matrix)) is None:
        return matrix
    gene, sample = pair
    (rows, genes), (columns, samples) = pd.factorize(labels[gene]), pd.factorize(labels[sample])
    if (twice := labels.duplicated([gene, sample])).any():
        row = labels[twice].iloc[0]
        raise UserError(f"{table.name} has several rows for gene {quoted(row[gene])} in sample {quoted(row[sample])}.")
    limits.check_shape(table.name, len(genes), len(samples))
    place = next((at for at, name in enumerate(matrix.columns) if re.search("tpm|expr|value", words(name))), 0)
    values = np.full((len(genes), len(samples)), np.nan)
    values[rows, columns] = matrix.values[:, place]
    table.report.note(
        f"{table.name} has a row for each gene and sample: read the values in {quoted(matrix.columns[place])}."
    )
    return Matrix(values, samples.tolist(), pd.DataFrame({gene: genes}), pd.DataFrame(), matrix.columns[place])


def _long_columns(matrix: Matrix) -> tuple[str, str] | None:
    """The columns of genes and of samples: by their names or else, as after R's melt, by forming a grid."""
    labels = matrix.row_labels
    repeating = [name for name in labels.columns if not labels[name].is_unique] if labels.shape[1] > 1 else []
    genes, samples = ([n for n in repeating if header.fullmatch(words(n))] for header in (GENE_HEADER, SAMPLE_HEADER))
    if genes and samples:
        return max(genes, key=lambda name: share_of_genes(labels[name].tolist()) > 0.5), samples[0]
    if len(matrix.columns) == 1:
        for pair in combinations(repeating, 2):
            if len(labels) > 0.8 * labels[list(pair)].nunique().prod() and not labels.duplicated(list(pair)).any():
                gene, sample = sorted(pair, key=lambda name: -_gene_likeness(labels[name].unique().tolist()))
                return gene, sample
    return None


def _gene_likeness(names: Sequence[str]) -> float:
    """From 1 for genes or probes to −1 for the usual names of samples."""
    names = names[:: 1 + len(names) // 300]
    # 'P1' or 'C3' is as often a sample as a gene.
    telling = ["" if re.fullmatch(r"[A-Za-z]\d\d?", name) else name for name in names]
    probes, samples = (sum(bool(pattern.fullmatch(name)) for name in names) for pattern in (PROBE, _SAMPLE_NAME))
    # Numbered samples often coincide with Entrez ids, so those count for less.
    return max(share_of_genes(telling), 0.4 * looks_like_entrez(names)) + (probes - samples) / len(names)


def _with_genes_in_rows(table: Table, matrix: Matrix) -> Matrix:
    labels, report = matrix.row_labels, table.report
    orientation = report.choices.orientation
    if orientation is None:
        lead = max((_gene_likeness(labels[name].tolist()) for name in labels.columns), key=abs)
        lead -= _gene_likeness(matrix.columns)
        if any(GENE_HEADER.fullmatch(words(name)) for name in labels.columns):
            lead += 0.7
        elif any(SAMPLE_HEADER.fullmatch(words(name)) for name in labels.columns):
            lead -= 0.3  # Xena calls its column of genes 'sample'
        orientation = "samples_in_rows" if lead < -0.2 and not table.kind else "genes_in_rows"
    report.detected["orientation"] = orientation
    if orientation == "genes_in_rows":
        if len(matrix.column_labels.columns):
            report.note(f"Read the rows {some(matrix.column_labels.columns)} of {table.name} as sample annotations.")
        return matrix

    key = _sample_column(table, labels)
    report.note(f"{table.name} has one sample in each row, named in {quoted(key)}.")
    kept = (labels[key] != "").to_numpy()
    if not kept.all():
        raise UserError(f"Data row {kept.argmin() + 1} of {table.name} has no sample name in {quoted(key)}.")
    values = matrix.values
    if not (kept := default_entries(table, labels)).all():
        values, labels = values[kept], labels[kept].reset_index(drop=True)
    others = [name for name in labels.columns if name != key and name not in table.unnamed]
    return Matrix(
        values.T, labels[key].tolist(), pd.DataFrame({"gene": matrix.columns}), labels[others], matrix.quantity
    )


def _sample_column(table: Table, labels: pd.DataFrame) -> str:
    def fitness(name: str) -> tuple[bool, ...]:
        header, cells = words(name), labels[name].tolist()
        return (
            header.replace(" ", "") in ("modelid", "depmapid"),
            bool(SAMPLE_HEADER.fullmatch(header)) and labels[name].is_unique,
            not is_row_numbers(cells),
            labels[name].is_unique,
        )

    key = table.report.choices.id_columns.get(table.label)
    key = key if key is not None and key in labels else max(labels.columns, key=fitness)
    table.offer_id_columns("samples", labels.columns.tolist(), key)
    return key


def _distinct_samples(table: Table, names: list[str]) -> list[str]:
    samples = distinct_names(names)
    if copies := [sample for sample, name in zip(samples, names, strict=True) if sample != name]:
        table.report.note(
            f"{table.name} repeats sample names. The repeats are kept as {some(copies)}; "
            "other tables are matched to the first of each."
        )
    return samples


def _check_values(table: Table, values: np.ndarray, samples: list[str]) -> np.ndarray:
    """Makes infinite values missing, and returns which samples have any value."""
    present, infinite = np.zeros(len(samples), int), 0
    for rows in np.array_split(values, 1 + values.size // 200_000):
        gaps = np.flatnonzero(~np.isfinite(rows))
        places = np.divmod(gaps, len(samples))
        infinite += int(np.isinf(rows[places]).sum())
        rows[places] = np.nan
        present += len(rows) - np.bincount(places[1], minlength=len(samples))
    measured = present > 0
    if not measured.any():
        raise UserError(f"{table.name} holds no expression values: every cell is missing.")
    if infinite:
        table.report.note(f"Took {count(infinite, 'infinite expression value')} as missing.")
    if not measured.all():
        empty = np.array(samples, object)[~measured]
        table.report.note(f"Left out {count(len(empty), 'sample')} without any expression value: {some(empty)}.")
    if missing := len(values) * measured.sum() - present.sum():
        table.report.note(f"Kept {count(missing, 'missing expression value')} as missing.")
    return measured
