"""Mutation tables, wide or with one row per variant (MAF), as samples × genes of 0 and 1."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.choices import Question
from importers.clinical.mutation_calls import DENIAL, Call, is_silent, read_call
from importers.clinical.sample_names import Samples, names_samples
from importers.expression.symbols import looks_like_entrez, match_gene, share_of_genes
from importers.files.cells import is_missing, is_number, to_number
from importers.files.depmap import DEFAULT_ENTRY, default_entries
from importers.files.header import GENE_HEADER, SAMPLE_HEADER
from importers.files.table import Table, open_table
from importers.report import Report, cell_at, count, quoted, some

_EFFECT = re.compile(r"(variant|molecular|one|vep)? ?(classification|info|effect|consequence)|mutation ?type")
_STATUS = re.compile(r"is ?mutated|mutated|mutation|status|value|result")
_ORIGIN = re.compile(r"(mutation|somatic) ?status")
_NO_VARIANT = ("loh", "wildtype", "wild type", "wt", "none", "reference")
_VALUES = {"mutated": 1.0, "wild type": 0.0, "missing": np.nan}
_ANSWERS = {"mutated": "Mutated", "wild type": "Not mutated", "missing": "Not known"}
_MAX_QUESTIONS = 20
_HOW_TO_WRITE = "Write 1 for mutated, 0 for wild type and NA for not known."


def read_mutations(paths: Sequence[Path], samples: Samples, report: Report) -> pd.DataFrame:
    """Return the calls in the files as samples × genes of 0, 1 and NaN.

    A sample that a file does not mention stays missing: it may never have been sequenced.
    """
    assays: dict[Hashable, list[pd.DataFrame]] = {}
    for number, path in enumerate(paths):
        with open_table(path, "mutations", report) as table:
            # MAF files with the same columns are parts of one list: the GDC gives a file for each sample.
            is_maf = any(_EFFECT.fullmatch(words(name)) for name in table.columns)
            assays.setdefault(tuple(table.columns) if is_maf else number, []).append(_read(table, samples))
    if not assays:
        return pd.DataFrame(index=samples.names)
    mutations = pd.concat([_as_one_list(parts).reindex(samples.names) for parts in assays.values()], axis=1)
    written = mutations.columns.tolist()
    entrez = looks_like_entrez(written)
    mutations.columns = pd.Index([match_gene(name, entrez=entrez).name for name in written])
    if renamed := [f"{old} → {new}" for old, new in zip(written, mutations.columns, strict=True) if old != new]:
        report.note(f"Gave {count(len(renamed), 'mutated gene')} the current symbol, such as {', '.join(renamed[:3])}.")
    if mutations.columns.has_duplicates:
        repeated = mutations.columns[mutations.columns.duplicated()].unique()
        report.note(f"Counted {some(repeated)} as mutated wherever any of their several columns says so.")
        mutations = mutations.T.groupby(level=0, sort=False).max().T
    return mutations


def _as_one_list(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """A gene that only some parts list is wild type in the samples of the others."""
    if len(parts) == 1:
        return parts[0]
    genes = sorted({gene for part in parts for gene in part.columns})
    return pd.concat([part.reindex(columns=genes, fill_value=0.0) for part in parts]).groupby(level=0).max()


def _read(table: Table, samples: Samples) -> pd.DataFrame:
    genes = [name for name in table.columns if GENE_HEADER.fullmatch(words(name)) or words(name) == "genetic feature"]
    sample_columns = [name for name in table.columns if SAMPLE_HEADER.fullmatch(words(name))]
    if genes and sample_columns:
        gene = max(genes, key=lambda name: share_of_genes([row[table.columns.index(name)] for row in table.first_rows]))
        return _long(table, samples, gene, sample_columns)
    frame = table.text()
    frame = frame[default_entries(table, frame)]
    link = samples.link_table(table, frame, header=frame.columns[1:])
    if link is None:
        raise samples.unshared(table, frame.columns[1:] if genes else frame.iloc[:, 0])
    samples.record(table, link)
    if link.column:
        kept = [name for name in frame.columns if not (names_samples(name) or re.search("default ?entry", words(name)))]
        kept = [name for name in kept if name != link.column and name not in table.unnamed]
        cells = frame.set_index(link.column)[kept]
    else:
        cells = frame.set_index(genes[0] if genes else frame.columns[0]).T
    cells = cells.loc[cells.index.isin(link.keys), cells.columns != ""]
    status = _statuses(table, _without_descriptions(table, cells)).groupby(level=0).max()
    return status.loc[link.keys].set_axis(link.keys.index).rename_axis(columns=None)


def _without_descriptions(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Such as a column of tissues, in which nothing is a call."""

    def describes(name: str) -> bool:
        filled = [cell for cell in cells[name].unique() if not is_missing(cell)]
        return bool(filled) and not any(is_number(cell) or _call(cell) for cell in filled)

    others = [name for name in cells.columns if not match_gene(name).known and describes(name)]
    if not others:
        return cells
    if len(others) == cells.shape[1]:
        raise UserError(f"{table.name} holds {cell_at(cells, 0)}. {_HOW_TO_WRITE}")
    table.report.note(f"Left out {some(others)} in {table.name}: neither genes nor mutation calls.")
    return cells.drop(columns=others)


