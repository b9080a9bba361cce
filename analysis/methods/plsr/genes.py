"""Steps 1 to 3: keep the expressed and variable genes, then those that correlate with the response."""

import numpy as np
import pandas as pd

from analysis.methods.plsr.options import PlsrOptions
from analysis.stats.correlation import fisher_z, unit_rows
from analysis.stats.enrichment import benjamini_hochberg
from analysis.stats.matrices import moments

# Genes count as centred when their means differ by less than this share of a typical gene's standard deviation.
CENTRED_BELOW = 0.5
PERMUTATIONS_AT_ONCE = 250


def reduce_genes(expression: np.ndarray, options: PlsrOptions) -> tuple[int, np.ndarray]:
    """Drop the low and the flat genes of `expression`, lines × genes.

    Returns the number of genes that count as expressed, and the columns of the most variable among them.
    """
    spread = moments(expression)
    expressed = np.arange(expression.shape[1])
    if spread.mean.std() >= CENTRED_BELOW * np.sqrt(np.median(spread.variance)):
        expressed = np.argsort(spread.mean, kind="stable")[int(options.low_expression_share * len(expressed)) :]
    variance = spread.variance[expressed]
    top = np.argsort(-variance, kind="stable")[: options.variable_genes]
    top = top[(variance[top] > 0) & (variance[top] >= options.min_variance)]
    return len(expressed), np.sort(expressed[top])


def trained_lines(response: np.ndarray, options: PlsrOptions) -> np.ndarray:
    """Return whether each line is trained on: all are or, with `drop_middle`, the outer thirds and their ties."""
    if not options.drop_middle:
        return np.ones(len(response), dtype=bool)
    low, high = np.quantile(response, [1 / 3, 2 / 3])
    return (response <= low) | (response >= high)


def correlate_genes(
    expression: np.ndarray, response: np.ndarray, permutations: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Test each gene of `expression`, lines × genes, for correlation with `response`.

    Returns one row for each gene: Pearson `r`, and the two-sided `p` and `q` of its Fisher z against a normal
    distribution fitted to that gene's permutations.
    """
    from scipy.special import ndtr

    genes, target = unit_rows(expression.T).T, unit_rows(response)
    total, squares = np.zeros((2, genes.shape[1]))
    for start in range(0, permutations, PERMUTATIONS_AT_ONCE):
        shuffled = rng.permuted(np.tile(target, (min(PERMUTATIONS_AT_ONCE, permutations - start), 1)), axis=1)
        null = fisher_z(shuffled @ genes)
        total += null.sum(axis=0)
        squares += np.einsum("ij,ij->j", null, null)
    mean = total / permutations
    sd = np.sqrt(np.maximum(squares - permutations * mean**2, 0) / (permutations - 1))
    r = target @ genes
    distance = np.abs(fisher_z(r) - mean) / np.where(sd > 0, sd, np.inf)
    p = 2 * ndtr(-distance)
    return pd.DataFrame({"r": r, "p": p, "q": benjamini_hochberg(p)})
