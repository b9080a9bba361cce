"""Two models on the same patients: which is more accurate, and whether one adds to the other."""

import numpy as np
import pandas as pd

from analysis.data.grouping import one_per_unit
from analysis.model.scale import Scale
from analysis.stats.differences import auc_difference, concordance_difference
from analysis.stats.effect import Effect, Figures
from analysis.stats.intervals import auc_estimate
from analysis.stats.multivariable import MIN_EVENTS_PER_COEFFICIENT, cox_table, logistic_table
from analysis.stats.strata import centre_within
from analysis.stats.survival import concordance
from analysis.validation.assess import widening
from analysis.validation.clinical.figures import EndpointKind

OUTCOME_OF: dict[EndpointKind, list[str]] = {"survival": ["time", "event"], "response": ["responder"]}
MIN_EVENTS = 2 * MIN_EVENTS_PER_COEFFICIENT


class HeadToHead(Figures):
    """Each pair holds the first model's figure, then the second's."""

    n: int
    events: int  # for a response, the size of the smaller class
    accuracy: tuple[float | None, float | None]  # concordance or AUC
    difference: Effect  # the first less the second
    added: tuple[Effect, Effect]  # the hazard or odds ratio for one SD, with the other score in the model


def paired_rows(
    first: pd.DataFrame, second: pd.DataFrame, scales: tuple[Scale, Scale], kind: EndpointKind
) -> pd.DataFrame:
    """Return a row for each patient who is a fair test of both models, given a cohort's `predictions` of each.

    Its columns `first` and `second` are the scores, turned towards sensitive. It is empty unless the samples that the
    cohorts share have the same outcomes in both. If the runs differ in units or strata, the stricter ones hold.
    """
    outcome = OUTCOME_OF[kind]
    ours, theirs = (rows.dropna(subset=[*outcome, "score"]).set_index("sample") for rows in (first, second))
    shared = ours.index.intersection(theirs.index, sort=False)
    ours, theirs = ours.loc[shared], theirs.loc[shared]
    # Survival times identify a cohort under any name. Two classes could agree by chance.
    alike = outcome if kind == "survival" else [*outcome, "dataset"]
    fair = (
        (ours["basis"] != "in sample") & (theirs["basis"] != "in sample") & ours[alike].eq(theirs[alike]).all(axis=None)
    )
    rows = ours[[*outcome, "unit"]].assign(
        first=-scales[0].risk(ours["score"]),
        second=-scales[1].risk(theirs["score"]),
        other_unit=theirs["unit"],
        stratum=ours.groupby([ours["stratum"], theirs["stratum"]]).ngroup(),
        basis=ours["basis"].mask(theirs["basis"] == "held out", "held out"),
    )
    rows = one_per_unit(rows[fair], average=["first", "second"])
    return one_per_unit(rows.assign(unit=rows["other_unit"]), average=["first", "second"]).drop(columns="other_unit")


def head_to_head(rows: pd.DataFrame, kind: EndpointKind) -> HeadToHead | None:
    """Compare the scores of `paired_rows` within strata. Returns None with fewer than `MIN_EVENTS` events."""
    happened = rows[OUTCOME_OF[kind][-1]].to_numpy() == 1
    events = int(happened.sum() if kind == "survival" else min(happened.sum(), (~happened).sum()))
    if events < MIN_EVENTS:
        return None
    strata, widen, scores = rows["stratum"].to_numpy(), widening(rows), rows[["first", "second"]]
    first, second = scores.to_numpy(dtype=float).T
    standard = scores / scores.std().replace(0, 1)
    if kind == "survival":
        time, event = rows["time"].to_numpy(), rows["event"].to_numpy()
        difference = concordance_difference(time, event, -first, -second, strata, widen)
        accuracy = [concordance(time, event, -score, strata) for score in (first, second)]
        table = cox_table(time, event, standard, strata, widen)
    else:
        difference = auc_difference(first, second, happened, strata, widen)
        areas = [auc_estimate(score, happened, strata).value for score in (first, second)]
        accuracy = [np.nan if area is None else area for area in areas]
        table = logistic_table(happened, standard, strata, widen)
    added = [term.effect for term in table.terms]
    if np.linalg.matrix_rank(centre_within(standard.to_numpy().T, strata), rtol=1e-6) < 2:
        added = [Effect(metric=effect.metric) for effect in added]  # one score would get the credit for both
    ours, theirs = (None if np.isnan(value) else value for value in accuracy)
    return HeadToHead(
        n=len(rows), events=events, accuracy=(ours, theirs), difference=difference, added=(added[0], added[1])
    )
