"""The baseline beside other methods: ridge on all genes, with the penalty of least leave-one-out error."""

import numpy as np
import pandas as pd

from analysis.held_out import held_out_correlation
from analysis.model import LinearScorer
from analysis.panel import Panel
from analysis.result import Estimate
from analysis.ridge.leave_one_out import fit_ridge


def baseline_scorer(panel: Panel) -> LinearScorer:
    everything = panel.split(None)
    fit = fit_ridge(everything.train_x, everything.train_y[:, None])
    return LinearScorer(pd.Series(fit.coefficients[:, 0], index=panel.genes), float(fit.intercepts[0]))


def baseline_fold(panel: Panel, fold: int) -> np.ndarray:
    """The scores of one fold's lines, with the penalty chosen without them."""
    split = panel.split(fold)
    return fit_ridge(split.train_x, split.train_y[:, None]).predict(split.test_x)[:, 0]


def baseline_scores(panel: Panel) -> np.ndarray:
    scores = np.empty(len(panel.lines))
    for fold in np.unique(panel.folds):
        scores[panel.folds == fold] = baseline_fold(panel, fold)
    return scores


def baseline_estimate(panel: Panel) -> Estimate:
    return held_out_correlation(baseline_scores(panel), panel.response, panel.folds)
