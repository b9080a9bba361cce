"""Users' own gene sets: GMT, GMX, or a set and a gene on each row."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np

from analysis.data.dataset import GeneSets
from analysis.errors import UserError
from analysis.wording import words
from importers.expression.symbols import looks_like_entrez, match_genes, share_of_genes
from importers.files import limits
from importers.files.cells import clean, is_missing, is_text
from importers.files.delimited import DelimitedSheet
from importers.files.header import GENE_HEADER, filled, is_comment
from importers.files.table import Table, distinct_names, open_table
from importers.report import Report


def read_gene_sets(path: Path) -> GeneSets:
    """Return the sets, under current symbols, of a GMT or GMX file or a table with a set and a gene on each row."""
    with open_table(path, "gene sets", Report()) as table:
        top = _top_rows(table)
        first = top[0] if top else []
        gene_at = next((at for at, name in enumerate(first) if GENE_HEADER.fullmatch(words(name))), None)
        in_pairs = gene_at is not None and 1 < len(first) < 30 and ".gmt" not in table.name.lower()
        for lines, cells in table.sheet.growing_size() if isinstance(table.sheet, DelimitedSheet) else ():
            _check_size(table, 0 if in_pairs else lines, cells)
        if gene_at is not None and in_pairs:
            frame = table.text()
            genes = frame.pop(table.columns[gene_at])
            sets = next((cells for _, cells in frame.items() if is_text(cells.iloc[0])), [""] * len(genes))
            _check_size(table, len(set(sets)), 0)
            listed = [(name, members.tolist()) for name, members in genes.groupby(np.array(sets), sort=False)]
        elif _has_sets_in_columns(table, top):
            skip = 1 if gene_share(filter(is_text, top[1])) > 0.5 else 2  # the row of descriptions
            listed = [(cells[0], list(cells[skip:])) for cells in zip_longest(*all_rows(table), fillvalue="")]
        else:
            listed = [(cells[0], cells[2:]) for cells in all_rows(table)]
        _check_size(table, len(listed), 0)
    # GMT allows a weight after each gene.
    listed = [
        (name, [gene.split(",")[0] for gene in genes if gene not in ("", "NA", "na")])
        for name, genes in listed
        if name and any(genes)
    ]
    members = [gene for _, genes in listed for gene in genes]
    if not gene_share(list(dict.fromkeys(members))):
        raise UserError(
            f"{table.name} holds no sets of human genes. In a GMT file, each line has a set's name, a description "
            "and its genes, separated by tabs."
        )
    symbols, names = current_symbols(members), distinct_names(name for name, _ in listed)
    return {
        name: list(dict.fromkeys(map(symbols.__getitem__, genes)))
        for name, (_, genes) in zip(names, listed, strict=True)
    }


def read_gene_list(path: Path) -> str:
    """Return a file of one signature as text to paste: its rows, or the genes of a GMT file's only set."""
    with open_table(path, "genes", Report()) as table:
        rows = all_rows(table)
    if path.suffix.lower() == ".gmt":
        if len(rows) > 1:
            raise UserError(f"This file holds {len(rows):,} sets. Add it as gene sets under Datasets, then pick one.")
        rows = [[gene] for row in rows for gene in row[2:]]
    return "\n".join("\t".join(cells) for cells in rows)


def holds_gene_sets(table: Table) -> bool:
    """Whether the file has genes where a table of values would have numbers."""
    cells = [cell for row in _top_rows(table)[1:] for cell in row[2:50] if not is_missing(cell)]
    return bool(re.search(r"\.gm[tx]\b", table.name, re.IGNORECASE)) or share_of_genes(cells) > 0.6


def _top_rows(table: Table) -> list[list[str]]:
    return [row.cells for row in table.sheet.top if filled(row) and not is_comment(row)]


def _has_sets_in_columns(table: Table, top: list[list[str]]) -> bool:
    """GMX has the sets' names in its first row, where GMT has genes."""
    if len(top) < 3:
        return False
    below = [cell for row in top[2:] for cell in row[:2] if cell]
    return ".gmx" in table.name.lower() or (gene_share(below) > 0.6 and gene_share(filter(None, top[0][2:])) < 0.5)


def _check_size(table: Table, sets: int, cells: int) -> None:
    if sets > limits.MAX_GENE_SETS or cells > limits.MAX_GENE_SET_CELLS:
        raise UserError(
            f"{table.name} has more than the limit of {limits.MAX_GENE_SETS:,} gene sets, or of "
            f"{limits.MAX_GENE_SET_CELLS:,} entries in all. Keep only the collections that you need."
        )


def all_rows(table: Table) -> list[list[str]]:
    """Return every row's clean cells, however many it has, without comments or empty rows."""
    if isinstance(table.sheet, DelimitedSheet):
        rows = table.sheet.rows()
    else:
        width = len(table.sheet.top[0].cells)
        rows = (row for block in table.sheet.blocks(0, width, width) for row in block.text(range(width)).tolist())
    cleaned = cache(clean)  # a gene's many mentions then share one string
    return [list(map(cleaned, cells)) for cells in rows if any(cells) and not cells[0].startswith("#")]


def current_symbols(identifiers: list[str]) -> dict[str, str]:
    """Return each identifier's current symbol. An unknown one stays as it is."""
    distinct = list(dict.fromkeys(identifiers))
    matches = match_genes(distinct, entrez=looks_like_entrez(distinct))
    return {identifier: match.name for identifier, match in zip(distinct, matches, strict=True)}


def gene_share(cells: Iterable[str]) -> float:
    """Return the share of the cells that name a gene, by its symbol or an id."""
    names = list(cells)
    return share_of_genes(names, entrez=looks_like_entrez(names))
