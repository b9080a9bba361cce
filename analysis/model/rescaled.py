"""Which samples are known ones on another scale, by their probe genes alone."""

import numpy as np
import pandas as pd

from analysis.data.fingerprints import recognise
from analysis.stats.likeness import cosine_by_chance, nearest_direction, whitening
from analysis.stats.matrices import fill_gaps, moments, z_scores

MIN_PROBES_TO_MATCH = 16
MIN_PAIRS_TO_REFIT = 5
REFITS = 2
CHANCE_OF_MISTAKE = 1e-4  # that any two samples are so alike by chance
MIN_LIKENESS = 0.8  # related lines and tumours of one type are more alike than chance
MIN_LIKENESS_AMONG_MATCHES = 0.7  # once other samples of the batch are known to have come back


def match_rescaled(found: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return the row of `known` that each row of `found` repeats, or −1. Both are samples × the same genes.

    A change of each sample's level and spread is undone exactly. For other changes each gene is standardised, and
    what many genes share, such as tissue, is weighted down: only the same sample then still points the same way.
    """
    found, known = (fill_gaps(each, moments(each).mean) for each in (found, known))
    profiles, known_profiles = (pd.DataFrame(z_scores(each.T).T) for each in (found, known))
    exact = recognise(known_profiles, profiles, profiles.index)
    standard, target = z_scores(found), z_scores(known)
    weights, variances = whitening(target)
    kept = variances.clip(0) / (variances + 1)
    if not kept.any():
        return exact
    dimensions = max(kept.sum() ** 2 / (kept**2).sum(), 2)
    sure = max(cosine_by_chance(CHANCE_OF_MISTAKE, len(found) * len(known), dimensions), MIN_LIKENESS)

    nearest, likeness = nearest_direction(standard @ weights, target @ weights)
    rows = np.where((exact < 0) & _unrivalled(nearest, likeness) & (likeness > sure), nearest, exact)
    for _ in range(REFITS):
        paired = rows >= 0
        if paired.all() or len(set(rows[paired])) < MIN_PAIRS_TO_REFIT:
            break
        # A part of the known samples, or a mixture with new ones, has other gene means. The pairs give the true scale.
        theirs = target[rows[paired]]
        standard = z_scores(found, paired) * theirs.std(axis=0, ddof=1) + theirs.mean(axis=0)
        nearest, likeness = nearest_direction(standard @ weights, target @ weights)
        limit = max(MIN_LIKENESS_AMONG_MATCHES, 1 - 3 * (1 - np.median(likeness[paired])))
        rows = np.where(~paired & _unrivalled(nearest, likeness) & (likeness > min(limit, sure)), nearest, rows)
    return rows


def _unrivalled(nearest: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """False where another sample is far nearer to the same known one: that is its repeat, and this only a relative."""
    return 1 - likeness <= 1.5 * (1 - pd.Series(likeness).groupby(nearest).transform("max").to_numpy()) + 1e-6
