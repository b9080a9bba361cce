"""Telling read counts, which depend on a sample's depth, from values that were corrected for it already."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from analysis.wording import words

Stated = Literal["counts", "corrected", "array", ""]

_COUNTS = re.compile(r"counts?\b(?! per)|\b(num ?)?reads\b(?! per)")
_NORMALISED = re.compile(r"\b(log)?norm(ali[sz]ed|ed)? ?(\b|counts)|\b(vst|rlog|voom|tmm|uq|logcounts)\b")
_PER_MILLION = re.compile(r"(tpm|[fr]pkm|cpm)\b|per million")
_MIN_SHARE_WHOLE = 0.25  # of small estimated counts: genes whose reads map nowhere else get whole numbers
_MIN_DEPTH_RATIO = 1.5
_MIN_GENES = 20
_MIN_MEAN_COUNT = 100  # a million transcripts spread over a genome's genes stay well below this
_MIN_READS = 5e6
_MIN_SHARE_ZERO = 0.1
_PROBED_GENES = 1000


class Logarithm(NamedTuple):
    """Values that are log(count + offset)."""

    base: float = 2
    offset: float = 1

    def undo(self, values: np.ndarray) -> None:
        """Turn the logarithms back into counts, in place."""
        np.power(self.base, values, out=values)
        values -= self.offset
        np.maximum(values, 0, out=values)


def stated_by(names: Iterable[str]) -> Stated:
    """What the first of these names that tells (a column's, a sheet's, a file's) says about the values."""
    for name in map(words, names):
        counts, per_million = _COUNTS.search(name), _PER_MILLION.search(name)
        if _NORMALISED.search(name) and not per_million:
            return ""  # perhaps not for depth, which the values must then show
        if per_million and not counts:
            return "corrected"
        if counts and not per_million:
            return "counts"
    return ""


def are_counts(values: np.ndarray, probed: np.ndarray, stated: Stated) -> bool:
    """Return whether linear `values` (genes × samples) are read counts. `probed` holds some finite ones."""
    if probed.min() < 0 or stated == "corrected":
        return False
    if stated == "counts" or np.allclose(probed, np.round(probed), rtol=0):
        return True
    if stated == "array":
        return False
    small = probed[(probed > 0) & (probed < 100)]
    if len(small) >= 50 and (small % 1 == 0).mean() > _MIN_SHARE_WHOLE and _decimals(small) >= 2:
        return True
    return _shows_depth(_some_genes(values))


def logged_counts(values: np.ndarray, probed: np.ndarray, stated: Stated) -> Logarithm | None:
    """For genes × samples on a log scale: the logarithm that was taken, if it was taken of counts."""
    if probed.min() < -1 or stated in ("array", "corrected"):
        return None
    for logarithm in map(Logarithm._make, product((2, np.e, 10), (1, 0.5))):
        if _undoes_to_whole_numbers(probed, logarithm):
            return logarithm
    # Estimated counts may show no whole numbers. Merged arrays and TPMs differ in level too, so more is asked for.
    if probed.min() >= 0 and probed.max() < 64:
        linear = _some_genes(values)
        Logarithm().undo(linear)
        reads = np.median(np.nansum(linear, axis=0)) * len(values) / len(linear)
        is_library = reads > _MIN_READS and (probed == 0).mean() > _MIN_SHARE_ZERO
        if (stated == "counts" or is_library) and _shows_depth(linear):
            return Logarithm()
    return None


def _decimals(values: np.ndarray) -> int:
    """How many were written; single precision holds no more than five of a logarithm."""
    return next((places for places in range(5) if np.allclose(values, values.round(places), rtol=2e-7, atol=0)), 5)


def _undoes_to_whole_numbers(probed: np.ndarray, logarithm: Logarithm) -> bool:
    """Judged on the values that are small enough for their rounding to leave the count certain."""
    logs = probed[(probed % 1 != 0) & (probed < 20)]
    linear = logarithm.base**logs
    slack = 0.6 * 10.0 ** -_decimals(logs) * np.log(logarithm.base) * linear
    counts = linear - logarithm.offset
    telling = (slack < 0.1) & (counts > 0.5)
    whole = telling & (np.abs(counts - counts.round()) <= slack)
    if not whole.any():
        return False
    chance = 2 * slack[telling].mean()
    distinct = np.unique(logs[whole], return_index=True)[1]
    beyond_chance = len(distinct) >= 5 and np.log10(2 * slack[whole][distinct]).sum() < -8
    return bool(beyond_chance and whole.sum() / telling.sum() > 2 * chance + _MIN_SHARE_WHOLE)


def _some_genes(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _PROBED_GENES].copy()


def _shows_depth(linear: np.ndarray) -> bool:
    """The values are as large as counts, and a sample's genes are higher or lower together (its size factor)."""
    expressed = linear[(linear > 0).all(axis=1)]
    if len(expressed) < _MIN_GENES or np.median(np.nansum(linear, axis=0)) / len(linear) < _MIN_MEAN_COUNT:
        return False
    logs = np.log(expressed)
    low, high = np.quantile(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0), [0.05, 0.95])
    return bool(high - low > np.log(_MIN_DEPTH_RATIO))
