"""What Cox and logistic regression share: Newton's method for many fits at once, and the record of a fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from analysis.stats.effect import Z95, Effect
from analysis.stats.intervals import two_sided_p, verdict_of

MAX_NEWTON_STEPS = 50
MAX_VARIANCE = 1e7  # of a standardised coefficient; above it, the data say nothing about the covariate

# Covariates (fits × p × samples) and coefficients (fits × p) -> the log-likelihood, its gradient and the information.
Likelihood = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Fit:
    """A regression on `n` samples, or several. The last axis of the first two fields runs over covariates.

    A coefficient is infinite under separation, where the likelihood rises for ever, as when a group has no event.
    It is NaN if the data say nothing about it or the fit did not converge. In both cases its standard error is NaN.
    """

    coefficient: np.ndarray
    standard_error: np.ndarray
    log_likelihood: np.ndarray
    null_log_likelihood: np.ndarray
    n: int

    metric: ClassVar[str]
    right_sign: ClassVar[int]  # of the coefficient of a marker that works

    @property
    def z(self) -> np.ndarray:
        """Wald's statistic of each coefficient."""
        return self.coefficient / self.standard_error

    def effect(self, widen: float = 1.0, covariate: int = 0) -> Effect:
        """Return a single fit's ratio for one unit of a covariate. `widen` multiplies the standard error.

        Under separation there is no value, and a verdict and a p only if `deciding_z` has an exact test.
        """
        z, error = self.deciding_z(covariate) / widen, float(self.standard_error[covariate]) * widen
        if math.isnan(z):
            return Effect(metric=self.metric, n=self.n)
        p, verdict = two_sided_p(z), verdict_of(self.right_sign * z - Z95, self.right_sign * z + Z95)
        if math.isnan(error):
            return Effect(metric=self.metric, verdict=verdict, p=p, n=self.n)
        margins = Z95 * widen * self.standard_error[covariate] * np.array([0, -1, 1])
        value, low, high = np.exp(np.clip(self.coefficient[covariate] + margins, -700, 700)).tolist()
        return Effect(
            metric=self.metric, value=value, low=low, high=high, verdict=verdict, standard_error=error, p=p, n=self.n
        )

    def deciding_z(self, covariate: int) -> float:
        """Return the statistic that gives a covariate of a single fit its verdict."""
        return float(self.z[covariate])


def likelihood_ratio_p(gain: float, degrees_of_freedom: int, widen: float = 1.0) -> float | None:
    """Return the p of a `gain` in log-likelihood from so many more coefficients, or None if there are no more."""
    from scipy.special import chdtrc

    return float(chdtrc(degrees_of_freedom, 2 * max(gain, 0) / widen**2)) if degrees_of_freedom > 0 else None


def standardise(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `x` with mean 0 and SD 1 along its last axis, and the SDs. A constant row becomes 0, of infinite SD."""
    spread = np.where(np.ptp(x, axis=-1) > 0, x.std(axis=-1), np.inf)
    return (x - x.mean(axis=-1, keepdims=True)) / spread[..., None], spread


def maximise(
    likelihood: Likelihood, x: np.ndarray, size: int, tolerance: float = 1e-16
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Run Newton's method with step halving, from zero, on standardised `x` of fits × p × samples.

    `size` is the number of terms in the likelihood, and `tolerance` the gain at which a fit has converged.
    Returns the coefficients and standard errors as `Fit` describes them, and the log-likelihood at the end and at zero.
    """
    beta = np.zeros(x.shape[:2])
    value, gradient, information = likelihood(x, beta)
    at_zero = value.copy()
    # A tiny ridge keeps a singular information matrix invertible; the singularity then shows as a huge variance.
    ridge = 1e-13 * max(1, size) * np.eye(x.shape[1])
    informed = np.einsum("fpp->fp", np.linalg.inv(information + ridge)) < MAX_VARIANCE
    stride = np.ones(len(x))
    for _ in range(MAX_NEWTON_STEPS):
        covariance = np.linalg.inv(information + ridge)
        step = np.einsum("fpq,fq->fp", covariance, gradient)
        gain = np.einsum("fp,fp->f", step, gradient)
        active = np.flatnonzero((gain > 1e-9) | ((abs(step).max(axis=1) < 1e-2) & (gain > tolerance)))
        if not len(active):
            break
        trial = beta[active] + stride[active, None] * step[active]
        new_value, new_gradient, new_information = likelihood(x[active], trial)
        better = new_value >= value[active] - 1e-9
        moved = active[better]
        beta[moved], value[moved] = trial[better], new_value[better]
        gradient[moved], information[moved] = new_gradient[better], new_information[better]
        stride[active] = np.where(better, 1, stride[active] / 2)
    variance = abs(np.einsum("fpp->fp", covariance))
    separated = informed & (abs(step) > 1e-2)  # the likelihood has stopped rising, but the coefficient has not
    converged = informed & ~separated & (variance < MAX_VARIANCE) & (gain < 1e-6)[:, None]
    coefficient = np.where(separated, np.copysign(np.inf, beta), np.where(converged, beta, np.nan))
    return coefficient, np.where(converged, np.sqrt(variance), np.nan), value, at_zero
