"""Simulated expression on real gene symbols: planted programmes, correlated modules, noise and platforms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from knowledge.gene_sets import COLLECTIONS, load_gene_sets
from knowledge.genes import gene_table

GENES_PER_MODULE = 50


@dataclass(frozen=True)
class Transcriptome:
    """Each gene follows one factor. The first factors are the planted programmes, and the rest are background."""

    genes: pd.Index
    factor: np.ndarray
    loading: np.ndarray  # a gene's correlation with its factor
    mean: np.ndarray
    spread: np.ndarray

    def draw_activity(self, samples: int, rng: Generator) -> np.ndarray:
        return rng.standard_normal((samples, self.factor.max() + 1))

    def express(self, activity: np.ndarray, rng: Generator) -> np.ndarray:
        """Log2 expression, samples × genes, built row by row so that a large matrix is held once."""
        values = rng.standard_normal((len(activity), len(self.genes)))
        values *= np.sqrt(1 - self.loading**2) * self.spread
        for row, factors in zip(values, activity, strict=True):
            row += self.mean + self.spread * self.loading * factors[self.factor]
        return values


def plant(programmes: Sequence[Sequence[str]], genes: int) -> Transcriptome:
    """`genes` genes, among them those of each programme's gene sets.

    It takes no seed, so that samples drawn with different seeds share one biology.
    """
    rng = np.random.default_rng(0)
    sets = {name: members for collection in COLLECTIONS for name, members in load_gene_sets(collection).items()}
    planted = {gene: index for index, names in enumerate(programmes) for name in names for gene in sets[name]}
    table = gene_table()
    if not 2 * len(planted) <= genes <= len(table):
        raise ValueError(f"Simulate between {2 * len(planted)} and {len(table)} genes, not {genes}.")
    others = table[~table["symbol"].isin(planted)].sample(frac=1, random_state=rng)
    background = others.sort_values("protein_coding", ascending=False, kind="stable")["symbol"][: genes - len(planted)]

    symbols = pd.Index(sorted([*planted, *background]))
    is_planted = symbols.isin(planted)
    factor = len(programmes) + rng.integers(len(background) // GENES_PER_MODULE + 1, size=genes)
    factor[is_planted] = [planted[gene] for gene in symbols[is_planted]]
    loading = np.where(is_planted, rng.uniform(0.35, 0.8, genes), rng.uniform(-0.7, 0.8, genes))
    mean = np.clip(rng.normal(7 + 1.5 * is_planted, 1.5), 3.5, None)
    return Transcriptome(symbols, factor, loading, mean, spread=rng.lognormal(0.2 * is_planted - 0.1, 0.25))


def shift_platform(values: np.ndarray, rng: Generator) -> None:
    """Give every gene another platform's gain and offset, in place."""
    centre = values.mean()
    values -= centre
    values *= rng.uniform(0.7, 1.1) * rng.lognormal(0, 0.15, values.shape[1])
    values += centre + rng.uniform(0.5, 2.0) + rng.normal(0, 0.8, values.shape[1])
