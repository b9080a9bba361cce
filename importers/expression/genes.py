"""Naming the rows of an expression matrix by gene, and keeping one row for each."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.choices import LABELS
from importers.expression.matrix import keep_rows
from importers.expression.probes import SEVERAL_GENES, read_probe_map
from importers.expression.symbols import (
    CURRENT,
    TRANSCRIPT,
    UNCLEAR_DATE,
    UNKNOWN,
    Match,
    looks_like_entrez,
    match_genes,
    share_of_genes,
)
from importers.files.cells import is_missing
from importers.files.header import GENE_HEADER
from importers.files.table import Table, distinct_names
from importers.report import Report, count, quoted, some

PROBE = re.compile(r".+_(at|st)|ILMN_\d+|A_\d\d_P\d+|AFFX.+|TC\w+\.hg\.\d")
_OTHER_SPECIES = re.compile(r"ENS[A-Z]{3}[GT]\d")
_QUANTITY = re.compile("start|end|stop|length|width|chr|copies|weight|strand|mean|fold|fc|val|gc ")
_FRACTION = re.compile(r"-?\d{1,3}[.,]\d*[1-9]")


def name_genes(table: Table, labels: pd.DataFrame, probes: Path | None) -> tuple[list[str], list[str]]:
    """Each row's gene, and its identifier as written. The columns of `labels` all describe the genes."""
    report = table.report
    columns = {str(name): labels[name].tolist() for name in labels.columns}
    entrez = {name: _holds_entrez(table, name, cells, probes) for name, cells in columns.items()}
    shares = {name: share_of_genes(cells, entrez=entrez[name]) for name, cells in columns.items()}
    key = _key_column(table, columns, shares, probes)
    identifiers = ["" if len(cell) < 4 and (is_missing(cell) or cell == "-") else cell for cell in columns[key]]
    if not probes and sum(bool(_FRACTION.fullmatch(name)) for name in identifiers[:200]) > len(identifiers[:200]) / 2:
        raise UserError(f"{table.name} has no gene identifiers: its column {quoted(key)} holds {some(identifiers)}.")
    matches = _through_probes(identifiers, probes, report) if probes else match_genes(identifiers, entrez=entrez[key])

    for other in (name for name in columns if name != key and shares[name] >= 0.5 and shares[key] >= 0.25):
        open_rows = [at for at, match in enumerate(matches) if not match.known]
        for at, match in zip(
            open_rows, match_genes([columns[other][at] for at in open_rows], entrez=entrez[other]), strict=True
        ):
            if match.known or not (identifiers[at] or is_missing(match.name) or match.name in ("0", "-")):
                matches[at] = Match(match.name, f"column {quoted(other)}" if match.known else UNKNOWN)
    if spare := next((cells for name, cells in columns.items() if name != key), None):
        matches = [match if match.name else Match(spare[at], UNKNOWN) for at, match in enumerate(matches)]

    if not probes and sum(name.isdecimal() for name in identifiers[:200]) > len(identifiers[:200]) / 2:
        _settle_numbers(table, entrez[key])
    _describe(identifiers, matches, report)
    # Two rows called '1-Mar' are two different genes.
    dates = iter(distinct_names(match.name for match in matches if match.how == UNCLEAR_DATE))
    return [next(dates) if match.how == UNCLEAR_DATE else match.name for match in matches], identifiers


def _holds_entrez(table: Table, column: str, cells: list[str], probes: Path | None) -> bool:
    if "entrez" in words(column):
        return True
    if table.report.choices.numeric_ids:
        return table.report.choices.numeric_ids == "entrez"
    if probes or table.kind == "GEO series matrix" or re.search("probe|id ref|feature|spot|cluster", words(column)):
        return False
    # One number down a whole column is a weight, a count of copies or a species.
    varies = len(cells) == 1 or len(set(cells)) > 1
    return varies and not _QUANTITY.search(words(column)) and looks_like_entrez(cells)


def _key_column(table: Table, columns: dict[str, list[str]], shares: dict[str, float], probes: Path | None) -> str:
    names = list(columns)
    key = table.report.choices.id_columns.get(table.label)
    if key not in columns:
        distinct = [name for name in names if not is_row_numbers(columns[name])] or names
        key = next((name for name in distinct if GENE_HEADER.fullmatch(words(name))), distinct[0])
        # A GCT file declares its identifiers. If they are not probes (peptides, say), one gene's rows are not repeats.
        declared = table.kind == "GCT" and not any(PROBE.fullmatch(c) or c.isdecimal() for c in columns[names[0]][:99])
        if declared or (probes and table.kind):
            key = names[0]
        elif not probes and max(shares.values()) >= 0.25:
            key = next(name for name in names if shares[name] >= 0.8 * max(shares.values()))
    table.offer_id_columns("genes", names, key)
    if len(names) > 1:
        others = some(name for name in names if name != key)
        table.report.note(f"Took the genes from column {quoted(key)} of {table.name}. Not read as samples: {others}.")
    return key


def is_row_numbers(cells: list[str]) -> bool:
    """Return whether the cells only count the rows, from 0 or 1."""
    return cells[0] in ("0", "1") and all(cell == str(at) for at, cell in enumerate(cells, int(cells[0])))


