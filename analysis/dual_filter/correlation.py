"""Pearson correlations in bulk, and their p-values on the natural log scale that Covell filters on."""

import numpy as np


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Rows centred and of length one, so that their products are correlations. A constant row becomes zeros."""
    centred = values - values[..., :1]
    centred = centred - centred.mean(axis=-1, keepdims=True)
    length = np.sqrt(np.einsum("...i,...i->...", centred, centred))[..., None]
    return centred / np.where(length > 0, length, 1)


def log_p(r: np.ndarray, samples: int) -> np.ndarray:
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
