"""The three likelihoods, as functions of the linear predictor.

Each stratum's intercept is solved for here, so that no loss changes when a stratum's predictors all move together.
Their second derivatives then share one form, which `bend` applies in time proportional to the samples.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

GAUSSIAN, LOGISTIC, COX = range(3)
MAX_EXPONENT = 150.0  # its exponential can still be squared twice
BLOCK = 16  # samples in one turn of a vectorised loop; the rest would be taken one by one

kernel = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc"})


class Loss(NamedTuple):
    """An outcome in the order of `Observations.arranged`, with room for what `linearise` finds.

    The last four arrays, like the features, are filled up with zeros to a whole number of blocks.
    """

    family: int
    y: np.ndarray  # for survival, the event
    bounds: np.ndarray  # where the strata begin and end
    deaths: np.ndarray  # the events whose risk set ends at each sample
    intercepts: np.ndarray  # by stratum; NaN for one with a single class
    residual: np.ndarray  # minus the gradient of the mean loss
    # The second derivative is diag(weight) − Σ coupling[k] s sᵀ, where s is `share` up to sample k of its stratum.
    weight: np.ndarray
    share: np.ndarray
    coupling: np.ndarray


@kernel
def linearise(loss: Loss, predictor: np.ndarray) -> float:
    """Fill in the derivatives at `predictor`, and return half the deviance per sample."""
    total = 0.0
    for stratum in range(len(loss.bounds) - 1):
        if loss.family == COX:
            total += _cox(loss, predictor, stratum)
        elif loss.family == LOGISTIC:
            total += _logistic(loss, predictor, stratum)
        else:
            total += _gaussian(loss, predictor, stratum)
    return total / len(loss.y)


@kernel
def deviances(loss: Loss, predictors: np.ndarray) -> np.ndarray:
    """Return the deviance of each row of `predictors`."""
    found = np.empty(len(predictors))
    for row in range(len(predictors)):
        found[row] = 2 * linearise(loss, predictors[row]) * len(loss.y)
    return found


@kernel
def bend(loss: Loss, vector: np.ndarray, scratch: np.ndarray) -> None:
    """Multiply `vector`, in place, by the second derivative that `linearise` last found."""
    for stratum in range(len(loss.bounds) - 1):
        start, end = loss.bounds[stratum], loss.bounds[stratum + 1]
        values, weight, share = vector[start:end], loss.weight[start:end], loss.share[start:end]
        running = 0.0
        if loss.family == COX:
            coupling = loss.coupling[start:end]
            for i in range(len(values)):
                running += share[i] * values[i]
                scratch[i] = running * coupling[i]
            running = 0.0
            for i in range(len(values) - 1, -1, -1):
                running += scratch[i]
                values[i] = weight[i] * values[i] - share[i] * running
        else:  # only the last sample is coupled, and `share` would equal `weight`
            for i in range(len(values)):
                running += weight[i] * values[i]
            running *= loss.coupling[end - 1]
            for i in range(len(values)):
                values[i] = weight[i] * (values[i] - running)


@kernel
def _gaussian(loss: Loss, predictor: np.ndarray, stratum: int) -> float:
    start, end, count = loss.bounds[stratum], loss.bounds[stratum + 1], len(loss.y)
    intercept = total = 0.0
    for i in range(start, end):
        intercept += (loss.y[i] - predictor[i]) / (end - start)
    for i in range(start, end):
        error = loss.y[i] - predictor[i] - intercept
        loss.residual[i], loss.weight[i] = error / count, 1 / count
        total += error**2 / 2
    loss.intercepts[stratum], loss.coupling[end - 1] = intercept, count / (end - start)
    return total


@kernel
def _logistic(loss: Loss, predictor: np.ndarray, stratum: int) -> float:
    start, end, count = loss.bounds[stratum], loss.bounds[stratum + 1], len(loss.y)
    y, linear, odds_against = loss.y[start:end], predictor[start:end], loss.share[start:end]
    residual, weight = loss.residual[start:end], loss.weight[start:end]
    positives, intercept = y.sum(), loss.intercepts[stratum]
    if positives == 0 or positives == len(y):
        loss.intercepts[stratum] = np.nan
        return 0.0
    for i in range(len(y)):
        odds_against[i] = np.exp(-min(max(linear[i], -MAX_EXPONENT), MAX_EXPONENT))
    low, high = -MAX_EXPONENT, MAX_EXPONENT
    for _ in range(100):  # Newton's method, which bisects when a step leaves the bracket
        factor, excess, information = np.exp(-intercept), positives, 0.0
        for i in range(len(y)):
            chance = 1 / (1 + odds_against[i] * factor)
            residual[i], weight[i] = chance, chance * chance * odds_against[i] * factor
            excess -= chance
            information += weight[i]
        if abs(excess) < 1e-12 * len(y):
            break
        low, high = (intercept, high) if excess > 0 else (low, intercept)
        intercept += excess / information
        if not low < intercept < high:
            intercept = (low + high) / 2
    # One logarithm of a product is much quicker than a logarithm for each sample.
    total, product, information = 0.0, 1.0, 0.0
    for i in range(len(y)):
        product *= residual[i] if y[i] else residual[i] * odds_against[i] * factor
        if product < 1e-100:
            total, product = total - np.log(product), 1.0
    for i in range(len(y)):
        residual[i], weight[i] = (y[i] - residual[i]) / count, max(weight[i], 1e-9) / count
        information += weight[i]
    loss.intercepts[stratum], loss.coupling[end - 1] = intercept, 1 / information
    return total - np.log(product)


@kernel
def _cox(loss: Loss, predictor: np.ndarray, stratum: int) -> float:
    """The partial likelihood with Breslow's handling of ties."""
    start, end, count = loss.bounds[stratum], loss.bounds[stratum + 1], len(loss.y)
    largest, at_risk, total = predictor[start:end].max(), 0.0, 0.0
    for i in range(start, end):
        linear = max(predictor[i] - largest, -2 * MAX_EXPONENT)
        loss.share[i] = np.exp(linear)
        at_risk += loss.share[i]
        total -= loss.y[i] * linear
        loss.weight[i] = loss.deaths[i] / at_risk / count
        loss.coupling[i] = loss.weight[i] / at_risk
        if loss.deaths[i]:
            total += loss.deaths[i] * np.log(at_risk / loss.deaths[i])
    hazard = 0.0
    for i in range(end - 1, start - 1, -1):
        hazard += loss.weight[i]
        loss.weight[i] = loss.share[i] * hazard
        loss.residual[i] = loss.y[i] / count - loss.weight[i]
    return total
