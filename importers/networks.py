"""Users' own networks: edge lists and SIF."""

import re
from pathlib import Path

import pandas as pd

from analysis.errors import UserError
from analysis.wording import words
from importers.expression.symbols import match_gene
from importers.files.cells import is_text, to_number
from importers.files.table import Table, open_table
from importers.gene_sets import all_rows, current_symbols, gene_share
from importers.report import Report, quoted

_SOURCE = re.compile(r"(source|from|regulator|tf)( gene ?symbol)?|(gene|node|protein|symbol|.*interactor) ?[1a]")
_TARGET = re.compile(r"(target|to)( gene ?symbol)?|(gene|node|protein|symbol|.*interactor) ?[2b]")
_SIGN = re.compile(r"sign|effect|mor|interaction( type)?|type|relation|direction")
_TRUE = ["1", "True", "TRUE", "true"]
_SIGNS = {
    1: r"\+|->|(activat|stimulat|up ?regulat|positive).*",
    -1: r"-|-\||(inhibit|repress|down ?regulat|negative).*",
}


def read_network(path: Path) -> pd.DataFrame:
    """Distinct edges between different genes: source, target, sign (1, −1, or 0 if not given) and directed."""
    with open_table(path, "network", Report()) as table:
        if re.search(r"\.sif\b", table.name, re.IGNORECASE) and not any(
            map(_TARGET.fullmatch, map(words, table.names))
        ):
            frame = _sif_edges(table)
        else:
            frame = table.text() if table.first_rows else pd.DataFrame(columns=table.columns)
    source, target, sign = (
        [name for name in frame.columns if pattern.fullmatch(words(name))] for pattern in (_SOURCE, _TARGET, _SIGN)
    )
    named_direction = bool(source) and not re.search("[1a]$", words(source[0]))
    if not (source and target):
        if any(match_gene(name, entrez=True).known for name in table.names):  # there is no header
            first = pd.DataFrame([table.names], columns=table.columns)[frame.columns]
            frame = pd.concat([first, frame] if len(frame) else [first], ignore_index=True)
        if frame.shape[1] < 2:
            raise UserError(f"{table.name} is not an edge list: each row needs a source gene and a target gene.")
        names = frame.columns.tolist()
        is_sif = len(names) > 2 and gene_share(frame[names[2]]) > max(0.5, gene_share(frame[names[1]]))
        source, target = names[:1], names[2:3] if is_sif else names[1:2]
        sign = sign or (names[1:2] if is_sif else [name for name in names[2:3] if frame[name].nunique() <= 3])
    ends = [frame[max(options, key=lambda name: gene_share(frame[name]))] for options in (source, target)]
    symbols = current_symbols([*ends[0], *ends[1]])
    signs = frame[sign[0]].map({cell: _sign(cell) for cell in frame[sign[0]].unique()}) if sign else 0
    if {"is_stimulation", "is_inhibition"} <= set(frame.columns):  # OmniPath
        signs = frame["is_stimulation"].isin(_TRUE).astype(int) - frame["is_inhibition"].isin(_TRUE).astype(int)
    edges = pd.DataFrame({"source": ends[0].map(symbols), "target": ends[1].map(symbols), "sign": signs})
    edges["directed"] = (edges["sign"] != 0) | (
        frame["is_directed"].isin(_TRUE) if "is_directed" in frame else named_direction
    )
    edges = edges[(edges["source"] != edges["target"]) & (edges["source"] != "") & (edges["target"] != "")]
    if edges.empty or not gene_share(edges["target"]):
        example = f", such as {quoted(edges['target'].iloc[0])}" if len(edges) else ""
        raise UserError(
            f"{table.name} holds no edges between human genes{example}. Use symbols, Entrez or Ensembl ids."
        )
    return edges.drop_duplicates().reset_index(drop=True)


def _sif_edges(table: Table) -> pd.DataFrame:
    """A line has a gene, a relation and any number of targets."""
    rows = [cells[0].split() if len(cells) == 1 else cells for cells in all_rows(table)]
    edges = [
        (*cells[:2], target)
        for cells in rows
        for target in cells[2:]
        if is_text(target) or (target.isdecimal() and cells[0].isdecimal())
    ]
    return pd.DataFrame(edges, columns=["node 1", "relation", "node 2"])


def _sign(cell: str) -> int:
    for sign, pattern in _SIGNS.items():
        if re.fullmatch(pattern, cell.lower().replace("-r", "r")):
            return sign
    number = to_number(cell, "point") or 0
    return (number > 0) - (number < 0)
