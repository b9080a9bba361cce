"""Random-effects pooling of studies, with the numbers of `metafor::rma(method = "REML", test = "knha")`."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from analysis.stats.correlation import fisher_z
from analysis.stats.effect import Effect, Figures
from analysis.stats.intervals import verdict_of


class Pooled(Figures):
    """The mean effect of several studies. Fewer than two give no figures, and leaving one out needs three."""

    effect: Effect
    weights: dict[str, float]  # each study's share; a study without an estimate is not among them
    tau_squared: float | None = None  # the variance between studies, on the scale of the standard errors
    i_squared: float | None = None  # from 0 to 1
    heterogeneity_p: float | None = None  # of Cochran's Q
    prediction_low: float | None = None  # the 95% interval for a new study's true effect
    prediction_high: float | None = None
    leave_one_out: dict[str, Effect] = {}


def pool(effects: Mapping[str, Effect]) -> Pooled:
    """Pool the effects of separate studies, by name. There is at least one, and all have the same metric.

    The variance between studies is estimated by REML, and the interval is Hartung and Knapp's.
    """
    (metric,) = {effect.metric for effect in effects.values()}
    usable = {name: effect for name, effect in effects.items() if effect.value is not None and effect.standard_error}
    whole = _pool(metric, usable)
    if len(usable) < 3:
        return whole
    others = {name: {other: effect for other, effect in usable.items() if other != name} for name in usable}
    return whole.model_copy(update={"leave_one_out": {name: _pool(metric, others[name]).effect for name in usable}})


def _pool(metric: str, effects: Mapping[str, Effect]) -> Pooled:
    from scipy.special import chdtrc, stdtr, stdtrit

    if len(effects) < 2:
        return Pooled(effect=Effect(metric=metric), weights={})
    forward, back = _scale(metric)
    values, errors = np.array([[effect.value, effect.standard_error] for effect in effects.values()], dtype=float).T
    y, variances, freedom = forward(values), errors**2, len(effects) - 1
    tau_squared = _reml(y, variances)
    weights, fixed = 1 / (variances + tau_squared), 1 / variances
    mean = np.average(y, weights=weights)
    # Identical estimates have no scatter to take the error from, so they keep the usual one.
    error = math.sqrt((weights @ (y - mean) ** 2 / freedom if np.ptp(y) else 1) / weights.sum())
    margins = stdtrit(freedom, 0.975) * np.array([-1, 1])
    low, high = mean + margins * error
    predicted = back(mean + margins * math.sqrt(error**2 + tau_squared))
    typical_variance = freedom / (fixed.sum() - fixed @ fixed / fixed.sum())
    return Pooled(
        effect=Effect(
            metric=metric,
            value=back(mean),
            low=back(low),
            high=back(high),
            verdict=verdict_of(-high, -low) if metric.startswith("Hazard ratio") else verdict_of(low, high),
            standard_error=error,
            p=2 * stdtr(freedom, -abs(mean) / error),
            n=sum(effect.n or 0 for effect in effects.values()) or None,
        ),
        weights=dict(zip(effects, weights / weights.sum(), strict=True)),
        tau_squared=tau_squared,
        i_squared=tau_squared / (tau_squared + typical_variance),
        heterogeneity_p=chdtrc(freedom, fixed @ (y - np.average(y, weights=fixed)) ** 2),
        prediction_low=predicted[0],
        prediction_high=predicted[1],
    )


def _scale(metric: str) -> tuple[Callable, Callable]:
    """To and from the scale of the metric's standard error, on which chance is 0."""
    if metric.startswith(("Hazard ratio", "Odds ratio")):
        return np.log, lambda y: np.exp(np.clip(y, -700, 700))
    if metric.startswith(("Pearson", "Spearman")):
        return fisher_z, np.tanh
    if metric.startswith("AUC"):
        return lambda area: area - 0.5, lambda y: np.clip(y + 0.5, 0, 1)
    raise ValueError(f"No scale is known on which to pool {metric!r}.")


def _reml(y: np.ndarray, variances: np.ndarray) -> float:
    """The variance between studies that maximises the restricted likelihood."""
    from scipy.optimize import minimize_scalar

    def deviance(tau_squared: float) -> float:
        weights = 1 / (variances + tau_squared)
        return np.log(weights.sum()) - np.log(weights).sum() + weights @ (y - weights @ y / weights.sum()) ** 2

    # The likelihood can have two peaks, so a grid finds the higher one first.
    grid = np.append(0, np.geomspace(variances.min() / 100, 10 * (np.ptp(y) ** 2 + variances.max()), 50))
    best = int(np.argmin([deviance(point) for point in grid[:-1]]))
    found = minimize_scalar(deviance, bounds=(grid[max(best - 1, 0)], grid[best + 1]), options={"xatol": 1e-12})
    return float(found.x) if found.fun < deviance(0) - 1e-12 else 0.0
