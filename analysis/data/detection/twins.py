"""Samples whose expression is so alike that they must be one line or patient.

A distance here is the mean squared difference over standardised genes. Replicates lie much nearer to each other than
to any other sample, and much nearer than different samples usually get. Lines of a rare tissue, and failed arrays,
may do the first but not the second.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.matrices import thin

GENES_READ = 2000
MAX_GENES = 600  # the most variable of those read
MIN_GENES = 40  # with fewer, samples are alike by chance
MIN_SAMPLES = 4  # fewer show no typical distance, and no gene's mean in a study
NEIGHBOURS = 12  # and so the most profiles of one unit that can be found
BLOCK = 1000
# How far a replicate may lie, as a share of the distance to other units, by the share of samples that then have one.
# The wider limits hold only where replicates are common, which is also where missing them does harm.
MAX_SHARES = {0.0: 0.15, 0.25: 0.3, 0.8: 0.5}
MAX_SHARE_IF_HINTED = 0.85  # where names or responses already say which samples go together


@dataclass(frozen=True)
class Likeness:
    """Each sample's nearest others, nearest first."""

    nearest: np.ndarray
    distances: np.ndarray


def measure_likeness(expression: pd.DataFrame, studies: pd.Series) -> Likeness | None:
    """Return each sample's nearest others, or None if there are too few samples or genes to judge by.

    `expression` is samples × genes. Each of the `studies` is standardised separately.
    """
    if len(expression) < MIN_SAMPLES or (profiles := _profiles(expression, studies)).shape[1] < MIN_GENES:
        return None
    count = min(NEIGHBOURS, len(profiles) - 1)
    lengths = (profiles**2).sum(axis=1)
    nearest, distances = [], []
    for start in range(0, len(profiles), BLOCK):
        block = slice(start, start + BLOCK)
        apart = lengths[block, None] + lengths - 2 * profiles[block] @ profiles.T
        np.fill_diagonal(apart[:, start:], np.inf)
        near = np.argpartition(apart, count - 1, axis=1)[:, :count]
        near = np.take_along_axis(near, np.take_along_axis(apart, near, 1).argsort(axis=1), 1)
        nearest.append(near)
        distances.append(np.take_along_axis(apart, near, 1).clip(0))
    return Likeness(np.vstack(nearest), np.vstack(distances))


def _profiles(expression: pd.DataFrame, studies: pd.Series) -> np.ndarray:
    values = expression.to_numpy()[:, thin(expression.shape[1], GENES_READ)].astype(np.float32)
    known = np.isfinite(values)
    values[~known] = 0
    labels = studies.where(studies.map(studies.value_counts()) >= MIN_SAMPLES, "").to_numpy()
    variability = np.zeros(values.shape[1])
    for label in pd.unique(labels):
        rows = labels == label
        counts = known[rows].sum(axis=0).clip(1)
        centred = np.where(known[rows], values[rows] - values[rows].sum(axis=0) / counts, 0)
        spread = np.sqrt((centred**2).sum(axis=0) / counts)
        typical = np.median(spread[spread > 1e-5]) if (spread > 1e-5).any() else 1.0
        # Genes that tell tissues apart must not outweigh the rest, nor may the noise of silent genes be blown up.
        values[rows] = centred / np.maximum(spread, typical)
        variability += rows.sum() * np.minimum(spread / typical, 2)
    varying = np.flatnonzero(variability > 1e-3)
    chosen = varying[np.argsort(-variability[varying])][: max(2 * MIN_GENES, len(varying) // 2)]
    profiles = values[:, chosen[thin(len(chosen), MAX_GENES)]]
    if profiles.size:
        profiles -= profiles.mean(axis=1, keepdims=True)
    return profiles / np.float32(np.sqrt(max(profiles.shape[1], 1)))


def twin_numbers(likeness: Likeness) -> np.ndarray:
    """A number for each sample, which near-identical samples share."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    shares, count = _shares(likeness), len(likeness.distances)
    limit = max(most for common, most in MAX_SHARES.items() if (shares[:, 0] < most).mean() >= common)
    rows, places = np.nonzero(shares < limit)
    links = coo_array((np.ones(len(rows)), (rows, likeness.nearest[rows, places])), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _shares(likeness: Likeness) -> np.ndarray:
    """Each neighbour's distance as a share of that to other units, which begin after a sample's widest gap."""
    distances = likeness.distances
    gaps = np.diff(np.log(distances + 0.05), axis=1)
    outside = distances[np.arange(len(distances)), gaps.argmax(axis=1) + 1]
    outside = np.minimum(outside, np.median(outside)).clip(1e-6)
    return distances / np.minimum(outside[:, None], outside[likeness.nearest])


def bears_out(likeness: Likeness, groups: pd.Series) -> bool:
    """Whether most samples that share a value of `groups` are clearly nearer to each other than to the rest."""
    codes = pd.factorize(groups)[0]
    members = np.flatnonzero((codes >= 0) & pd.Series(codes).duplicated(keep=False).to_numpy())
    if not len(members):
        return False
    is_sibling, distances = codes[likeness.nearest[members]] == codes[members, None], likeness.distances[members]
    inside, outside = (np.where(mask, distances, np.inf).min(axis=1) for mask in (is_sibling, ~is_sibling))
    return bool(np.mean(inside < MAX_SHARE_IF_HINTED * outside) >= 0.7)
