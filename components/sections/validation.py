"""A model on its cohorts: survival, response, and the score against the outcome, with a cutoff that can be moved."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.classification import average_precision
from analysis.stats.effect import Effect
from analysis.validation.assess import response_by_group, survival_by_group
from analysis.validation.groups import marker_groups, unit_scores
from analysis.validation.views import cohort_table
from components import theme
from components.cards import Card, Opens, Slider, View
from components.figures import classification, scatter, survival
from components.sections.cohort_view import (
    RESPONSE_COLOURS,
    CohortView,
    chosen_cohort,
    cohort_views,
    responder_names,
)

MAX_COHORTS_AT_ONCE = 3
NO_COHORT = Card(
    "No cohort was scored",
    "Kaplan-Meier and ROC curves need a model and a cohort with outcomes. Run again with a cohort, or apply the "
    "model to a dataset with 'Apply or challenge'.",
    wide=True,
)


def cohort_detail(view: View) -> Iterator[Card]:
    cohorts = cohort_views(view)
    if not cohorts:
        yield NO_COHORT
    if len(cohorts) > 1:
        chosen, controls = chosen_cohort(view, cohorts)
        many = len(cohorts) > MAX_COHORTS_AT_ONCE
        yield replace(_overview(view), controls=controls if many else [])
        cohorts = [chosen] if many else cohorts
    for cohort in cohorts:
        cohort, sliders = _with_moved_cutoff(view, cohort)
        yield _heading(cohort, sliders)
        for cards in (kaplan_meier_card, score_against_outcome, roc_card, _precision_recall, _confusion, _scores):
            yield from cards(cohort)


def deciding_card(cohort: CohortView) -> Iterator[Card]:
    """The test that gave the cohort its verdict, with its effect."""
    result, effect = cohort.result, cohort.result.score.effect
    if not (result.verdict and effect):
        return
    name = effect.metric + " for a score one SD more sensitive" * effect.metric.endswith("ratio")
    stats = {"Test": result.test_name, f"{name} (95% interval)": theme.effect_text(effect)}
    if result.score.shuffled_p is not None:
        stats["p"] = theme.p_value(result.score.shuffled_p)
    elif effect.p is not None:
        stats["p, widened by √2" if result.n_held_out else "p"] = theme.p_value(effect.p)
    guide = "The verdict rests on the score itself, so no cutoff can flatter it."
    if result.survival:
        guide += (
            " The log-rank test compares only two marker groups and ignores the differences within each, so its p "
            "can be larger or smaller."
        )
    yield cohort.card("What decided", f"{guide} {result.grouping_sentence}".strip(), stats=stats, wide=True)


def kaplan_meier_card(cohort: CohortView) -> Iterator[Card]:
    rows = cohort.known("time", "group")
    if rows.empty:
        return
    found = survival_by_group(rows)
    stats = {}
    if found:
        medians = (found.median_sensitive, found.median_resistant)
        stats = {
            "Hazard ratio, sensitive over resistant": theme.effect_text(found.hazard),
            "Log-rank p": theme.p_value(found.logrank_p),
            "Medians, sensitive and resistant": _medians_text(*medians),
        }
    yield cohort.card(
        "Kaplan-Meier",
        "If the marker works, the sensitive curve stays above the resistant one. Bands are 95% intervals; ticks are "
        "censored patients." + ("" if found else " At this cutoff all patients fall in one group.") + cohort.how_tested,
        figure=survival.kaplan_meier_figure(rows, x=cohort.time_axis),
        data=survival.curve_table(rows),
        stats=stats,
    )


def roc_card(cohort: CohortView) -> Iterator[Card]:
    score = cohort.result.score
    if score.auc is None:
        return
    curves = _response_curve(cohort, f"AUC {theme.number(score.auc.value)}")
    figure = classification.roc_figure(curves)
    if calls := response_by_group(cohort.known("responder")):
        classification.mark_cutoff(figure, 1 - (calls.specificity or 0), calls.sensitivity or 0)
    responder = cohort.known("responder")["responder"]
    stats = {"AUC": theme.effect_text(score.auc)}
    stats["Responders"] = f"{responder.sum():,.0f} of {len(responder):,}"
    if score.brier is not None:
        stats["Brier score (0 is perfect)"] = theme.number(score.brier)
    yield cohort.card(
        "ROC",
        f"Finding responders, with {cohort.responders}, by their score. The diagonal is chance, and the "
        "upper left corner is perfect." + cohort.how_tested,
        figure=figure,
        data=classification.curves_table(curves),
        stats=stats,
    )


def score_against_outcome(cohort: CohortView) -> Iterator[Card]:
    if len(rows := cohort.known("time")):
        yield _quadrants(cohort, rows)
    elif len(rows := cohort.known("responder")):
        points = rows.assign(y=rows["score"], group=responder_names(rows))
        figure = scatter.strip_figure(points, x="Observed response", y=cohort.scale.label, colours=RESPONSE_COLOURS)
        figure.update_layout(shapes=[] if cohort.cutoff is None else [scatter.horizontal_line(cohort.cutoff)])
        guide = f"A {cohort.scale.sensitive} score predicts response. A dashed line marks the cutoff."
        guide += scatter.thinning_note(len(rows))
        yield cohort.card("Score by response", guide, figure=figure, data=rows[["sample", "score", "responder"]])
    if len(rows := cohort.known("observed")):
        points = rows.assign(x=rows["score"], y=rows["observed"])
        yield cohort.card(
            "Score against measured response",
            "Each point is a sample; a low measured value means sensitive."
            + scatter.thinning_note(len(rows))
            + cohort.how_tested,
            figure=scatter.scatter_figure(points, x=cohort.scale.label, y=cohort.result.labels.response, trend=True),
            data=rows[["sample", "score", "group", "observed"]],
            stats={"Spearman ρ": theme.effect_text(cohort.result.score.correlation or Effect(metric=""))},
        )


def _medians_text(*medians: float | None) -> str:
    if all(median is None for median in medians):
        return "neither is reached"
    return " and ".join(
        "not reached" if each is None else theme.number(each, 2 if each < 100 else 0) for each in medians
    )


def _overview(view: View) -> Card:
    names = {"cohort": "Cohort", "n": "Samples", "n_sensitive": "Called sensitive", "hazard_ratio": "Hazard ratio"}
    names |= {"logrank_p": "Log-rank p", "auc": "AUC", "spearman": "Spearman ρ"}
    table = cohort_table(view.summary.cohorts).filter(names).rename(columns=names)
    table["Verdict"] = [(cohort.verdict or "none").capitalize() for cohort in view.summary.cohorts]
    guide = "Each cohort has a verdict of its own. With several, expect about one in 40 to be supported by chance."
    return Card("All cohorts", guide, table=table, wide=True)


def _with_moved_cutoff(view: View, cohort: CohortView) -> tuple[CohortView, list[Slider]]:
    scores = cohort.rows["score"].to_numpy()
    if cohort.cutoff is None or np.ptp(scores) == 0:
        return cohort, []
    ends = np.append(scores, cohort.cutoff)
    step = scatter.round_step(np.ptp(ends) / 400)
    low, high = round(math.floor(ends.min() / step) * step, 12), round(math.ceil(ends.max() / step) * step, 12)
    key = f"cutoff{cohort.number}"
    cutoff = view.number(key, cohort.cutoff, low, high)
    grouped = cohort.rows["group"].notna()
    groups = cohort.rows["group"].mask(
        grouped, marker_groups(unit_scores(cohort.rows).to_numpy(), cutoff, cohort.scale)
    )
    moved = bool((groups != cohort.rows["group"])[grouped].any())
    slider = Slider(key, "Cutoff", low, high, step, cutoff)
    return replace(cohort, rows=cohort.rows.assign(group=groups), cutoff=cutoff, exploratory=moved), [slider]


def _heading(cohort: CohortView, sliders: list[Slider]) -> Card:
    result, score = cohort.result, cohort.result.score
    stats = {"Samples": f"{result.n:,}"}
    if cohort.cutoff is None:
        guide = "This cohort is too small for marker groups."
    else:
        stats["Called sensitive"] = f"{(cohort.rows['group'] == 'sensitive').sum():,}"
        cutoff = theme.significant(result.cutoff or 0)
        guide = f"The run cut the scores at {result.cutoff_source}, {cutoff}, without the outcomes. "
        guide += (
            "You have moved the cutoff, so the p-values below are too hopeful. The verdict does not change."
            if cohort.exploratory
            else "Drag the cutoff to explore others."
        )
    if score.hazard and score.hazard.value is not None:
        stats["Hazard ratio for a score one SD more sensitive"] = theme.effect_text(score.hazard)
    if score.shuffled_p is not None:
        stats["p by shuffling the outcomes"] = theme.p_value(score.shuffled_p)
    elif score.hazard and score.hazard.p is not None:
        stats["Cox p"] = theme.p_value(score.hazard.p)
    if result.n_held_out and score.effect:
        guide += " Intervals and p-values are widened by √2, because the scores are held out."
    if score.concordance is not None:
        stats["Concordance (0.5 is chance)"] = theme.number(score.concordance)
    stats["Share of the model's gene weights measured here"] = f"{1 - result.missing_weight:.0%}"
    return cohort.card("Marker groups", guide, text=[result.sentence], controls=sliders, stats=stats, wide=True)


def _response_curve(cohort: CohortView, name: str) -> classification.Curves:
    rows = cohort.known("responder")
    return {name: (rows["score"].to_numpy(), rows["responder"].to_numpy() == 1, cohort.scale.sensitive)}


def _precision_recall(cohort: CohortView) -> Iterator[Card]:
    if cohort.result.score.auc is None:
        return
    precision = theme.number(average_precision(classification.curves_table(_response_curve(cohort, ""))))
    curves, responder = (
        _response_curve(cohort, f"Average precision {precision}"),
        cohort.known("responder")["responder"],
    )
    yield cohort.card(
        "Precision and recall",
        "Precision is the share of responders among those called sensitive. The dashed line is guessing.",
        figure=classification.precision_recall_figure(curves),
        data=classification.curves_table(curves),
        stats={"Average precision": precision, "By guessing": theme.number(responder.mean())},
    )


def _confusion(cohort: CohortView) -> Iterator[Card]:
    if calls := response_by_group(cohort.known("responder")):
        yield cohort.card(
            "Calls against response",
            f"Numbers of patients by marker group and by response. Responders have {cohort.responders}. "
            "Right calls are at the upper left and the lower right.",
            figure=classification.confusion_figure(calls),
            data=pd.DataFrame([calls.model_dump()]),
            stats=classification.metric_stats(calls),
        )


def _quadrants(cohort: CohortView, rows: pd.DataFrame) -> Card:
    """Figure 3 of Li 2015."""
    points = rows.assign(x=rows["score"], y=rows["time"], censored=rows["event"] == 0)
    figure = scatter.scatter_figure(points, x=cohort.scale.label, y=cohort.time_axis)
    after, calls = cohort.result.labels.responder_after, response_by_group(rows)
    lines = [] if cohort.cutoff is None else [scatter.vertical_line(cohort.cutoff)]
    lines += [] if after is None else [scatter.horizontal_line(after)]
    labels = []
    if after is not None and calls:
        left = int(cohort.scale.sensitive == "high")
        corners = {"true_positives": (left, 1), "false_positives": (left, 0)}
        corners |= {"false_negatives": (1 - left, 1), "true_negatives": (1 - left, 0)}
        style = {"xref": "paper", "yref": "paper", "showarrow": False, "borderpad": 5, "font": {"size": 11}}
        labels = [
            style | {"x": x, "y": y, "text": f"{name.replace('_', ' ').capitalize()}: {getattr(calls, name):,}"}
            for name, (x, y) in corners.items()
        ]
    last, rho = rows["time"].max() or 1.0, cohort.result.score.time_correlation
    figure.update_layout(shapes=lines, annotations=labels, height=420, yaxis_range=[-0.11 * last, 1.13 * last])
    return cohort.card(
        "Score against time",
        f"If the model is right, {cohort.scale.sensitive} scores go with long times. Dashed lines mark the cutoff and "
        "any time that defines a responder." + scatter.thinning_note(len(rows)),
        figure=figure,
        data=rows[["sample", "score", "group", "time", "event"]],
        stats={"Spearman ρ of resistance with time (negative is right)": theme.number(rho and -rho)},
    )


def _scores(cohort: CohortView) -> Iterator[Card]:
    names = {"sample": "Sample", "score": cohort.scale.label, "group": "Marker group", "basis": "Score is"}
    table = cohort.rows.sort_values("score", ascending=cohort.scale.sensitive == "low")[list(names)]
    guide = (
        "Every sample, the most sensitive first. An external score is of a sample whose outcome the model never saw. "
        "Click a sample to open its page."
    )
    opens = Opens("sample", tab="One sample", column="Sample")
    yield cohort.card("Scores", guide, table=table.rename(columns=names), opens=opens)
