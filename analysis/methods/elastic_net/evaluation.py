"""Held-out figures. Two units are compared only if they share a stratum and one model scored both."""

import numpy as np
import pandas as pd

from analysis.spec import OutcomeKind
from analysis.stats.concordance import concordance_estimate
from analysis.stats.differences import auc_difference, concordance_difference
from analysis.stats.effect import Effect
from analysis.stats.intervals import CROSS_VALIDATED, auc_estimate, held_out_correlation, held_out_within


def cells(rows: pd.DataFrame) -> np.ndarray:
    """Number the groups of a `held_out` table within which units are compared."""
    return rows.groupby(["fold", "stratum"] if "stratum" in rows else "fold").ngroup().to_numpy()


def accuracy(rows: pd.DataFrame, kind: OutcomeKind, column: str = "score") -> Effect:
    """Return the concordance, AUC or correlation of the scores in `column` of a `held_out` table."""
    scores = rows[column].to_numpy()
    if kind == "survival":
        time, event = rows["time"].to_numpy(), rows["event"].to_numpy()
        return concordance_estimate(time, event, scores, cells(rows), CROSS_VALIDATED)
    if kind == "classes":
        return auc_estimate(-scores, rows["responder"].to_numpy(), cells(rows), cross_validated=True)
    held_out = scores, rows["observed"].to_numpy(), rows["fold"].to_numpy()
    if "stratum" in rows:
        return held_out_within(*held_out, rows["stratum"].to_numpy())
    return held_out_correlation(*held_out)


def overall(rows: pd.DataFrame, kind: OutcomeKind) -> Effect | None:
    """Return the accuracy across strata, or None if no fold holds several, as when each study is left out in turn."""
    if cells(rows).max() + 1 == rows["fold"].nunique():
        return None
    return accuracy(rows.drop(columns="stratum"), kind)


def gain(rows: pd.DataFrame, kind: OutcomeKind) -> Effect | None:
    """Return how much better `combined` ranks the units than `clinical`. A measured response has no such test."""
    first, second = rows["combined"].to_numpy(), rows["clinical"].to_numpy()
    if kind == "survival":
        time, event = rows["time"].to_numpy(), rows["event"].to_numpy()
        return concordance_difference(time, event, first, second, cells(rows), CROSS_VALIDATED)
    if kind == "classes":
        return auc_difference(-first, -second, rows["responder"].to_numpy(), cells(rows), CROSS_VALIDATED)
    return None
