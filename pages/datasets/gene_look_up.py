"""The field that finds a gene by any of its names, on a dataset's page and on an import's preview."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import Input, Output, State

from components.layout import attributes
from components.sections.dataset import GENES_TAB
from knowledge.genes import gene_table
from pages.datasets.folders import folder_at, is_preview
from pages.server.guard import Visit, callback, navigate
from storage.datasets import read_dataset

MAX_SUGGESTIONS = 20


def gene_look_up() -> dmc.Select:
    return dmc.Select(
        id="gene-look-up",
        placeholder="Look up a gene",
        data=[],
        searchable=True,
        filter={"function": "everyOption"},
        nothingFoundMessage="Type a gene's symbol",
        **attributes(aria_label="Look up a gene"),
    )


@cache
def _symbols_by_other_name() -> dict[str, list[str]]:
    symbols: dict[str, list[str]] = {}
    for symbol, previous, aliases in gene_table()[["symbol", "previous", "aliases"]].itertuples(index=False):
        for name in (*previous, *aliases):
            symbols.setdefault(name.upper(), []).append(symbol)
    return symbols


@callback(Output("gene-look-up", "data"), Input("gene-look-up", "searchValue"), State("url", "href"))
def suggest_genes(visit: Visit, typed: str | None, href: str) -> list[Any]:
    genes = read_dataset(folder_at(visit, href), "").expression.columns
    if not (typed := str(typed or "").strip().upper()):
        return []
    starting = sorted(genes[genes.str.upper().str.startswith(typed)], key=lambda gene: (len(gene), gene))
    found = {gene: gene for gene in starting[:MAX_SUGGESTIONS]}
    for symbol in _symbols_by_other_name().get(typed, ()):
        if symbol in genes:
            found.setdefault(symbol, f"{symbol} (also {typed})")
    return [{"value": gene, "label": words} for gene, words in found.items()]


@callback(Output("gene-look-up", "value"), Input("gene-look-up", "value"), State("url", "href"))
def show_gene(visit: Visit, gene: str | None, href: str) -> None:
    """Empties the field, so that the same gene can be picked again."""
    if gene:
        page = f"/{'imports' if is_preview(href) else 'datasets'}/{folder_at(visit, href).name}"
        navigate(f"{page}?" + urlencode({"tab": GENES_TAB, "gene": gene}))
