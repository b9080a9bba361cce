"""Correlations, singly and in bulk, and their p-values."""

import math

import numpy as np

from analysis.stats.strata import Strata, centre_within, rank_within


def pearson(x: np.ndarray, y: np.ndarray, strata: Strata = None) -> float:
    """Return Pearson's r of two vectors without gaps, each centred within `strata`; NaN if either is constant."""
    if strata is not None:
        x, y = centre_within(x, strata), centre_within(y, strata)
    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return math.nan
    return float(np.corrcoef(x, y)[0, 1])


def spearman(x: np.ndarray, y: np.ndarray, strata: Strata = None) -> float:
    """Return Spearman's ρ of two vectors without gaps, each ranked within `strata`; NaN if either is constant."""
    return pearson(rank_within(x, strata), rank_within(y, strata))


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Rows centred and of length one, so that their products are correlations. A constant row becomes zeros."""
    centred = values - values[..., :1]
    centred = centred - centred.mean(axis=-1, keepdims=True)
    length = np.sqrt(np.einsum("...i,...i->...", centred, centred))[..., None]
    return centred / np.where(length > 0, length, 1)


def correlate_rows(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r along the last axis, for arrays without gaps; 0 if either side is constant."""
    return (unit_rows(first) * unit_rows(second)).sum(axis=-1)


def correlate_known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r of each pair of rows, where both have a value; NaN if either is constant there."""
    first, second = np.broadcast_arrays(first, second)
    known = ~(np.isnan(first) | np.isnan(second))
    count = np.maximum(known.sum(axis=1, keepdims=True), 1)
    x, y = (np.where(known, rows - rows.sum(axis=1, keepdims=True, where=known) / count, 0) for rows in (first, second))
    spread = np.sqrt(np.einsum("ij,ij->i", x, x) * np.einsum("ij,ij->i", y, y))
    return np.einsum("ij,ij->i", x, y) / np.where(spread > 1e-12, spread, np.nan)


def fisher_z(r: np.ndarray | float) -> np.ndarray:
    """Return Fisher's transform of each correlation. It stays finite at ±1."""
    return np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15))


def log_p(r: np.ndarray, samples: np.ndarray | int) -> np.ndarray:
    """ln of the two-sided p of a correlation, also where p itself is too small for a float."""
    from scipy.special import betainc, betaln

    unexplained, half = np.clip(1 - np.asarray(r, dtype=float) ** 2, 1e-15, 1), samples / 2 - 1
    p = betainc(half, 0.5, unexplained)
    with np.errstate(divide="ignore"):
        far_tail = half * np.log(unexplained) - 0.5 * np.log1p(-unexplained) - np.log(half) - betaln(half, 0.5)
        return np.where(p > 1e-300, np.log(p), far_tail)


def least_correlation(largest_log_p: float, samples: int) -> float:
    """The |r| at which `log_p` reaches a threshold."""
    from scipy.special import betaincinv

    return float(np.sqrt(1 - betaincinv(samples / 2 - 1, 0.5, np.exp(largest_log_p))))
