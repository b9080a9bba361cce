"""From what the user pasted, listed or picked to genes with weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import UserError
from analysis.method import Inputs
from analysis.methods.signature.options import SignatureOptions
from analysis.wording import listed, suggest

MAX_GENES = 5000
SIGNS = {"up": 1.0, "down": -1.0, "dn": -1.0, "+": 1.0, "-": -1.0}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_HEADER_WORD = re.compile(
    r"((hgnc|hugo|gene|entrez|ensembl)[_.]?)*(genes?|symbols?|names?|ids?)?|weights?|coef\w*|beta|direction|sign"
    r"|log2?_?fc|regulated|signature|and",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Marker:
    """A signature under current symbols."""

    weights: pd.Series  # by gene; 1 or −1 where none was given
    title: str
    renamed: list[str]  # "IL8 as CXCL8"


def read_marker(inputs: Inputs, options: SignatureOptions) -> Marker:
    """Return the marker that the options describe, or refuse them."""
    given = [*_entries(options.genes), *((gene, -abs(weight)) for gene, weight in _entries(options.down_genes))]
    if options.gene_set:
        if given:
            raise UserError("Give your own genes or pick a gene set, not both.", field="options.gene_set")
        name = _find_set(inputs, options.collection, options.gene_set)
        given = [(gene, 1.0) for gene in inputs.gene_sets[options.collection][name]]
    if not (given := [(gene, weight) for gene, weight in given if weight]):
        raise UserError("Give at least one gene, or pick a gene set.", field="options.genes")
    if len(given) > MAX_GENES:
        raise UserError(f"These are {len(given):,} genes, and the limit is {MAX_GENES:,}.", field="options.genes")
    table = pd.DataFrame(given, columns=["written", "weight"])
    table["gene"] = inputs.current_symbols(table["written"].tolist())
    distinct = table.drop_duplicates(["gene", "weight"])
    if len(twice := distinct["gene"][distinct["gene"].duplicated()]):
        message = f"{listed(twice.unique())} is given twice, with different weights or directions. Keep one."
        raise UserError(message, field="options.genes")
    changed = table[table["written"].str.upper() != table["gene"].str.upper()]
    return Marker(
        distinct.set_index("gene")["weight"],
        name if options.gene_set else listed(distinct["gene"], 3),
        [f"{row.written} as {row.gene}" for row in changed.itertuples()],
    )


def marker_name(options: SignatureOptions) -> str:
    """Return the gene set, or the first genes as they were written."""
    return options.gene_set or listed((gene for gene, _ in _entries(options.genes)), 3)


def _find_set(inputs: Inputs, collection: str, name: str) -> str:
    """The set of that name, or else the only one whose name starts so."""
    if collection not in inputs.gene_sets:
        raise UserError(f"There is no collection called '{collection}'.", field="options.collection")
    sets = inputs.gene_sets[collection]
    fitting = [name] if name in sets else [each for each in sets if each.casefold().startswith(name.casefold())]
    if len(fitting) != 1:
        raise UserError(f"'{collection}' has no set called '{name}'. {suggest(name, sets)}", field="options.gene_set")
    return fitting[0]


def _entries(genes: str | list[str] | dict[str, float]) -> list[tuple[str, float]]:
    if isinstance(genes, str):
        return list(_pasted(genes))
    pairs = genes.items() if isinstance(genes, dict) else ((gene, 1.0) for gene in genes)
    return [(gene.strip(), weight) for gene, weight in pairs if gene.strip()]


def _pasted(text: str) -> Iterator[tuple[str, float]]:
    """A number or "down" after a gene is its weight. "Up" or "down" at the start of a line heads a list."""
    sign, columns = 1.0, []
    for line in text.replace("−", "-").replace("–", "-").splitlines():
        # A comma between digits is a decimal mark once another separator has set the number apart.
        line = re.sub(r"([\s;:=\"][-+]?\d),(?=\d)", r"\1.", line.partition("#")[0])
        words = re.findall(r"[^\s,;:=\"'()\[\]{}]+", re.sub(r"(?i)\bc\(|(?<=up|wn)[-_]?(regulated|genes)", " ", line))
        named = _without_header(words)
        if len(named) > 1 and all(word.casefold() in SIGNS for word in named):
            columns = [SIGNS[word.casefold()] for word in named]
        elif columns:
            cells = (cell.strip(' "') for cell in re.split(r"[\t,;]" if re.search(r"[\t,;]", line) else r"\s+", line))
            yield from ((cell, direction) for cell, direction in zip(cells, columns, strict=False) if cell)
        else:
            if named and named[0].casefold() in SIGNS:
                sign = SIGNS[named.pop(0).casefold()]
            yield from ((gene, sign * weight) for gene, weight in _line(named))


def _without_header(words: list[str]) -> list[str]:
    """IDS is a gene, unless all the other words of its line are a header's, as in "GENE IDS"."""
    named = [word for word in words if word == "IDS" or not _HEADER_WORD.fullmatch(word)]
    return [] if named == ["IDS"] and len(words) > 1 else named


def _line(words: list[str]) -> list[tuple[str, float]]:
    entries: list[tuple[str, float]] = []
    weighted = False
    only_ids = all(word.isdecimal() for word in words) and not (len(words) == 2 and words[1] == "1")
    for word in words:
        is_number = bool(_NUMBER.fullmatch(word))
        if entries and not only_ids and (is_number or word.casefold() in SIGNS):
            if weighted:
                message = f"'{entries[-1][0]}' is followed by several numbers. Keep only the genes and their weights."
                raise UserError(message, field="options.genes")
            entries[-1], weighted = (entries[-1][0], float(word) if is_number else SIGNS[word.casefold()]), True
        elif is_number and not word.isdecimal():
            raise UserError(f"The weight {word} follows no gene. Put each gene first.", field="options.genes")
        else:
            entries.append((word, 1.0))
            weighted = False
    if not np.isfinite([weight for _, weight in entries]).all():
        raise UserError("A weight is too large.", field="options.genes")
    return entries
