"""How nearly two samples' profiles point the same way, which is how a sample is known again on another scale."""

import numpy as np

from analysis.stats.matrices import BLOCK_VALUES


def whitening(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a genes × genes matrix that weights down what many genes share, such as tissue.

    `standard` is samples × standardised genes. The variance along each of the matrix's axes is returned too.
    """
    variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
    return axes / np.sqrt(variances + 1), variances


def directions(points: np.ndarray) -> np.ndarray:
    """Return each row of `points` at length one, so that products of rows are cosines."""
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)


def nearest_direction(points: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each row of `points`, the row of `others` that points most nearly its way, and their cosine."""
    points, others = directions(points), directions(others)
    blocks = np.array_split(points, len(points) * len(others) // BLOCK_VALUES + 1)
    nearest = np.concatenate([(block @ others.T).argmax(axis=1) for block in blocks])
    return nearest, np.einsum("ij,ij->i", points, others[nearest])


def cosine_by_chance(chance: float, pairs: int, dimensions: float) -> float:
    """Return the cosine that any of so many `pairs` of random directions exceeds with at most this `chance`."""
    return float(np.sqrt(1 - (chance / pairs) ** (2 / (dimensions - 1))))
