"""Figures with 95% intervals, and the verdicts that follow from them."""

import math

import numpy as np
import pandas as pd

from analysis.stats.correlation import fisher_z, pearson
from analysis.stats.effect import Z95, Effect, Verdict
from analysis.stats.matrices import mid_ranks
from analysis.stats.strata import Strata, centre_within, rank_within, stratum_codes, stratum_rows

# Cross-validated scores depend on each other's outcomes, which about doubles a statistic's variance.
CROSS_VALIDATED = math.sqrt(2)
SPEARMAN_ERROR = math.sqrt(1.06)  # Fieller, Hartley and Pearson 1957


def verdict_of(low: float, high: float, chance: float = 0.0) -> Verdict:
    """Return the verdict of an interval, for a figure that lies above `chance` when the model is right."""
    return "supported" if low > chance else "opposite" if high < chance else "inconclusive"


def two_sided_p(z: float) -> float:
    """Return the chance that a standard normal value lies further from 0 than `z`."""
    return math.erfc(abs(z) / math.sqrt(2))


def fisher_estimate(metric: str, r: float, freedom: float, widen: float = 1.0, *, n: int | None = None) -> Effect:
    """Return the correlation `r` with the interval of Fisher's z, whose standard error is `widen` / √`freedom`.

    For a plain correlation `freedom` is the number of samples less 3. Where it is not, give that number as `n`.
    """
    if math.isnan(r) or freedom <= 0:
        return Effect(metric=metric)
    centre, error = float(fisher_z(r)), widen / math.sqrt(freedom)
    low, high = math.tanh(centre - Z95 * error), math.tanh(centre + Z95 * error)
    p, n, verdict = two_sided_p(centre / error), n or round(freedom) + 3, verdict_of(low, high)
    return Effect(metric=metric, value=r, low=low, high=high, verdict=verdict, standard_error=error, p=p, n=n)


def correlation_estimate(
    x: np.ndarray, y: np.ndarray, strata: Strata = None, *, ranked: bool = False, widen: float = 1.0
) -> Effect:
    """Return Pearson's r within strata, or Spearman's ρ if `ranked`, of two vectors without gaps.

    The degrees of freedom follow from the variance of r under shuffles within strata. They are n − 3 for one stratum,
    and fewer where a small stratum holds most of the spread.
    """
    metric, transform = ("Spearman ρ", rank_within) if ranked else ("Pearson r", centre_within)
    x, y = transform(x, strata), transform(y, strata)
    groups = (rows for rows in stratum_rows(strata, len(x)) if len(rows) > 1)
    variance = sum((x[rows] @ x[rows]) * (y[rows] @ y[rows]) / (len(rows) - 1) for rows in groups)
    if not variance > 0:
        return Effect(metric=metric)
    freedom = round(float((x @ x) * (y @ y) / variance) - 2, 10)
    return fisher_estimate(metric, pearson(x, y), freedom, widen * (SPEARMAN_ERROR if ranked else 1), n=len(x))


