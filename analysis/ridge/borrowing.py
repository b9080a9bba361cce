"""Ridge that borrows strength across the drugs of a screen.

Drugs that act alike share a principal component of the response table, in which their separate measurement errors
average out. A ridge for each component, with a penalty of its own, keeps the components that expression predicts
and shrinks the rest away: a smooth form of reduced-rank ridge (Mukherjee and Zhu 2011). Each drug's model is the
mean of that fit and its own ridge.
"""

import numpy as np

from analysis.matrices import moments
from analysis.ridge.leave_one_out import RidgeDesign

COMPLETION_PASSES = 12
NOISE_VARIANCE = 0.5  # of a standardised response


def complete_responses(standard: np.ndarray) -> np.ndarray:
    """Fill each gap from the line's responses to other drugs, by iterated and shrunken principal components."""
    gaps = np.isnan(standard)
    filled = np.where(gaps, 0.0, standard)
    tall = filled if len(filled) >= filled.shape[1] else filled.T  # a view, so that the Gram matrix is the small one
    for _ in range(COMPLETION_PASSES if gaps.any() else 0):
        gram = tall.T @ tall / len(filled)
        smooth = tall @ np.linalg.solve(gram + NOISE_VARIANCE * np.eye(len(gram)), gram)
        np.copyto(filled, smooth if tall is filled else smooth.T, where=gaps)
    return filled


def borrowing_ridge(x: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (genes × drugs) and intercepts. `responses` is lines × drugs, and may have gaps."""
    spread = moments(responses)
    sd, mean = np.sqrt(spread.variance), np.nan_to_num(spread.mean)
    standard = complete_responses((responses - mean) / np.where(sd > 0, sd, 1))
    centre = standard.mean(axis=0)
    standard -= centre
    design = RidgeDesign(x)
    axes = np.linalg.svd(standard, full_matrices=False)[2]
    duals = (design.duals(standard) + design.duals(standard @ axes.T) @ axes) / 2
    coefficients = design.coefficients(duals) * sd
    return coefficients, mean + centre * sd - design.means @ coefficients
