"""The options of ridge, most of which a screen shares."""

from typing import Literal

from analysis.fields import option
from analysis.model.options import GeneModelOptions, ModelOptions


class FitOptions(ModelOptions):
    """What the fit of one drug and that of a screen have in common."""

    fit: Literal["borrowing", "separate", "automatic"] = option(
        "borrowing",
        "Fit",
        labels={
            "borrowing": "Borrow strength across drugs; leave-one-out penalty",
            "separate": "Each drug alone; leave-one-out penalty",
            "automatic": "Each drug alone; Box-Cox response and automatic penalty, as in oncoPredict",
        },
    )
    """Borrowing lets drugs that act alike steady each other's models. A held-out line is hidden for every drug."""
    variable_share: float = option(1.0, "Share of genes kept", ge=0.05, le=1)
    """Keep this share of the genes, the most variable first. oncoPredict keeps 0.8."""
    folds: int = option(5, "Folds", ge=2, le=20)
    """For the held-out figures."""
    gene_sets: list[str] = option(["Hallmark", "Reactome"], "Gene sets", max_length=10, choices="gene_sets")
    """In which to look for the heaviest genes. They do not change the model."""
    enriched_genes: int = option(200, "Genes tested for enrichment", ge=10, le=2000)
    """The number of heaviest genes, at most a tenth of all."""


class RidgeOptions(GeneModelOptions, FitOptions):
    """The options of `ridge`."""

    all_drugs: bool = option(False, "Predict every drug of the panel", choices="spec only")
    """Run the method `screen` with these options. The same happens if no drug is chosen."""


ONCOPREDICT = {"fit": "automatic", "harmonisation": "joint-combat", "variable_share": 0.8}
