"""How the model did on units that it never saw."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit

from analysis.methods.elastic_net.evaluation import accuracy, cells
from analysis.methods.elastic_net.figures import ElasticNetFigures
from analysis.spec import OutcomeKind
from analysis.stats.effect import Effect, chance_of
from analysis.stats.intervals import CROSS_VALIDATED
from analysis.stats.prediction import calibration, time_dependent_auc, time_dependent_roc
from analysis.stats.strata import rank_within
from analysis.stats.survival import log_rank
from components import theme
from components.cards import Card, Choice, View
from components.figures import classification, scatter, survival
from components.figures.forest import ForestRow, forest_figure, forest_table
from components.sections import answer
from components.sections.cohort_view import RESPONSE_COLOURS, responder_names, time_in_words, time_title

MAX_STUDIES = 30
CALIBRATION_GROUPS = 4


def figures_of(view: View) -> ElasticNetFigures:
    """Return the run's own figures."""
    return view.summary.figures.read_as(ElasticNetFigures)


def outcomes(view: View) -> Iterator[Card]:
    """Yield the held-out scores against the outcome that was learnt."""
    rows, kind = view.tables["held_out"], _kind(view)
    if kind == "response":
        yield from answer.held_out(view)
        return
    figure = accuracy(rows, kind)
    headline = {f"{figure.metric}, within folds": theme.effect_text(figure)}
    place = rank_within(rows["score"].to_numpy(), cells(rows))
    if kind == "survival":
        rows, high = rows.assign(group=np.where(place > 0, "resistant", "sensitive")), place > 0
        p = log_rank(rows["time"].to_numpy(), rows["event"].to_numpy(), high, CROSS_VALIDATED, cells(rows))
        yield Card(
            "Held-out survival",
            "Each patient is scored by a model that never saw them, and cut at the median of their fold and stratum.",
            figure=survival.kaplan_meier_figure(rows, x=time_title(figures_of(view).time_label)),
            data=survival.curve_table(rows),
            stats={
                **headline,
                "Log-rank p": theme.p_value(p),
                "Events": f"{rows['event'].sum():,.0f} of {len(rows):,}",
            },
        )
        yield replace(_time_dependent_roc(view, figures_of(view).horizons[0]), title="Held-out ROC")
        return
    curves: classification.Curves = {"Held-out score": (place, rows["responder"].to_numpy() == 1, "low")}
    yield Card(
        "Held-out ROC",
        "Finding the responders by their score's rank within its fold and stratum. The diagonal is chance.",
        figure=classification.roc_figure(curves),
        data=classification.curves_table(curves),
        stats={**headline, "Responders": f"{rows['responder'].sum():,.0f} of {len(rows):,}"},
    )
    points = rows.assign(y=rows["score"], group=responder_names(rows))
    yield Card(
        "Held-out scores",
        "Each sample is scored by a model that never saw it. If the model is right, responders lie lower.",
        figure=scatter.strip_figure(points, x="Observed class", y=view.summary.scale.label, colours=RESPONSE_COLOURS),
        data=rows,
    )


def beside_covariates(view: View) -> Iterator[Card]:
    """With covariates, yield the held-out accuracy of these alone, of the genes alone, and of both."""
    figures, genes = figures_of(view), view.summary.held_out
    if figures.clinical and figures.combined and genes:
        effects = {"Covariates alone": figures.clinical, "Gene score alone": genes, "Both together": figures.combined}
        card = _forest(view, "Genes beside the clinical covariates", effects)
        stats = (
            {f"{figures.gain.metric}, over the covariates alone": theme.effect_text(figures.gain)}
            if figures.gain
            else {}
        )
        guide = (
            f"Held out on the same folds, with {', '.join(figures.covariates)}. "
            "If the genes add anything, both together beat the covariates alone."
        )
        yield replace(card, guide=guide, stats=stats)


def by_study(view: View) -> Iterator[Card]:
    """Yield the held-out accuracy in each study or, with one study, in each fold."""
    rows = view.tables["held_out"]
    part = "study" if rows["study"].nunique() > 1 else "fold"
    names = rows["study"] if part == "study" else "Fold " + (rows["fold"] + 1).astype(str)
    largest = names.value_counts().head(MAX_STUDIES).sort_index()
    effects = {f"{name} (n = {n:,})": accuracy(rows[names == name], _kind(view)) for name, n in largest.items()}
    yield _forest(view, f"Held-out accuracy in each {part}", {"All": accuracy(rows, _kind(view)), **effects})


