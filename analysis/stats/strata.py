"""Samples compared only within their stratum, such as a study or a tissue."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.stats.matrices import mid_ranks

Strata: TypeAlias = np.ndarray | pd.Series | None  # one label for each sample; None stands for a single stratum


def stratum_codes(strata: Strata, count: int) -> np.ndarray:
    """Number the strata of `count` samples from 0, in order of appearance. Missing labels form one stratum."""
    return np.zeros(count, dtype=int) if strata is None else pd.factorize(np.asarray(strata), use_na_sentinel=False)[0]


def stratum_rows(strata: Strata, count: int) -> list[np.ndarray]:
    """Return the positions of each stratum's samples, in the order of `stratum_codes`."""
    codes = stratum_codes(strata, count)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]) if count else []


def shuffle_within(values: np.ndarray, strata: Strata, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` × samples: shuffles of the vector `values`, in which each value stays in its stratum."""
    shuffled = np.tile(values, (count, 1))
    for rows in stratum_rows(strata, len(values)):
        shuffled[:, rows] = rng.permuted(shuffled[:, rows], axis=1)
    return shuffled


def centre_within(values: np.ndarray, strata: Strata) -> np.ndarray:
    """Subtract each stratum's mean along the last axis, which has no gaps. A constant stratum becomes exactly 0."""
    values = np.asarray(values, dtype=float)
    centred = np.empty(values.shape)
    for rows in stratum_rows(strata, values.shape[-1]):
        shifted = values[..., rows] - values[..., rows[:1]]
        centred[..., rows] = shifted - shifted.mean(axis=-1, keepdims=True)
    return centred


def rank_within(values: np.ndarray, strata: Strata) -> np.ndarray:
    """Rank the last axis within each stratum, on a scale from −½ to ½ whatever the stratum's size."""
    values = np.asarray(values, dtype=float)
    ranks = np.empty(values.shape)
    for rows in stratum_rows(strata, values.shape[-1]):
        ranks[..., rows] = mid_ranks(values[..., rows]) / (len(rows) + 1) - 0.5
    return ranks
