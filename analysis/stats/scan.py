"""Every gene by itself against an endpoint, within strata. Importing this loads Numba.

Genes are fitted in blocks, by plain Newton steps. The few that do not settle go to the general fits, which halve their
steps and detect separation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from analysis.stats.logistic import logistic, mixed_strata, shrinkage
from analysis.stats.regression import MAX_VARIANCE, Fit
from analysis.stats.risk_sets import RiskSets
from analysis.stats.scan_kernels import cox_sums, hazards, logistic_sums, standardise_block
from analysis.stats.strata import Strata, stratum_codes
from analysis.stats.survival import cox

BLOCK_GENES = 128
MAX_PLAIN_STEPS = 12
CONVERGED = 1e-6

# Samples × genes, and parameters × genes -> Newton's step, the first parameter's information, and the log-likelihood.
Step = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Scan:
    """One value for each gene, from `n` samples. The coefficient is a log ratio for one SD within strata.

    As in `Fit`, it is infinite under separation and NaN for a gene that says nothing. `p` is the likelihood-ratio
    test's, which holds better than Wald's for a gene with a few extreme values.
    """

    coefficient: np.ndarray
    standard_error: np.ndarray
    p: np.ndarray
    n: int


def cox_scan(time: np.ndarray, event: np.ndarray, values: np.ndarray, strata: Strata = None) -> Scan:
    """Fit a Cox model to each column of `values` (samples × genes). A gap counts as the gene's mean in its stratum."""
    sets = RiskSets(time, event, strata)
    time, event, codes = time[sets.order], event[sets.order], stratum_codes(strata, len(time))[sets.order]
    happened = event.astype(float)

    def step(x: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, sums = np.empty(x.shape), np.zeros((10, x.shape[1]))
        hazards(x, beta[0], weights)
        cox_sums(x, weights, sets.bounds[sets.stratum], sets.before, sets.through, sets.removed, sums)
        mean, information, log_total = sums[:3]
        observed = happened @ x
        return (observed - mean)[None] / information, information, beta[0] * observed - log_total

    return _scan(values, sets.order, sets.bounds, np.zeros(1), step, lambda x: cox(time, event, x, codes))


def logistic_scan(positive: np.ndarray, values: np.ndarray, strata: Strata = None) -> Scan:
    """As `cox_scan`, for the log odds of being `positive`, with an intercept for each stratum that has both classes."""
    members, kept = mixed_strata(positive, strata)
    codes, order = np.nonzero(members)
    rows, members = np.flatnonzero(kept)[order], members[:, order]
    y = np.asarray(positive, dtype=float)[rows]
    bounds, positives = np.append(0, np.cumsum(np.bincount(codes))), members @ y

    def step(x: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sums = np.zeros((len(members), 8, x.shape[1]))
        for stratum, (first, end) in enumerate(pairwise(bounds)):
            logistic_sums(x[first:end], parameters[0], parameters[1 + stratum], sums[stratum])
        expected, expected_x, total, moment, squares, logs = sums.swapaxes(0, 1)[:6]
        observed, excess = y @ x, positives[:, None] - expected
        # Each intercept meets only its own stratum, so the intercepts can be solved for without a matrix.
        information = (squares - moment**2 / total).sum(axis=0)
        slope = (observed - (expected_x + moment * excess / total).sum(axis=0)) / information
        likelihood = parameters[0] * observed + positives @ parameters[1:] - logs.sum(axis=0)
        return np.vstack([slope, (excess - moment * slope) / total]), information, likelihood

    start = np.append(0, np.log(positives / (np.diff(bounds) - positives)))
    return _scan(values, rows, bounds, start, step, lambda x: logistic(y, x, codes), shrinkage(*members.shape))


def _scan(
    values: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    start: np.ndarray,
    step: Step,
    general_fit: Callable[[np.ndarray], Fit],
    factor: float = 1.0,
) -> Scan:
    """Fit each gene on `rows`, whose strata begin at `bounds`, from the parameters `start` of the null model.

    `factor` is the `shrinkage` that `general_fit` applies.
    """
    coefficient, error, gain = np.full((3, values.shape[1]), np.nan)
    for first in range(0, values.shape[1], BLOCK_GENES):
        x = np.ascontiguousarray(values[rows, first : first + BLOCK_GENES], dtype=float)
        standardise_block(x, bounds, np.zeros((5, x.shape[1])))
        genes, parameters = first + np.arange(x.shape[1]), np.tile(start[:, None], x.shape[1])
        with np.errstate(all="ignore"):  # a gene that overflows never converges
            change, information, null = step(x, parameters)
            value, going = null, information > 1 / MAX_VARIANCE
            for _ in range(MAX_PLAIN_STEPS):
                parameters = parameters + change / np.maximum(abs(change[0]), 1)
                done = going & (abs(change).max(axis=0) < CONVERGED) & np.isfinite(value)
                coefficient[genes[done]] = factor * parameters[0, done]
                error[genes[done]] = np.sqrt(factor / information[done])
                gain[genes[done]] = factor * (value - null)[done]
                going &= ~done
                if going.sum() <= len(going) / 2:
                    x, parameters = x.compress(going, axis=1), parameters.compress(going, axis=1)
                    genes, null, going = genes[going], null[going], going[going]
                if not going.any():
                    break
                change, information, value = step(x, parameters)
        for gene, own in zip(genes[going], x.T[going], strict=True):
            fit = general_fit(own)
            coefficient[gene], error[gene] = fit.coefficient[0], fit.standard_error[0]
            gain[gene] = np.nan if np.isnan(coefficient[gene]) else fit.log_likelihood - fit.null_log_likelihood
    return Scan(coefficient, error, chdtrc(1, 2 * np.maximum(gain, 0)), len(rows))
