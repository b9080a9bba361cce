"""The options of the PLSR consensus, in the order of its steps."""

from typing import Any

from analysis.fields import option
from analysis.model.options import GeneModelOptions


class PlsrOptions(GeneModelOptions):
    """The options of `plsr`."""

    low_expression_share: float = option(0.4, "Share of low genes to drop", ge=0, le=0.9)
    """The genes with the lowest mean expression are dropped first. Skipped if the genes are centred."""
    variable_genes: int = option(3800, "Variable genes", ge=10, le=25_000)
    """How many of the most variable genes to keep."""
    min_variance: float = option(0.0, "Least variance", ge=0, le=100)
    """Also drop genes whose variance is below this. Li's value of 1 suits log2 microarray data only."""
    drop_middle: bool = option(False, "Train on the extremes only")
    """Leave the middle third of responses out of training, as Li does for sorafenib. Held-out figures still cover all
    lines."""
    permutations: int = option(1000, "Permutations", ge=50, le=20_000)
    """Shuffles of the response, against which each gene's correlation is tested."""
    max_p: float = option(0.01, "Gene p-value limit", gt=0, le=1)
    """Genes with a smaller permutation p-value are kept."""
    balanced_splits: int = option(150, "Balanced splits", ge=1, le=1000)
    """How many times to set lines aside, equally from each third of the response."""
    random_splits: int = option(1000, "Random splits of each", ge=10, le=10_000)
    """How many times the remaining lines are split at random. Each split gives one model."""
    balance_share: float = option(0.3, "Share for balance validation", ge=0.1, le=0.5)
    """The share of all training lines that a balanced split sets aside."""
    random_share: float = option(0.4, "Share for random validation", ge=0.1, le=0.6)
    """The share of the remaining lines that a random split sets aside."""
    components: int = option(2, "PLS components", ge=1, le=5)
    """Latent components of each partial least squares model."""
    top_sets: int = option(5, "Top sets", ge=1, le=10)
    """How many balanced splits, the best by Li's five criteria, give a model to the consensus."""
    overlap_quantile: float = option(0.9, "Overlap quantile", ge=0.5, le=1)
    """Of two top models that share more training lines than this quantile of chance, the worse is dropped."""
    first_genes: int = option(5, "Genes to start from", ge=1, le=1000)
    """The smallest model that forward selection tries."""
    smoothing: int = option(11, "Smoothing window", ge=1, le=201)
    """The forward-selection curves are averaged over this many neighbouring model sizes."""
    plateau_tolerance: float = option(0.01, "Plateau tolerance", ge=0, le=0.2)
    """The core model is the smallest whose smoothed r and AUC are both this close to their best."""
    pathway_filter: bool = option(True, "Filter by pathways")
    """Keep only the core genes that lie in enriched pathways. If off, the core model is final."""
    gene_sets: list[str] = option(
        ["Reactome", "WikiPathways"], "Pathway collections", min_length=1, max_length=20, choices="gene_sets"
    )
    """The gene sets in which enrichment of the core genes is tested."""
    pathway_p: float = option(0.01, "Pathway p-value limit", gt=0, le=1)
    """A pathway with a smaller hypergeometric p-value counts as enriched."""
    fewest_pathway_genes: int = option(5, "Fewest pathway genes", ge=1, le=1000)
    """If the pathway filter leaves fewer genes than this, the core model is final."""
    folds: int = option(5, "Held-out folds", ge=2, le=20)
    """The whole procedure is repeated without each fold, which then gives the headline figure."""


PRESETS: dict[str, dict[str, Any]] = {
    "Quick look": {"balanced_splits": 20, "random_splits": 100, "permutations": 200},
    "Li 2015, for log2 arrays": {
        "variable_genes": 25_000,
        "min_variance": 1.0,
        "harmonisation": "quantile",
        "cutoff": "training",
    },
}