def _through_probes(identifiers: list[str], probes: Path, report: Report) -> list[Match]:
    genes = read_probe_map(probes, identifiers, report)
    if several := [probe for probe, gene in genes.items() if gene == SEVERAL_GENES]:
        report.note(f"Left {count(len(several), 'probe')} of several genes under the probe's name: {some(several)}.")
    names = [name if (gene := genes.get(name, SEVERAL_GENES)) == SEVERAL_GENES else gene for name in identifiers]
    matches = match_genes(["" if name.isdecimal() else name for name in names])
    return [
        Match(match.name, "probe")
        if match.known and name != identifier
        else match
        if match.name
        else Match(name, UNKNOWN)
        for identifier, name, match in zip(identifiers, names, matches, strict=True)
    ]


def _settle_numbers(table: Table, entrez: bool) -> None:
    table.report.detected["numeric_ids"] = "entrez" if entrez else "probes"
    if not entrez:
        table.report.note(f"Took the numeric identifiers in {table.name} for probes, not for Entrez ids.")


def _describe(identifiers: list[str], matches: list[Match], report: Report) -> None:
    changed = {(name, match) for name, match in zip(identifiers, matches, strict=True) if match.how != CURRENT}
    rows = sorted(
        (name or match.name, match.name if match.known else "", match.how) for name, match in changed if match.name
    )
    report.details["identifiers"].append(pd.DataFrame(rows, columns=["identifier", "gene", "outcome"], dtype=object))
    for how, times in Counter(how for _, _, how in rows).items():
        examples = [(name, gene) for name, gene, outcome in rows if outcome == how]
        if how == UNKNOWN:
            advice = _advice([name for name, _ in examples]) if times > len(matches) / 2 else ""
            report.note(
                f"Kept {count(times, 'unknown identifier')} as written: {some(n for n, _ in examples)}.{advice}"
            )
        elif how == UNCLEAR_DATE:
            listed = some((name for name, _ in examples), 10)
            report.note(f"Kept {count(times, 'date')} among the genes as written, since no single gene fits: {listed}.")
        else:
            shown = ", ".join(f"{name} → {gene}" for name, gene in examples[:3])
            report.note(f"Mapped {count(times, 'identifier')} to current symbols ({how}), such as {shown}.")


def _advice(unknown: list[str]) -> str:
    if sum(bool(TRANSCRIPT.fullmatch(name)) for name in unknown) > len(unknown) / 2:
        return (
            " They are transcripts, not genes, so they will match no gene set, model or other dataset. Give a table "
            "of transcript and gene as the probes file, and they are summed by gene."
        )
    if sum(bool(_OTHER_SPECIES.match(name)) for name in unknown) > len(unknown) / 2:
        return " They are not human. Give a table of these ids and their human orthologues as the probes file."
    return " Add the platform's probe annotation if they are probes."


def one_row_per_gene(
    values: np.ndarray, names: list[str], written: list[str], report: Report
) -> tuple[np.ndarray, list[str]]:
    """Genes stay in the order in which they first appear; of equal rows the first is kept.

    A row that was `written` under the current symbol comes before any that was renamed to it.
    """
    rule = report.detected["collapse"] = report.choices.collapse or "mean"
    codes, genes = pd.factorize(np.array(names, object))
    if len(genes) == len(names) and "" not in names:
        return values, names
    repeated = np.flatnonzero(np.bincount(codes)[codes] > 1)
    merit = np.zeros(len(names))
    for rows in np.array_split(repeated, 1 + len(repeated) * values.shape[1] // 1_000_000):
        merit[rows] = _merit(values[rows], rule)
    renamed = np.ones(len(names), bool)
    for at in repeated[np.isfinite(merit[repeated])]:
        renamed[at] = names[at].upper() not in re.split("[ |]", written[at].upper())
    order = np.lexsort((-merit, renamed, codes))
    kept = order[np.diff(codes[order], prepend=-1) > 0][genes != ""]
    if nameless := names.count(""):
        report.note(f"Left out {count(nameless, 'row')} without a gene identifier.")
    if several := genes[(np.bincount(codes) > 1) & (genes != "")].tolist():
        which = LABELS["collapse"][rule].lower()
        if (renamed & np.isin(codes, codes[~renamed])).any():
            which = f"the row under the current symbol, or else {which}"
        report.note(
            f"Of several rows for {count(len(several), 'gene')} ({some(several)}), kept {which}: "
            f"{count(len(names) - nameless - len(kept), 'row')} left out."
        )
    return keep_rows(values, kept), genes[genes != ""].tolist()


def _merit(rows: np.ndarray, rule: str) -> np.ndarray:
    measured = (~np.isnan(rows)).sum(axis=1)
    if rule == "mean":
        merit = np.nansum(rows, axis=1) / np.maximum(measured, 1)
    else:
        merit = np.zeros(len(rows))
        for chosen, quantile in (
            (measured == rows.shape[1], np.quantile),
            (measured % rows.shape[1] > 0, np.nanquantile),
        ):
            if chosen.any():
                merit[chosen] = np.ptp(quantile(rows[chosen], [0.25, 0.75], axis=1), axis=0)
    return np.where(measured > 0, merit, -np.inf)