def at_a_horizon(view: View) -> Iterator[Card]:
    """For survival, yield the ROC curve and the calibration at a time that the reader chooses."""
    figures, rows = figures_of(view), view.tables["held_out"]
    if not figures.horizons:
        return
    number = view.choice("horizon", [str(number) for number in range(len(figures.horizons))])
    horizon = figures.horizons[int(number)]
    offered = {str(figures.horizons.index(time)): _when(view, time) for time in sorted(figures.horizons)}
    yield replace(_time_dependent_roc(view, horizon), controls=[Choice("horizon", "Time", offered, number)])
    time, event, predicted = (rows[name].to_numpy() for name in ("time", "event", f"survival_{number}"))
    table = calibration(time, event, predicted, horizon, CALIBRATION_GROUPS)
    yield _calibration_card(table, f"share without the event at {_when(view, horizon)}")


def response_calibration(view: View) -> Iterator[Card]:
    """For two classes, yield the predicted against the observed share of responders."""
    from scipy.stats import binomtest

    if _kind(view) != "classes":
        return
    rows = view.tables["held_out"]
    rows = rows.assign(predicted=expit(-rows["combined" if "combined" in rows else "score"]))
    records = []
    for _, own in rows.groupby(np.ceil(rows["predicted"].rank(pct=True) * CALIBRATION_GROUPS)):
        test = binomtest(int(own["responder"].sum()), len(own))
        records.append([len(own), own["predicted"].mean(), test.statistic, *test.proportion_ci(method="wilson")])
    table = pd.DataFrame(records, columns=["n", "predicted", "observed", "low", "high"])
    yield replace(_calibration_card(table, "share of responders"), wide=True)


def _kind(view: View) -> OutcomeKind:
    return view.summary.target.kind if view.summary.target else "response"


def _when(view: View, time: float) -> str:
    return time_in_words(time, figures_of(view).time_label)


def _time_dependent_roc(view: View, horizon: float) -> Card:
    rows = view.tables["held_out"]
    time, event, risk = (rows[name].to_numpy() for name in ("time", "event", "score"))
    area = time_dependent_auc(time, event, risk, horizon, cells(rows), CROSS_VALIDATED)
    when = _when(view, horizon)
    if area.value is None:
        return Card("Time-dependent ROC", f"No fold has both an event by {when} and a patient followed for longer.")
    curve = time_dependent_roc(time, event, risk, horizon, cells(rows))
    figure = _with_diagonal("1 − specificity", "Sensitivity")
    line = {"color": theme.ACCENT, "width": 2.2}
    figure.add_scatter(x=curve["false_positive_rate"], y=curve["sensitivity"], mode="lines", line=line, name="ROC")
    return Card(
        "Time-dependent ROC",
        f"Finding those with an event by {when}, from their held-out score and "
        "allowing for censoring. The diagonal is chance.",
        figure=figure,
        data=curve,
        stats={f"AUC at {when}": theme.effect_text(area)},
    )


def _calibration_card(table: pd.DataFrame, share: str) -> Card:
    figure = _with_diagonal(f"Predicted {share}", f"Observed {share}")
    figure.add_scatter(
        x=table["predicted"],
        y=table["observed"],
        mode="markers",
        marker={"size": 9, "color": theme.ACCENT},
        error_y=scatter.error_bars(table, "observed"),
        hovertemplate="%{x:.0%} predicted, %{y:.0%} observed<extra></extra>",
    )
    guide = "Quarters of the held-out predictions, with 95% intervals. Well-calibrated ones lie on the diagonal."
    return Card("Calibration", guide, figure=figure, data=table)


def _with_diagonal(x: str, y: str) -> go.Figure:
    return classification.unit_square(x, y).update_layout(shapes=[classification.DIAGONAL], showlegend=False)


def _forest(view: View, title: str, effects: Mapping[str, Effect]) -> Card:
    rows = [ForestRow(name, effect) for name, effect in effects.items()]
    metric = next(iter(effects.values())).metric
    figure = forest_figure(rows, x=f"Held-out {theme.in_sentence(metric)}", chance=chance_of(metric))
    guide = "Bars are 95% intervals, and the dashed line is chance."
    return Card(title, guide, figure=figure, data=forest_table(rows)[["name", "value", "low", "high"]], wide=True)
