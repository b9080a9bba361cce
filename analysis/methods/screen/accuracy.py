"""Held-out correlations of many drugs at once. Arrays are lines × drugs, and a gap is a response that is not known."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.stats.correlation import fisher_z
from analysis.stats.effect import Z95
from analysis.stats.intervals import CROSS_VALIDATED, fold_strata
from analysis.stats.matrices import moments

MAX_Q = 0.05
# General sensitivity is only estimated, so a drug that follows it alone keeps a trace of specific accuracy.
TRACE_R = 0.1
ROUNDING = 1e-12  # a sum of squares that shrinks to this share of itself was nothing but rounding


def standardise(responses: np.ndarray) -> np.ndarray:
    """Return each drug's responses in SDs from its mean. Gaps stay."""
    spread = moments(responses)
    return (responses - spread.mean) / np.sqrt(np.where(spread.variance > 0, spread.variance, 1))


def mean_of_others(standard: np.ndarray) -> np.ndarray:
    """Return general sensitivity as each drug sees it: a line's mean over the other drugs, or 0 if it has none."""
    known = ~np.isnan(standard)
    values = np.where(known, standard, 0.0)
    return (values.sum(axis=1, keepdims=True) - values) / np.maximum(known.sum(axis=1, keepdims=True) - known, 1)


def squares(values: np.ndarray) -> np.ndarray:
    """Return each column's sum of squares."""
    return np.einsum("ij,ij->j", values, values)


def remove(values: np.ndarray, covariate: np.ndarray) -> np.ndarray:
    """Return each column of `values` less its regression on the same column of `covariate`. Both are centred."""
    size = squares(covariate)
    left = values - covariate * (np.einsum("ij,ij->j", values, covariate) / np.where(size > 0, size, 1))
    return left * (squares(left) > ROUNDING * squares(values))


@dataclass(frozen=True)
class Correlations:
    """One r for each drug, NaN where there is none, with the standard error of its Fisher transform."""

    r: np.ndarray
    standard_error: np.ndarray

    @property
    def low(self) -> np.ndarray:
        return np.tanh(fisher_z(self.r) - Z95 * self.standard_error)

    @property
    def high(self) -> np.ndarray:
        return np.tanh(fisher_z(self.r) + Z95 * self.standard_error)

    def p_above(self, r: float) -> np.ndarray:
        """Return twice the chance of so high an estimate, if the true one were `r`. It is 1 where there is none."""
        from scipy.special import ndtr

        return np.nan_to_num(2 * ndtr((math.atanh(r) - fisher_z(self.r)) / self.standard_error), nan=1.0).clip(max=1)


def marker_p(specific: Correlations, within: Correlations) -> np.ndarray:
    """Return the p of a marker of the drug's own, which must pass two tests.

    Removing general sensitivity also subtracts a share of the other drugs' markers, which would then seem to mark this
    drug the other way round. A marker must therefore go with the response itself too.
    """
    return np.maximum(specific.p_above(TRACE_R), within.p_above(0))


class Cells:
    """Groups of lines, within which each drug's known responses are compared."""

    def __init__(self, codes: np.ndarray, known: np.ndarray) -> None:
        """`codes` number the lines' groups from 0."""
        from scipy.sparse import csr_array

        self.codes, self.known = codes, known
        self._members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        self.counts = self._members @ known.astype(float)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Return the means, cells × drugs, over the lines with a known response. An empty cell's is 0."""
        return self._members @ np.where(self.known, values, 0.0) / np.maximum(self.counts, 1)

    def centre(self, values: np.ndarray) -> np.ndarray:
        """Return the differences from the cells' means. They are 0 in gaps, and in a cell of equal values."""
        means = self.means(values)
        centred = np.where(self.known, values - means[self.codes], 0.0)
        varies = self._members @ centred**2 > ROUNDING**2 * self.counts * means**2
        return centred * varies[self.codes]

    def z_scores(self, values: np.ndarray) -> np.ndarray:
        """Return the centred values in SDs of their own cell."""
        centred = self.centre(values)
        sd = np.sqrt(self.means(centred**2))
        return centred / np.where(sd > 0, sd, 1)[self.codes]

    def correlate(self, x: np.ndarray, y: np.ndarray, covariates: int = 0) -> Correlations:
        """Correlate centred `x` and `y`, with the degrees of freedom of `intervals.correlation_estimate`."""
        xx, yy = self._members @ x**2, self._members @ y**2
        variance = (xx * yy / np.maximum(self.counts - 1, 1)).sum(axis=0)
        product = np.where(variance > 0, xx.sum(axis=0) * yy.sum(axis=0), np.nan)
        freedom = (product / np.where(variance > 0, variance, 1) - 2 - covariates).round(10)
        freedom = np.where(freedom > 0, freedom, np.nan)
        r = np.where(freedom > 0, np.einsum("ij,ij->j", x, y) / np.sqrt(product), np.nan)
        return Correlations(r, CROSS_VALIDATED / np.sqrt(freedom))


class Judge:
    """Compares held-out scores with some drugs' responses: across strata, within them, and beyond general sensitivity.

    Scores of different folds are never compared, since each carries the other folds' mean.
    """

    def __init__(
        self, observed: np.ndarray, folds: np.ndarray, strata: np.ndarray, measured: np.ndarray, predicted: np.ndarray
    ) -> None:
        """`measured` and `predicted` are the lines' general sensitivity: the `mean_of_others` of each kind."""
        known = ~np.isnan(observed)
        self.folds, self.cells = Cells(fold_strata(folds, None), known), Cells(fold_strata(folds, strata), known)
        self._across, self._within = self.folds.centre(observed), self.cells.centre(observed)
        self._measured = self.cells.centre(measured)
        self._predicted = remove(self.cells.centre(predicted), self._measured)
        self._specific = self._beyond_general(self._within)

    def _beyond_general(self, centred: np.ndarray) -> np.ndarray:
        return remove(remove(centred, self._measured), self._predicted)

    def overall(self, scores: np.ndarray) -> Correlations:
        """Return the correlations across strata."""
        return self.folds.correlate(self.folds.z_scores(scores), self._across)

    def within(self, scores: np.ndarray) -> Correlations:
        """Return the correlations within strata, as `intervals.held_out_within` gives them for one drug."""
        return self.cells.correlate(self.cells.centre(self.folds.z_scores(scores)), self._within)

    def specific(self, scores: np.ndarray) -> Correlations:
        """Return the partial correlations within strata, given both kinds of general sensitivity."""
        return self.cells.correlate(self._beyond_general(self.cells.centre(scores)), self._specific, covariates=2)
