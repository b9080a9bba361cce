"""One elastic net along a falling path of λ."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from analysis.stats.elastic_net.losses import Loss, kernel
from analysis.stats.elastic_net.observations import Observations
from analysis.stats.elastic_net.solver import descend_path, minimise


@dataclass(frozen=True)
class Penalty:
    """How coefficients are penalised, and which λ are visited. The defaults are `glmnet`'s."""

    alpha: float  # 1 is the lasso, 0 is ridge
    free: int = 0  # how many of the first features are not penalised
    steps: int = 100
    depth: float | None = None  # the last λ over the first; by default 0.01, or 1e-4 with more samples than features
    lambdas: np.ndarray | None = None  # to visit all of these instead; the first stands for no penalised feature
    max_features: int | None = None  # the path ends once it has so many penalised features
    # On the squared distance from the optimality conditions. It leaves less error than glmnet's default does.
    tolerance: float = 1e-8


@dataclass(frozen=True)
class Path:
    """The fit at each λ. With strata, the intercept is their mean; for survival it centres the predictor."""

    lambdas: np.ndarray  # falling
    intercepts: np.ndarray
    coefficients: np.ndarray  # λ × features, on the features' own scale

    def predict(self, x: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
        """Return the linear predictor as samples × `lambdas`: linear in λ, and constant beyond the path's ends."""
        own = x @ self.coefficients.T + self.intercepts
        steps = len(self.lambdas)
        place = np.interp(-lambdas, -self.lambdas, np.arange(steps))
        below = place.astype(int)
        return own[:, below] + (place - below) * (own[:, np.minimum(below + 1, steps - 1)] - own[:, below])


def fit_path(x: np.ndarray, observed: Observations, penalty: Penalty, rows: np.ndarray | None = None) -> Path:
    """Fit `x` (samples × features, without gaps; quickest in Fortran order) on all samples, or only on `rows`."""
    rows = np.arange(len(x)) if rows is None else rows
    order, loss = observed[rows].arranged()
    features, mean, inverse_sd = _standardise(np.ascontiguousarray(x.T, dtype=float), rows[order], len(loss.residual))
    # glmnet fits a response of variance 1, which also changes the balance of the two penalties.
    spread = (loss.y.std() or 1.0) if observed.family == "gaussian" else 1.0
    loss.y[:] /= spread
    alpha, free, start = penalty.alpha, penalty.free, np.zeros(penalty.free)
    room = np.empty_like(features[:free])
    minimise(features, loss, free, np.arange(free), 0.0, 0.0, penalty.tolerance, start, room)
    lambdas = _default_lambdas(features, loss, penalty) * spread if penalty.lambdas is None else penalty.lambdas

    in_components = alpha == 0 and len(features) - free > len(rows)
    basis, to_samples = _principal_components(features, free) if in_components else (features, None)
    intercepts, coefficients = np.zeros(len(lambdas)), np.zeros((len(lambdas), len(basis)))
    coefficients[0, :free] = start
    steps = descend_path(
        basis,
        loss,
        free,
        lambdas * (alpha / spread),
        lambdas * ((1 - alpha) / spread),
        penalty.lambdas is None,
        penalty.max_features or len(features) + 1,
        penalty.tolerance,
        intercepts,
        coefficients,
    )
    coefficients = coefficients[:steps]
    if to_samples is not None:
        penalised = (coefficients[:, free:].astype(np.float32) @ to_samples @ features[free:].T).astype(float)
        coefficients = np.hstack([coefficients[:, :free], penalised]) if free else penalised
    coefficients *= inverse_sd * spread
    return Path(lambdas[:steps], intercepts[:steps] * spread - coefficients @ mean, coefficients)


def _default_lambdas(features: np.ndarray, loss: Loss, penalty: Penalty) -> np.ndarray:
    """From the least λ at which no penalised feature enters, evenly in log λ."""
    largest = np.abs(features[penalty.free :] @ loss.residual.astype(np.float32)).max(initial=0) / max(
        penalty.alpha, 0.001
    )
    depth = penalty.depth or (0.01 if len(loss.y) < len(features) else 1e-4)
    return max(largest, 1e-12) * depth ** (np.arange(penalty.steps) / (penalty.steps - 1))


def _principal_components(features: np.ndarray, free: int) -> tuple[np.ndarray, np.ndarray]:
    """The free features and the others' components, and the map from the components' coefficients to the samples.

    A ridge fit lies in the span of the samples, and its penalty does not change when the features are rotated.
    """
    penalised = features[free:]
    variances, axes = eigh(penalised.T @ penalised, overwrite_a=True, check_finite=False, driver="evd")
    kept = variances > 1e-7 * variances[-1]  # the rest is rounding
    lengths, axes = np.sqrt(variances[kept])[:, None], axes.T[kept]
    return np.ascontiguousarray(np.vstack([features[:free], axes * lengths]), np.float32), axes / lengths


@kernel
def _standardise(features: np.ndarray, samples: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features × chosen samples, with mean 0 and variance 1, and zeros up to `width`. A constant feature becomes 0."""
    x, values = np.zeros((len(features), width), np.float32), np.empty(len(samples))
    mean, inverse_sd = np.empty(len(features)), np.zeros(len(features))
    for j in range(len(features)):
        # Measured from the first value, a constant feature has a spread of exactly 0.
        origin, total, squares = features[j, samples[0]], 0.0, 0.0
        for i in range(len(samples)):
            values[i] = features[j, samples[i]] - origin
            total += values[i]
        shift = total / len(samples)
        for i in range(len(samples)):
            squares += (values[i] - shift) ** 2
        mean[j], inverse_sd[j] = origin + shift, np.sqrt(len(samples) / squares) if squares > 0 else 0.0
        for i in range(len(samples)):
            x[j, i] = (values[i] - shift) * inverse_sd[j]
    return x, mean, inverse_sd
