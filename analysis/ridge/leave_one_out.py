"""Ridge for many drugs from one eigendecomposition, each with the penalty of least leave-one-out error."""

from dataclasses import dataclass

import numpy as np

from analysis.matrices import moments

# In units of the mean squared length of a sample.
PENALTIES = np.logspace(-2, 2.5, 19)


@dataclass(frozen=True)
class RidgeFits:
    coefficients: np.ndarray  # genes × drugs
    intercepts: np.ndarray
    penalties: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients + self.intercepts


def fit_ridge(x: np.ndarray, responses: np.ndarray) -> RidgeFits:
    spread = moments(x)
    scale = np.sqrt(np.where(spread.variance > 0, spread.variance, np.inf) * x.shape[1])
    scaled = (x - spread.mean) / scale
    eigenvalues, vectors = np.linalg.eigh(scaled @ scaled.T - 1 / len(x))
    eigenvalues, vectors = eigenvalues[1:], vectors[:, 1:]
    inverse = 1 / (eigenvalues[:, None] + PENALTIES)
    diagonal = vectors**2 @ inverse
    duals, penalties = [], []
    for y in responses.T:
        dual = vectors @ (inverse * (y @ vectors)[:, None])
        best = ((dual / diagonal) ** 2).sum(axis=0).argmin()
        duals.append(dual[:, best])
        penalties.append(PENALTIES[best])
    coefficients = scaled.T @ np.transpose(duals) / scale[:, None]
    return RidgeFits(coefficients, responses.mean(axis=0) - spread.mean @ coefficients, np.array(penalties))
