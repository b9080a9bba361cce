"""The samples whose outcomes a model saw: how it knows them again, and the scores that it then gives them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from analysis.data.fingerprints import MIN_PROBES, fingerprints, recognise
from analysis.model.rescaled import MIN_PROBES_TO_MATCH, match_rescaled
from analysis.stats.likeness import directions, whitening
from analysis.stats.matrices import BLOCK_VALUES, take, z_scores
from analysis.stats.strata import stratum_rows

NAME_CHECKS = 256  # so few values that a model file gives no name away
CHANCE_OF_MISTAKE = 1e-3


@dataclass(frozen=True)
class Seen:
    """One row for each sample whose outcome a model saw. It holds no name."""

    fingerprints: pd.DataFrame
    held_out: np.ndarray  # each one's score from a fit without it; NaN if there is none
    source: np.ndarray  # a number for each dataset or study, since each has a scale of its own
    name_check: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[tuple[pd.DataFrame, np.ndarray | None]], probes: pd.Index) -> Self:
        """Remember the `probes` of each source: a pair of its expression and its held-out scores, if any."""
        matrices = [matrix for matrix, _ in sources]
        held_out = [np.full(len(matrix), np.nan) if scores is None else scores for matrix, scores in sources]
        return cls(
            fingerprints(matrices, probes),
            np.concatenate(held_out).astype(float),
            np.repeat(np.arange(len(matrices)), [len(matrix) for matrix in matrices]).astype(np.uint16),
            np.concatenate([_name_checks(matrix.index) for matrix in matrices]),
        )

    def rows(self, expression: pd.DataFrame, batches: Sequence[pd.Index], samples: pd.Index) -> np.ndarray:
        """Return the row here of each of the `samples`, or −1.

        `batches` are the parts of `expression` that each have one scale.
        """
        rows = recognise(self.fingerprints, expression, samples)
        if (rows >= 0).all():
            return rows
        rows = np.where(rows >= 0, rows, self._rescaled(expression, batches)[samples])
        return np.where(rows >= 0, rows, self._renormalised(expression, batches)[samples])

    def _rescaled(self, expression: pd.DataFrame, batches: Sequence[pd.Index]) -> pd.Series:
        """Recognise samples on another scale by their values alone, whatever they are called."""
        genes = self.fingerprints.columns.intersection(expression.columns, sort=False)
        rows = pd.Series(-1, index=expression.index)
        for batch in batches if len(genes) >= MIN_PROBES_TO_MATCH else ():
            found = take(expression, batch, genes).to_numpy()
            for source in np.flatnonzero(np.bincount(self.source) > 1):
                own = np.flatnonzero(self.source == source)
                matched = match_rescaled(found, self.fingerprints[genes].to_numpy()[own])
                rows[batch[matched >= 0]] = own[matched[matched >= 0]]
        return rows

    def _renormalised(self, expression: pd.DataFrame, batches: Sequence[pd.Index]) -> pd.Series:
        """Recognise samples too noisy for `_rescaled`: the most similar seen sample must also bear their name.

        Similarity alone would confuse related cell lines, and names alone the "S1" of unrelated cohorts. In unrelated
        cohorts a namesake is as often the second most similar sample as the first, so a sign test rules out
        coincidence.
        """
        from scipy.special import bdtr

        samples = pd.Index(np.concatenate(batches))
        rows = pd.Series(-1, index=samples)
        genes = self.fingerprints.columns.intersection(expression.columns, sort=False)
        if len(genes) < MIN_PROBES or len(samples) < 2:
            return rows
        found = np.vstack([z_scores(take(expression, batch, genes).to_numpy()) for batch in batches])
        checks, runners_up = _name_checks(samples), 0
        for source in np.flatnonzero(np.bincount(self.source) > 1):
            own = np.flatnonzero(self.source == source)
            paired, nearest = _mutual_nearest(found, z_scores(self.fingerprints[genes].to_numpy()[own]))
            first, second = (checks[paired, None] == self.name_check[own[nearest]]).T
            rows.iloc[paired[first]] = own[nearest[first, 0]]
            runners_up += int(second.sum())
        convincing = bdtr(runners_up, runners_up + int((rows >= 0).sum()), 0.5) < CHANCE_OF_MISTAKE
        return rows if convincing else pd.Series(-1, index=samples)


def level_strata(scores: np.ndarray, folds: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Move each stratum's folds to one level. A cohort that holds these samples compares them across folds."""
    levelled = np.empty(len(scores))
    for rows in stratum_rows(strata, len(scores)):
        levelled[rows] = level_folds(scores[rows], folds[rows])
    return levelled


def level_folds(scores: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return cross-validated `scores` with each of the `folds` moved to one median, so that they can be pooled.

    Without this a fold's scores carry the other folds' mean outcome, which runs against its own.
    """
    by_fold = pd.Series(scores, dtype=float).groupby(folds).transform("median")
    return (scores - by_fold + by_fold.median()).to_numpy() if by_fold.notna().any() else scores


def _name_checks(names: pd.Index) -> np.ndarray:
    """Case and punctuation are ignored, since R turns "NCI-H23" into "NCI.H23"."""
    plain = ("".join(filter(str.isalnum, str(name).casefold())) for name in names)
    return np.array([zlib.crc32(name.encode()) % NAME_CHECKS for name in plain], dtype=np.uint8)


def _mutual_nearest(found: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The found rows that are their nearest known row's nearest, and the two nearest known rows of each.

    What many genes share, such as tissue, is weighted down.
    """
    weights, _ = whitening(known)
    found, known = found @ weights, known @ weights
    nearest = _two_nearest(found, known)
    mutual = np.flatnonzero(_two_nearest(known, found)[nearest[:, 0], 0] == np.arange(len(found)))
    return mutual, nearest[mutual]


def _two_nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = directions(others)
    blocks = np.array_split(points, len(points) * len(others) // BLOCK_VALUES + 1)
    return np.concatenate([np.argpartition(-block @ others.T, 1)[:, :2].copy() for block in blocks])
