"""The pathways in which a model's genes are enriched."""

from collections.abc import Iterator

import pandas as pd

from analysis.stats.enrichment import GENE_SEPARATOR
from components import theme
from components.cards import Card, Choice, Opens, View
from components.figures.enrichment import enrichment_figure
from components.sections.genes import gene_columns_in_words, opens_gene, signature_in_own_words
from components.tables import named

PATHWAY_BARS = 15
MAX_PATHWAY_CHOICES = 200


def enriched_pathways(view: View) -> Iterator[Card]:
    """Yield the most enriched pathways, the genes of the chosen one, and the table of all."""
    table = view.tables.get("enrichment")
    if table is None or table.empty:
        guide = "No gene set shares enough genes with this model. Choose other gene sets in the options."
        yield Card("No pathway to show", guide, wide=True)
        return
    table = table.sort_values("p", kind="stable")
    unsure = "significant" in table and not table["significant"].any()
    top = table.head(PATHWAY_BARS)
    yield Card(
        "Most enriched pathways",
        "Against the genes that could have been chosen; q is the false discovery rate. Click a bar for its genes.",
        figure=enrichment_figure(top),
        data=top,
        opens=Opens("pathway"),
        badge="Not significant" if unsure else None,
        wide=True,
    )
    yield _pathway_genes(view, table)
    names = {
        "pathway": "Pathway",
        "size": "Genes in it",
        "overlap": "Chosen",
        "expected": "By chance",
        "p": "p",
        "q": "q",
    }
    yield Card(
        "All pathways",
        "How many of each pathway's genes were chosen, and how many chance would give. Click a pathway for its genes.",
        table=named(table, names),
        data=table,
        opens=Opens("pathway", column="Pathway"),
        wide=True,
    )


def _pathway_genes(view: View, table: pd.DataFrame) -> Card:
    pathway = view.choice("pathway", table["pathway"].tolist())
    row = table[table["pathway"] == pathway].iloc[0]
    genes = pd.DataFrame({"gene": row["genes"].split(GENE_SEPARATOR)})
    if "signature" in view.tables:
        genes = genes.merge(signature_in_own_words(view), on="gene", how="left")
    offered = {name: name for name in [*table["pathway"].head(MAX_PATHWAY_CHOICES), pathway]}
    return Card(
        "Genes of one pathway",
        "The chosen genes in this pathway; those with a weight are in the final signature. Click a gene to open it.",
        table=gene_columns_in_words(genes),
        controls=[Choice("pathway", "Pathway", offered, pathway)],
        stats={
            "Chosen": f"{row['overlap']} of {row['size']}",
            "p": theme.p_value(row["p"]),
            "q": theme.p_value(row["q"]),
        },
        opens=opens_gene(view),
        wide=True,
    )
