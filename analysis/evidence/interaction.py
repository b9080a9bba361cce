"""The marker × treatment test, which tells a predictive marker from a prognostic one."""

import math

import numpy as np
import pandas as pd

from analysis.data.grouping import one_per_unit
from analysis.stats.effect import Z95, Effect
from analysis.stats.intervals import CROSS_VALIDATED, two_sided_p, verdict_of
from analysis.stats.logistic import logistic
from analysis.stats.regression import Fit
from analysis.stats.strata import centre_within
from analysis.stats.survival import cox
from analysis.validation.assess import MIN_TO_JUDGE

METRIC = "Ratio between arms"


def interaction_test(rows: pd.DataFrame, arm: str) -> Effect:
    """Test whether the score matters more in `arm` than in the others. The effect may have no value.

    `rows` has arm, risk (low is sensitive), basis, unit, stratum, and time and event or else responder. The value is
    the hazard ratio (or odds ratio of not responding) for one SD of risk in this arm, over the same in the others.
    """
    survival = rows["time"].notna().any()
    rows = rows[(rows["basis"] != "in sample") & rows["time" if survival else "responder"].notna()]
    rows = one_per_unit(rows, average=["risk"])
    inside = (rows["arm"] == arm).to_numpy()
    if min(inside.sum(), (~inside).sum()) < MIN_TO_JUDGE:
        return Effect(metric=METRIC)
    held_out = (rows["basis"] == "held out").any()
    by_arm = rows.groupby("arm")["risk"]
    centred = rows["risk"] - by_arm.transform("mean")
    # Held-out scores come from other fits, so their spread is not that of the model's scores in another arm.
    marker = (centred / (by_arm.transform("std") if held_out else centred.std())).fillna(0).to_numpy()
    treatments = _arm_terms(rows)
    design = np.column_stack([marker * inside, marker, treatments])
    if survival:
        fit: Fit = cox(rows["time"].to_numpy(), rows["event"].to_numpy(), design, rows["stratum"])
    else:
        fit = logistic(rows["responder"].to_numpy() == 0, design, rows["stratum"])
    difference, error = float(fit.coefficient[0]), float(fit.standard_error[0]) * (CROSS_VALIDATED if held_out else 1)
    if not Z95 * error < 100:
        return Effect(metric=METRIC)
    low, high = math.exp(difference - Z95 * error), math.exp(difference + Z95 * error)
    verdict = verdict_of(low, high, 1.0)
    # A score that points the wrong way in its own arm is no marker for it, however much worse it does elsewhere.
    if verdict == "supported" and not difference + fit.coefficient[1] > 0:
        verdict = "inconclusive"
    p = two_sided_p(difference / error)
    return Effect(metric=METRIC, value=math.exp(difference), low=low, high=high, verdict=verdict, p=p, n=len(rows))


def _arm_terms(rows: pd.DataFrame) -> np.ndarray:
    """A column for each arm whose own level the strata and the other arms do not already give."""
    arms = pd.get_dummies(rows["arm"], drop_first=True).to_numpy(dtype=float)
    within = centre_within(arms.T, rows["stratum"]).T
    ranks = [np.linalg.matrix_rank(within[:, : count + 1]) for count in range(arms.shape[1])]
    return arms[:, np.diff(ranks, prepend=0) > 0]
