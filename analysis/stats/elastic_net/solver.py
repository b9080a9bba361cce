"""The penalised optimum at each λ of a path: Newton steps on an active set, each solved by conjugate gradients.

Genes and pathways are strongly correlated. That slows coordinate descent, but not this. `x` is features × samples
throughout, and its first `free` rows are not penalised. Reading it takes most of the time, so it is stored in single
precision; gradients and coefficients are summed in double.
"""

import numpy as np

from analysis.stats.elastic_net.losses import COX, GAUSSIAN, Loss, bend, kernel, linearise

MAX_NEWTON_STEPS = 200  # for one λ; a path that needs more ends early


@kernel
def descend_path(
    x: np.ndarray,
    loss: Loss,
    free: int,
    lassos: np.ndarray,
    ridges: np.ndarray,
    may_stop: bool,
    max_features: int,
    tolerance: float,
    intercepts: np.ndarray,
    coefficients: np.ndarray,
) -> int:
    """Fill in the solution for each pair of penalties, and return how many were solved before the path ended.

    The first row of `coefficients` is given: the fit of the free features alone. With `may_stop`, the path ends when
    the fit stops improving.
    """
    features, count = x.shape
    null_loss, explained = linearise(loss, np.zeros(count)), np.zeros(len(lassos))
    candidates, is_candidate = np.arange(features), np.zeros(features, np.bool_)
    rows = np.empty_like(x)
    minimise(x, loss, free, candidates[:free], 0.0, 0.0, tolerance, coefficients[0], rows)
    intercepts[0] = _mean_intercept(loss)
    slopes, checked_at = np.abs(x @ loss.residual.astype(np.float32)).astype(np.float64), loss.residual.copy()
    for k in range(1, len(lassos)):
        lasso, beta, size = lassos[k], coefficients[k], 0
        # The path is nearly straight in log λ, so carrying on its last step is a better start than its last point.
        # The strong rule (Tibshirani et al. 2012) names the features that are likely to join.
        last, before = coefficients[k - 1], coefficients[k - 2 if k > 2 else k - 1]
        likely = 2 * lasso - lassos[k - 1]
        for j in range(features):
            is_candidate[j] = j < free or last[j] != 0 or slopes[j] >= likely
            if is_candidate[j]:
                ahead = 2 * last[j] - before[j]
                beta[j] = ahead if ahead * last[j] > 0 or lasso == 0 else 0.0
                candidates[size] = j
                size += 1
        likely = 2 * lassos[min(k + 1, len(lassos) - 1)] - lasso
        while True:
            value = minimise(x, loss, free, candidates[:size], lasso, ridges[k], tolerance, beta, rows)
            if not np.isfinite(value):
                return k
            _bound_slopes(x, loss.residual, checked_at, beta, free, likely, slopes)
            known = size
            for j in range(features):
                if slopes[j] > lasso and not is_candidate[j]:
                    candidates[size], is_candidate[j] = j, True
                    size += 1
            if size == known:
                break
        intercepts[k], explained[k] = _mean_intercept(loss), 1 - value / null_loss
        if np.count_nonzero(beta[free:]) >= max_features:
            return k + 1
        if may_stop and k >= 4 and _has_levelled(loss.family, explained, k):
            return k + 1
    return len(lassos)


@kernel
def _has_levelled(family: int, explained: np.ndarray, k: int) -> bool:
    """Whether the share of the deviance that is explained has stopped growing at step `k`."""
    if family == COX:
        return explained[k] - explained[k - 4] < 1e-3 * explained[k] or explained[k] > 0.99
    least_gain = 1e-5 * (explained[k] if family == GAUSSIAN else 1.0)
    return explained[k] - explained[k - 1] < least_gain or explained[k] > 0.999


@kernel
def _mean_intercept(loss: Loss) -> float:
    total = count = 0.0
    for stratum in range(len(loss.intercepts)):
        if np.isfinite(loss.intercepts[stratum]):
            size = loss.bounds[stratum + 1] - loss.bounds[stratum]
            total, count = total + size * loss.intercepts[stratum], count + size
    return total / max(count, 1.0)


@kernel
def _bound_slopes(
    x: np.ndarray,
    residual: np.ndarray,
    checked_at: np.ndarray,
    beta: np.ndarray,
    free: int,
    limit: float,
    slopes: np.ndarray,
) -> None:
    """Carry the unused features' absolute `slopes` from the residual `checked_at` to `residual`.

    A standardised feature's slope can grow only as far as the residual has moved. Where that bound stays below `limit`,
    it stands in for the slope, and the feature is not read.
    """
    shrinkage, distance = (residual @ checked_at) / max(checked_at @ checked_at, 1e-300), 0.0
    for i in range(len(residual)):
        distance += (residual[i] - shrinkage * checked_at[i]) ** 2
        checked_at[i] = residual[i]
    growth = np.sqrt(distance * len(residual))
    for j in range(free, len(slopes)):
        slopes[j] = np.inf if beta[j] != 0 else abs(shrinkage) * slopes[j] + growth
        if beta[j] == 0 and not slopes[j] < limit:
            slope = 0.0
            for i in range(len(residual)):
                slope += x[j, i] * residual[i]
            slopes[j] = abs(slope)


