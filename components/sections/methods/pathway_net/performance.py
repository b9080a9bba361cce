"""ROC, precision-recall and the six metrics: held out, in the blind test, and as Kim reports them."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.stats.classification import average_roc, threshold_curve
from analysis.stats.matrices import thin
from components import theme
from components.cards import Card, Choice, View
from components.figures import classification, scatter
from components.sections.methods.pathway_net.naming import figures_of, other_class, tuning_words

METRICS = {"brier": "Brier score", "accuracy": "Accuracy", "precision": "Precision", "recall": "Recall"}
METRICS |= {"f1": "F1", "mcc": "MCC"}
PENALTIES = {"chosen": "Chosen α", "ridge": "Ridge (α = 0)", "half": "α = 0.5", "lasso": "Lasso (α = 1)"}
COLOURS = {
    ("held out", "chosen"): theme.INK,
    ("blind test", "chosen"): theme.HIGHLIGHT,
    ("as published", "chosen"): theme.ACCENT,
    ("as published", "retuned"): theme.CATEGORIES[1],
}
MAX_STUDY_ROWS = 40
PANELS_IN_A_ROW, PANEL_HEIGHT = 4, 235

Key = tuple[str, str]  # an evaluation, and a variant of the penalty
Series = Mapping[str, tuple[Key, str]]  # a curve's name -> its key and colour


def held_out(view: View) -> Iterator[Card]:
    """Yield the ROC curves of the held-out samples and the blind test, and the AUC in each study."""
    figures = _figures(view)
    series = {name: each for name, each in _evaluations(view).items() if each[0][0] != "as published"}
    figure, data = _roc(view, series)
    left_out = "study" if figures_of(view).by_study else "fold"
    yield Card(
        "ROC: held-out " + ("studies" if figures_of(view).by_study else "samples"),
        f"Finding the {other_class(view)} samples with a model that never saw their {left_out}. The curve is the mean "
        f"of each {left_out}'s own, so its area is the AUC. The diagonal is chance.",
        figure=figure,
        data=data,
        stats={f"{name}, AUC": _auc_text(figures.loc[key]) for name, (key, _) in series.items()},
    )
    studies, rows = _largest_studies(view), []
    for name, (key, colour) in series.items():
        own = studies[studies["role"] == key[0]]
        if len(own) > 1 or len(series) > 1:
            names = [f"{study[:26]} (n = {n:,})" for study, n in zip(own["study"], own["n"], strict=True)]
            rows.append(own.assign(name=names, colour=theme.translucent(colour, 0.5)))
        rows.append(figures.loc[[key]].assign(name=f"{name}, overall", colour=colour))
    table = pd.concat(rows).rename(columns={"auc": "value", "auc_low": "low", "auc_high": "high"})
    figure = scatter.interval_figure(table, x="AUC (95% interval)", chance=0.5).update_xaxes(range=[-0.02, 1.02])
    yield Card(
        "AUC in each study",
        "One half is chance. A small study has a wide interval even if all its samples are in the right order."
        + f" The {MAX_STUDY_ROWS} largest are drawn." * (len(studies) == MAX_STUDY_ROWS),
        figure=figure.update_layout(height=max(420, figure.layout.height)),
        data=table[["name", "value", "low", "high"]],
    )


def each_study(view: View) -> Iterator[Card]:
    """Yield the ROC curve of each held-out or blind study, the weakest first."""
    studies = _largest_studies(view).sort_values("auc", kind="stable")
    if len(studies) < 2:
        return
    curves = []
    for study, role in studies[["study", "role"]].to_numpy():
        rows = _rows(view, (role, "chosen"))
        curves.append(mean_roc(rows[rows["study"] == study]).assign(study=study, role=role))
    yield Card(
        "ROC of each study",
        "The weakest first. The mean curve can hide a study in which the model fails: one whose curve lies below the "
        "diagonal is orange." + f" The {MAX_STUDY_ROWS} largest are drawn." * (len(studies) == MAX_STUDY_ROWS),
        figure=_study_panels(studies, curves),
        data=pd.concat(curves, ignore_index=True),
        stats={"Studies below chance": f"{(studies['auc'] < 0.5).sum()} of {len(studies)}"},
        wide=True,
    )


def evaluations(view: View) -> Iterator[Card]:
    """Yield the curves and metrics of the chosen penalty: held out, in the blind test and as published."""
    yield from _compare(
        view,
        _evaluations(view),
        "held out and as published",
        "The as-published curves are optimistic: the pathway curves saw every class label first.",
    )


def penalties(view: View) -> Iterator[Card]:
    """Yield the comparison of the chosen α with ridge, α = 0.5 and lasso."""
    offered = {name: name.capitalize() for name in view.tables["performance"]["evaluation"].unique()}
    evaluation = view.choice("evaluation", list(offered))
    table = view.tables["performance"].query("evaluation == @evaluation and variant != 'retuned'")
    yield Card(
        "Four penalties compared",
        "Each has its own tuned λ. α, λ and the number of pathways are the final model's; every held-out fold chose "
        "its own.",
        table=pd.DataFrame(
            {
                "Penalty": table["variant"].map(PENALTIES),
                "α": table["alpha"],
                "λ": table["lambda"],
                "Pathways": table["pathways"],
                "AUC (95% interval)": table.apply(_auc_text, axis=1),
                **{words: table[name] for name, words in METRICS.items()},
            }
        ),
        data=table,
        controls=[Choice("evaluation", "Judged", offered, evaluation)],
        badge="Optimistic" if evaluation == "as published" else None,
        wide=True,
    )
    colours = cycle([theme.INK, *theme.CATEGORIES])
    series = {words: ((evaluation, variant), next(colours)) for variant, words in PENALTIES.items()}
    yield from _compare(view, series, f"four penalties, {evaluation}", "Small gaps between penalties are often chance.")


def _figures(view: View) -> pd.DataFrame:
    return view.tables["performance"].set_index(["evaluation", "variant"])


def _largest_studies(view: View) -> pd.DataFrame:
    return view.tables["studies"].dropna(subset="auc").nlargest(MAX_STUDY_ROWS, "n").sort_index()


def _study_panels(studies: pd.DataFrame, curves: list[pd.DataFrame]) -> go.Figure:
    columns = min(len(studies), PANELS_IN_A_ROW)
    rows = math.ceil(len(studies) / columns)
    unit = {"range": [-0.03, 1.03], "dtick": 0.5, "tickfont": {"size": 11}}
    layout: dict[str, Any] = {"annotations": [], "shapes": [], "template": {}, "showlegend": False}
    traces = []
    for number, (study, curve) in enumerate(zip(studies.to_dict("records"), curves, strict=True)):
        (row, column), axis = divmod(number, columns), str(number + 1) if number else ""
        x_title = {"text": "1 − specificity" * (number + columns >= len(studies))}
        across, down = [column / columns, (column + 0.82) / columns], [1 - (row + 1) / rows, 1 - (row + 0.3) / rows]
        layout[f"xaxis{axis}"] = unit | {"domain": across, "anchor": f"y{axis}", "title": x_title}
        y_title = {"text": "Sensitivity" * (column == 0)}
        layout[f"yaxis{axis}"] = unit | {"domain": down, "anchor": f"x{axis}", "title": y_title}
        layout["shapes"].append(classification.DIAGONAL | {"xref": f"x{axis}", "yref": f"y{axis}"})
        name = theme.plain(study["study"], 22) + " (blind)" * (study["role"] == "blind test")
        text = f"<b>{name}</b><br>AUC {theme.number(study['auc'])}, n = {study['n']:,}"
        place = {"xref": f"x{axis} domain", "yref": f"y{axis} domain", "x": 0.5, "y": 1, "yanchor": "bottom"}
        layout["annotations"].append(place | {"text": text, "showarrow": False, "font": {"size": 12}})
        colour = theme.RESISTANT if study["auc"] < 0.5 else theme.INK
        traces.append(_roc_trace(curve, name, colour).update(xaxis=f"x{axis}", yaxis=f"y{axis}"))
    return go.Figure(traces, layout | {"height": 50 + PANEL_HEIGHT * rows, "margin": {"t": 0}})


def _evaluations(view: View) -> Series:
    def name(evaluation: str, variant: str) -> str:
        return evaluation.capitalize() + f", {tuning_words(view, variant)}" * (evaluation == "as published")

    return {name(*key): (key, colour) for key, colour in COLOURS.items() if key in _figures(view).index}


def _rows(view: View, key: Key) -> pd.DataFrame:
    table = view.tables["_compared"]
    return table[(table["evaluation"] == key[0]) & (table["variant"] == key[1])]


def _auc_text(figures: pd.Series) -> str:
    return theme.interval(figures["auc"], figures["auc_low"], figures["auc_high"], chance=0.5)


def _compare(view: View, series: Series, subject: str, caution: str) -> Iterator[Card]:
    figure, data = _roc(view, series)
    yield Card(f"ROC: {subject}", f"{caution} The diagonal is chance.", figure=figure, data=data)
    rows = {name: own for name, (key, _) in series.items() if (own := _rows(view, key))["positive"].nunique() == 2}
    if rows:
        curves = {name: (own["score"].to_numpy(), own["positive"].to_numpy()) for name, own in rows.items()}
        figure = classification.precision_recall_figure(curves, colours=[series[name][1] for name in curves])
        yield Card(
            f"Precision and recall: {subject}",
            f"Finding the {other_class(view)} samples, with the studies pooled. The dashed line is chance.",
            figure=_with_room_for_legend(figure, len(series)),
            data=classification.curves_table(curves),
        )
    table = _figures(view).loc[[key for key, _ in series.values()], list(METRICS)].set_axis(list(series))
    figure = theme.new_figure(x="Metric", y="Value", height=340, barmode="group", bargap=0.25)
    for name, values in table.iterrows():
        figure.add_bar(
            x=list(METRICS.values()),
            y=values,
            name=name,
            marker_color=series[str(name)][1],
            text=[theme.number(value) for value in values],
            textposition="outside",
            textfont_size=11,
            cliponaxis=False,
            hoverinfo="skip",
        )
    lowest = np.nanmin(table.to_numpy())
    yield Card(
        f"Six metrics: {subject}",
        f"A sample is called {other_class(view)} above a probability of one half. Higher is better, except for the "
        "Brier score (the mean squared error). MCC is the Matthews correlation, which is 0 by chance.",
        figure=figure.update_yaxes(range=[lowest - 0.12 if lowest < 0 else 0, 1.1]),
        data=table.reset_index(names="model"),
        wide=True,
    )


def _roc(view: View, series: Series) -> tuple[go.Figure, pd.DataFrame]:
    figure, tables, figures = classification.roc_figure({}), [], _figures(view)
    for name, (key, colour) in series.items():
        curve = mean_roc(_rows(view, key))
        tables.append(curve.assign(curve=name))
        figure.add_trace(_roc_trace(curve, f"{name}: AUC {theme.number(figures.loc[key, 'auc'])}", colour))
    return _with_room_for_legend(figure, len(series)), pd.concat(tables, ignore_index=True)


def _roc_trace(curve: pd.DataFrame, name: str, colour: str) -> go.Scatter:
    drawn = curve.iloc[thin(len(curve), classification.MAX_VERTICES)]
    return go.Scatter(
        x=drawn["false_positive_rate"].to_numpy(np.float32),
        y=drawn["sensitivity"].to_numpy(np.float32),
        mode="lines",
        line={"color": colour, "width": 2.2},
        name=name,
        showlegend=True,
        hovertemplate="%{x:.2f}, %{y:.2f}<extra></extra>",
    )


def _with_room_for_legend(figure: go.Figure, entries: int) -> go.Figure:
    legend = {"orientation": "v", "x": 0.5, "xanchor": "center"}
    return figure.update_layout(legend=legend, margin_t=20 + 20 * entries, height=400 + 20 * entries)


def mean_roc(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the mean ROC curve of the strata of `rows`, as `false_positive_rate` and `sensitivity`.

    Each stratum is weighted by its number of pairs, so the area is the AUC within strata.
    """
    strata = [own for _, own in rows.groupby("stratum") if own["positive"].nunique() == 2]
    curves = [threshold_curve(own["score"].to_numpy(), own["positive"].to_numpy()) for own in strata]
    pairs = [own["positive"].sum() * (~own["positive"]).sum() for own in strata]
    return average_roc([(curve["false_positive_rate"], curve["sensitivity"]) for curve in curves], pairs)