def _long(table: Table, samples: Samples, gene: str, sample_columns: list[str]) -> pd.DataFrame:
    effects, stated, origin, default = (
        [name for name in table.columns if pattern.fullmatch(words(name))]
        for pattern in (_EFFECT, _STATUS, _ORIGIN, DEFAULT_ENTRY)
    )
    frame = table.text([*sample_columns, gene, *effects, *stated[:1], *origin[:1], *default])
    frame = frame[default_entries(table, frame)]
    if sequenced := _sequenced_samples(table):
        barcodes = max(sample_columns, key=lambda name: frame[name].isin(sequenced).sum())
        frame = pd.concat([frame, pd.DataFrame({barcodes: sequenced})], ignore_index=True).fillna("")
    link = samples.link_table(table, frame[sample_columns])
    if link is None:
        raise samples.unshared(table, frame[sample_columns[0]])
    samples.record(table, link, sample_columns)
    frame = frame[frame[link.column].isin(link.keys) & ~frame[gene].isin(["", "Unknown", "NA", "."])]
    frame = frame.set_index(link.column)
    status = _listed_statuses(table, frame[stated[:1]]) if stated else np.ones(len(frame))
    kept = np.ones(len(frame), bool)
    if effects:
        said = frame[effects[0]].str.cat(frame[effects[1:]], sep="&") if effects[1:] else frame[effects[0]]
        kept = ~said.isin(list(filter(is_silent, said.unique()))).to_numpy()
        if not kept.all():
            table.report.note(f"Left out {count((~kept).sum(), 'silent or non-coding variant')} in {table.name}.")
    if origin and (denied := [cell for cell in frame[origin[0]].unique() if words(cell) in _NO_VARIANT]):
        table.report.note(f"Rows of {table.name} with {some(denied)} as {quoted(origin[0])} are no mutations.")
        status = np.where(frame[origin[0]].isin(denied), 0.0, status)
    table.report.note(f"{table.name} lists variants: a gene without one counts as wild type in the samples it names.")
    by_gene = pd.Series(status[kept]).groupby([frame.index[kept], frame[gene].to_numpy()[kept]]).max()
    return by_gene.unstack(fill_value=0.0).reindex(link.keys, fill_value=0.0).set_axis(link.keys.index)


def _sequenced_samples(table: Table) -> list[str]:
    """cBioPortal lists them above the header, since a sample without any variant has no row."""
    lines = (" ".join(row.cells) for row in table.sheet.top if row.number < table.header.row)
    found = (re.match(r"#\s*sequenced_samples\s*:(.*)", line, re.IGNORECASE) for line in lines)
    return [name for each in found if each for name in re.findall(r"[^\s,;]+", each[1])]


def _listed_statuses(table: Table, cells: pd.DataFrame) -> np.ndarray:
    """In a list of variants, a column such as 'status' may hold the calls, or something else altogether."""
    written = [cell for cell in cells.iloc[:, 0].unique() if not is_missing(cell)]
    calls = set(map(_call, written))
    if "wild type" in calls:
        return _statuses(table, cells).to_numpy()[:, 0]
    holds_calls = any(calls) or any(DENIAL.search(words(cell)) for cell in written)
    if holds_calls and not any(is_number(cell) and not _call(cell) for cell in written):
        return _statuses(table, cells.mask(cells.map(is_missing), "1")).to_numpy()[:, 0]
    return np.ones(len(cells))


def _statuses(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    codes, distinct = pd.factorize(cells.to_numpy().ravel())
    calls = {cell: _call(cell) for cell in distinct}
    unclear = [cell for cell, call in calls.items() if call is None]
    if odd := next(filter(is_number, unclear), None):
        where = cell_at(cells, np.argmax(codes == list(calls).index(odd)))
        raise UserError(f"{table.name} holds {where}. {_HOW_TO_WRITE}")
    calls |= _answers(table, unclear)
    if "" in calls and "wild type" not in calls.values() and not any(DENIAL.search(words(cell)) for cell in unclear):
        table.report.note(f"{table.name} marks only mutations, so its empty cells were taken as wild type.")
        calls[""] = "wild type"
    if other := [cell for cell, call in calls.items() if call == "mutated" and cell not in ("1", "1.0")]:
        table.report.note(f"Counted {some(other)} in {table.name} as mutated.")
    read = np.array([_VALUES[call or "missing"] for call in calls.values()])
    return pd.DataFrame(read[codes].reshape(cells.shape), cells.index, cells.columns)


def _answers(table: Table, unclear: list[str]) -> dict[str, Call | None]:
    """Text that is not understood is never a mutation: it is missing until the user says what it means."""
    report = table.report
    answers = {cell: report.choices.calls.get(cell) for cell in unclear}
    still_open = [cell for cell, answer in answers.items() if answer is None]
    for cell in [*still_open[:_MAX_QUESTIONS], *(cell for cell, answer in answers.items() if answer)]:
        report.ask(Question("calls", cell, f"Among the mutations, what is {quoted(cell)}?", _ANSWERS, answers[cell]))
    if still_open:
        report.note(f"Took {some(still_open)} in {table.name} as not known, since the meaning is unclear.")
    return answers


def _call(cell: str) -> Call | None:
    if not is_number(cell):
        return read_call(cell)
    number = to_number(cell.replace(",", "."), "point")
    if number is None or number < 0 or number % 1:
        return None
    return "mutated" if number else "wild type"