@kernel
def minimise(
    x: np.ndarray,
    loss: Loss,
    free: int,
    candidates: np.ndarray,
    lasso: float,
    ridge: float,
    tolerance: float,
    beta: np.ndarray,
    rows: np.ndarray,
) -> float:
    """Move the candidates' `beta` to the optimum, and return the loss there, or NaN if stuck.

    The free features are the first candidates. `rows` is room for the active features. A step is worked out in single
    precision, since the next gradient corrects it.
    """
    count, residual, weight = x.shape[1], loss.residual, loss.weight
    active, loaded = np.empty_like(candidates), np.full(len(candidates), -1)
    pulls, diagonal = np.empty(len(candidates)), np.empty(len(candidates))
    values, previous = np.empty(len(candidates)), np.zeros(len(candidates))
    predictor, size, best = np.empty(count), 0, np.inf
    for _ in range(MAX_NEWTON_STEPS):
        penalty = _predict(x, candidates, free, lasso, ridge, beta, predictor)
        value = linearise(loss, predictor)
        if not value + penalty <= best * (1 + 1e-9):  # the step overshot
            for a in range(size):
                beta[active[a]] = (beta[active[a]] + previous[a]) / 2
            continue
        size, worst, best = 0, 0.0, value + penalty
        for j in candidates:
            slope = 0.0
            for i in range(count):
                slope += x[j, i] * residual[i]
            if j < free or beta[j] != 0 or abs(slope) > lasso:
                if j >= free:
                    slope -= ridge * beta[j] + np.copysign(lasso, beta[j] if beta[j] != 0 else slope)
                active[size], pulls[size], values[size], previous[size] = j, slope, beta[j], beta[j]
                worst = max(worst, abs(slope))
                size += 1
        limit = np.sqrt(tolerance * weight.sum())
        if not worst > limit:
            return value
        for a in range(size):
            j = active[a]
            if loaded[a] != j:
                curvature = 0.0
                for i in range(count):
                    rows[a, i] = x[j, i]
                    curvature += x[j, i] ** 2 * weight[i]
                loaded[a], diagonal[a] = j, max(curvature + (ridge if j >= free else 0.0), 1e-12)
        enough = max(limit / 2, worst / 100)
        _conjugate_gradients(rows[:size], loss, free, ridge, lasso > 0, enough, diagonal, pulls, values[:size])
        for a in range(size):
            beta[active[a]] = values[a]
    return np.nan


@kernel
def _predict(
    x: np.ndarray,
    candidates: np.ndarray,
    free: int,
    lasso: float,
    ridge: float,
    beta: np.ndarray,
    predictor: np.ndarray,
) -> float:
    """Fill in the linear `predictor`, and return the penalty."""
    predictor[:] = 0.0
    penalty = 0.0
    for j in candidates:
        coefficient = beta[j]
        if coefficient != 0:
            for i in range(len(predictor)):
                predictor[i] += coefficient * x[j, i]
            if j >= free:
                penalty += lasso * abs(coefficient) + ridge * coefficient**2 / 2
    return penalty


@kernel
def _conjugate_gradients(
    rows: np.ndarray,
    loss: Loss,
    free: int,
    ridge: float,
    keep_signs: bool,
    limit: float,
    diagonal: np.ndarray,
    pulls: np.ndarray,
    values: np.ndarray,
) -> None:
    """Move `values` by the δ that solves (rows H rowsᵀ + ridge) δ = pulls. One that reaches zero stays there."""
    size, count = rows.shape
    direction, product = np.zeros(size, np.float32), np.empty(size, np.float32)
    in_samples, scratch = np.empty(count, np.float32), np.empty(count)
    signs, scales, ridges, bent = np.zeros(size), np.empty(size), np.zeros(size), np.empty(size)
    for a in range(size):
        scales[a] = 1 / diagonal[a]  # 0 once the value is held at zero
        if a >= free:
            ridges[a] = ridge
            signs[a] = keep_signs * np.sign(values[a] if values[a] != 0 else pulls[a])
    norm_before = np.inf
    for _ in range(10 * size):
        norm, unmet = 0.0, 0
        for a in range(size):
            norm += pulls[a] ** 2 * scales[a]
            unmet += (abs(pulls[a]) > limit) & (scales[a] > 0)
        if not unmet:
            return
        kept = norm / norm_before
        for a in range(size):
            direction[a] = pulls[a] * scales[a] + kept * direction[a]
        np.dot(direction, rows, in_samples)
        bend(loss, in_samples, scratch)
        np.dot(rows, in_samples, product)
        curvature = 0.0
        for a in range(size):
            bent[a] = product[a] + ridges[a] * direction[a]
            curvature += direction[a] * bent[a]
        if not curvature > 0:
            return
        step, blocked, crossing = norm / curvature, -1, 0
        for a in range(size):
            crossing += signs[a] * (values[a] + step * direction[a]) < 0
        if crossing:
            for a in range(size):
                if signs[a] * (values[a] + step * direction[a]) < 0:
                    step, blocked = -values[a] / direction[a], a
        for a in range(size):
            values[a] += step * direction[a]
            pulls[a] -= step * bent[a]
        norm_before = norm
        if blocked >= 0:
            values[blocked], scales[blocked], norm_before = 0.0, 0.0, np.inf
