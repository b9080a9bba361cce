"""A pipeline may write several quantities for each sample, such as counts and TPM. Only one of them is read."""

import re

import numpy as np

from analysis.wording import words
from importers.expression.matrix import Matrix
from importers.files.table import Table
from importers.report import quoted, some

# In order of preference.
_QUANTITIES = [
    "unstranded", "tpm", "fpkm", "rpkm", "cpm", "normalized count", "expected count", "est counts", "num reads",
    "raw count", "raw counts", "read count", "readcount", "count", "counts", "value", "stranded first",
    "stranded second", "tpm unstranded", "fpkm unstranded", "fpkm uq unstranded", "scaled estimate", "coverage",
    "reference", "iso pct",
]  # fmt: skip
# What RSEM and Cufflinks can add about the certainty of their estimates.
_DERIVED = re.compile(r"posterior .*|(.* )?pme .*|(tpm|fpkm) (ci|coefficient|conf|status)\b.*")
_STRANDS = ("stranded first", "stranded second")
_MIN_SHARE_ON_STRAND = 0.8
_ANY = "|".join(name.replace(" ", "[._ ]?") for name in _QUANTITIES)
_NAMED = (
    re.compile(rf"(?P<sample>.+?)[._ :-]+\(?(?P<quantity>{_ANY})\)?", re.IGNORECASE),
    re.compile(rf"(?P<quantity>{_ANY})[._ :-]+(?P<sample>.+)", re.IGNORECASE),
)


def best_quantity(names: list[str]) -> str | None:
    """Return the column to read if all `names` are different quantities, or else None."""
    if not names or len(set(names)) < len(names):
        return None
    known = [name for name in names if words(name) in _QUANTITIES]
    if not known or not all(name in known or _DERIVED.fullmatch(words(name)) for name in names):
        return None
    return min(known, key=lambda name: _QUANTITIES.index(words(name)))


def by_strand(matrix: Matrix, column: str) -> str:
    """STAR counts three ways. In a stranded library, the unstranded count loses the genes that overlap another."""
    named = {words(name): name for name in matrix.columns}
    if words(column) != "unstranded" or not set(_STRANDS) <= set(named):
        return column
    both, *strands = (np.nansum(matrix.values[:, matrix.columns.index(named[n])]) for n in ("unstranded", *_STRANDS))
    is_stranded = max(strands) > _MIN_SHARE_ON_STRAND * sum(strands) and max(strands) > both / 2
    return named[_STRANDS[int(np.argmax(strands))]] if is_stranded else column


def one_quantity(table: Table, matrix: Matrix) -> Matrix:
    """Return the matrix with one column for each sample, if it has one for each of several quantities."""
    pairs = _stacked(table, matrix.columns) or _joined(matrix.columns)
    samples, quantities = (list(dict.fromkeys(pair[at] for pair in pairs)) for at in (0, 1))
    best = best_quantity(quantities)
    if best is None or len(quantities) < 2 or not len(set(pairs)) == len(pairs) == len(samples) * len(quantities):
        return matrix
    others = some(name for name in quantities if name != best)
    table.report.note(f"{table.name} has several columns for each sample: read {quoted(best)}, not {others}.")
    kept = [pairs.index((sample, best)) for sample in samples]
    described = matrix.column_labels.reindex(kept).reset_index(drop=True)
    return Matrix(matrix.values.take(kept, axis=1), samples, matrix.row_labels, described, best)


def _joined(columns: list[str]) -> list[tuple[str, str]]:
    """Sample and quantity from 'S1_FPKM' or 'FPKM.S1'."""
    for pattern in _NAMED:
        if all(map(pattern.fullmatch, columns)):
            return [(found["sample"], found["quantity"]) for found in map(pattern.fullmatch, columns) if found]
    return []


def _stacked(table: Table, columns: list[str]) -> list[tuple[str, str]]:
    """Sample and quantity from a header of quantities below a row of samples."""
    if not best_quantity(list(dict.fromkeys(columns))):
        return []
    pairs = [(sample, name) for sample, name in zip(table.groups, table.names, strict=True) if name in columns]
    return pairs if all(sample for sample, _ in pairs) else []