def standardise_within_folds(scores: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return z-scores within each fold. A missing score, or one of a fold whose scores are all equal, becomes 0."""
    scores = np.asarray(scores, dtype=float)
    standard = np.zeros(len(scores))
    for rows in (np.flatnonzero((folds == fold) & ~np.isnan(scores)) for fold in pd.unique(folds)):
        if len(rows) and np.ptp(scores[rows]) > 0:
            standard[rows] = (scores[rows] - scores[rows].mean()) / scores[rows].std()
    return standard


def held_out_correlation(
    scores: np.ndarray, observed: np.ndarray, folds: np.ndarray, tissue: np.ndarray | None = None
) -> Effect:
    """Pearson r of cross-validated scores; with `tissue`, only of the differences within each tissue.

    Scores are standardised and outcomes centred within each fold. Otherwise a fold's scores carry the other folds'
    mean, which runs against its own. A fold without a model (NaN) counts as predicting nothing.
    """
    metric = "Pearson r" if tissue is None else "Pearson r within tissues"
    cell = fold_strata(folds, tissue)
    r = pearson(standardise_within_folds(scores, folds), observed, cell)
    return fisher_estimate(metric, r, len(scores) - (cell.max() + 1) - 2, CROSS_VALIDATED, n=len(scores))


def held_out_within(
    scores: np.ndarray, observed: np.ndarray, folds: np.ndarray, strata: np.ndarray, name: str = "strata"
) -> Effect:
    """The figure that decides: Pearson r of cross-validated scores within each fold and stratum, one value a unit.

    Its value is that of `held_out_correlation`. Its interval also allows for strata that differ in spread, as studies
    do. `name` is the strata's plural.
    """
    cells = fold_strata(folds, strata)
    effect = correlation_estimate(standardise_within_folds(scores, folds), observed, cells, widen=CROSS_VALIDATED)
    return effect.model_copy(update={"metric": f"Pearson r within {name}"})


def fold_strata(folds: np.ndarray, strata: Strata) -> np.ndarray:
    """Number each pair of a fold and a stratum. Cross-validated scores may be compared only within such a pair.

    Across folds, a score carries the mean outcome of its stratum in the other folds, which runs against its own fold's.
    """
    fold = stratum_codes(folds, len(folds))
    return pd.factorize(fold + (fold.max() + 1) * stratum_codes(strata, len(folds)))[0]


def wilson_interval(count: pd.Series, n: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the lower and upper limits of Wilson's 95% interval for each share `count` of `n`."""
    share, centre = count / n, (count + Z95**2 / 2) / (n + Z95**2)
    margin = Z95 * np.sqrt(count * (1 - share) + Z95**2 / 4) / (n + Z95**2)
    return (centre - margin).clip(0, share), (centre + margin).clip(share, 1)


def auc(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The chance that a positive sample scores above a negative one, along the last axis. Ties count half."""
    count = positive.sum()
    return (mid_ranks(scores)[..., positive].sum(axis=-1) - count * (count + 1) / 2) / (count * (len(positive) - count))


def auc_estimate(
    scores: np.ndarray, positive: np.ndarray, strata: Strata = None, *, cross_validated: bool = False
) -> Effect:
    """AUC over the pairs within a stratum (a study or a fold). Strata of one class have none, and drop out.

    The interval is Newcombe's (2006, Stat Med 25:559, method 5). It does not collapse when few samples separate
    perfectly, and excludes one half just when the Mann-Whitney test rejects. The standard error and
    p are that test's: they hold at an AUC of one half.
    """
    scores, positive = np.asarray(scores, dtype=float), np.asarray(positive, dtype=bool)
    groups = [rows[~np.isnan(scores[rows])] for rows in stratum_rows(strata, len(scores))]
    groups = [rows for rows in groups if 0 < positive[rows].sum() < len(rows)]
    if not groups:
        return Effect(metric="AUC")
    pairs = np.array([positive[rows].sum() * (~positive[rows]).sum() for rows in groups])
    value = float(np.average([auc(scores[rows], positive[rows]) for rows in groups], weights=pairs))
    half_size = np.average([len(rows) / 2 for rows in groups], weights=pairs)
    widen, n = CROSS_VALIDATED if cross_validated else 1, sum(len(rows) for rows in groups)
    return newcombe_estimate("AUC", value, pairs.sum(), half_size, widen, n)


def newcombe_estimate(metric: str, value: float, pairs: float, half_size: float, widen: float, n: int) -> Effect:
    """Return an AUC with Newcombe's interval, given its number of pairs and the mean size of a stratum's classes."""
    theta = np.append(np.linspace(0, 1, 20_001), value)
    shape = 1 + (half_size - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    margin = Z95 * np.sqrt(theta * (1 - theta) * shape / pairs) * widen
    plausible = theta[abs(theta - value) <= margin]
    low, high = float(plausible.min()), float(plausible.max())
    error = float(margin[10_000]) / Z95
    p, verdict = two_sided_p((value - 0.5) / error), verdict_of(low, high, 0.5)
    return Effect(metric=metric, value=value, low=low, high=high, verdict=verdict, standard_error=error, p=p, n=n)
