"""Every model on every arm: Kaplan-Meier plots or response rates, the accuracies, and the interaction test."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from analysis.evidence.specificity import SpecificityFigures
from analysis.validation.assess import judged_rows
from components import theme
from components.cards import Card, Download, View
from components.figures.forest import log_axis
from components.figures.scatter import interval_figure
from components.figures.survival import curve_table, curve_traces
from components.sections.cohort_view import responder_words, time_title
from components.sections.evidence.heading import heading
from components.tables import to_tsv

# In pixels: one plot, the titles above it, and the axis below the last.
PLOT, TITLES, AXIS = 210, 100, 55
GAP = 0.045


def _time_label(view: View) -> str:
    return view.summary.figures.read_as(SpecificityFigures).time_label


def grid(view: View) -> Iterator[Card]:
    cells, scores, time_label = view.tables["specificity"], view.tables["arm_scores"], _time_label(view)
    models, arms = cells["model"].nunique(), cells["arm"].nunique()
    inner, width = models * (PLOT + TITLES), (1 - GAP * (arms - 1)) / arms
    traces: list[go.Scatter | go.Bar] = []
    titles = []
    layout: dict[str, Any] = {"template": {}, "height": inner + AXIS + 5, "margin": {"t": 5, "b": AXIS}}
    for number, cell in enumerate(cells.itertuples()):
        row, column = divmod(number, arms)
        x, y = (f"{axis}{number + 1 if number else ''}" for axis in "xy")
        left, bottom = column * (width + GAP), 1 - (row + 1) / models
        across = _time_axis(time_label, scores) if time_label else {"title": "Marker group", "type": "category"}
        share = "Share without the event" if time_label else "Share who responded"
        layout[f"xaxis{x[1:]}"] = across | {"anchor": y, "domain": [left, min(1, left + width)]}
        layout[f"yaxis{y[1:]}"] = {"anchor": x, "domain": [bottom, bottom + PLOT / inner], "range": [0, 1.03]}
        layout[f"yaxis{y[1:]}"]["title"] = "" if column else share
        if row < models - 1:
            layout[f"xaxis{x[1:]}"]["title"] = ""
        rows = judged_rows(scores[(scores["model"] == cell.model) & (scores["arm"] == cell.arm)])
        for trace in _curves(rows) if time_label else _response_rates(rows):
            first = trace.showlegend is None and trace.name not in {drawn.name for drawn in traces}
            traces.append(trace.update(xaxis=x, yaxis=y, showlegend=first))
        place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom"}
        titles.append(place | {"text": _title(cell, arms, bool(time_label)), "showarrow": False, "align": "left"})
    font = {"font": {"size": 13 if arms < 4 else 11}}
    figure = go.Figure(
        traces, layout | {"annotations": [title | font for title in titles], "legend": {"y": 1 - 25 / inner}}
    )
    yield Card(
        "Every model on every arm",
        "A drug-specific marker parts the groups in its own arm (bold title) and not in the others."
        + (" HR is the hazard ratio of sensitive over resistant, with its 95% interval." if time_label else ""),
        figure=figure,
        data=scores[["model", "arm", "sample", "score", "group", "time", "event", "responder"]],
        downloads=[Download("As drawn", "specificity.tsv", lambda: to_tsv(_drawn(scores, bool(time_label))))],
        badge="In sample" if cells["in_sample"].any() else None,
        wide=True,
    )


def _drawn(scores: pd.DataFrame, survival: bool) -> pd.DataFrame:
    """The steps of each panel's curves, or its response rates."""
    panels = {}
    for names, rows in scores.groupby(["model", "arm"], sort=False):
        known = judged_rows(rows).dropna(subset=["group", "time" if survival else "responder"])
        if len(known):
            panels[names] = curve_table(known) if survival else known.groupby("group")["responder"].mean().reset_index()
    return pd.concat(panels, names=["model", "arm"]).reset_index(["model", "arm"]) if panels else pd.DataFrame()


def _time_axis(label: str, scores: pd.DataFrame) -> dict[str, Any]:
    return {"title": theme.plain(time_title(label)), "range": [0, 1.03 * scores["time"].max()]}


def _curves(rows: pd.DataFrame) -> Iterator[go.Scatter]:
    for group, colour in theme.GROUPS.items():
        if len(part := rows[rows["group"] == group].dropna(subset="time")):
            yield from curve_traces(part, f"Called {group}", colour)


def _response_rates(rows: pd.DataFrame) -> Iterator[go.Bar]:
    for group, colour in theme.GROUPS.items():
        if len(responded := rows.loc[rows["group"] == group, "responder"].dropna()):
            bar = {"x": [group.capitalize()], "y": [responded.mean()], "width": 0.5, "showlegend": False}
            yield go.Bar(**bar, marker_color=colour, text=[f"{responded.sum():,.0f} of {len(responded):,}"], name=group)


def _title(cell: Any, arms: int, survival: bool) -> str:
    letters = 60 // arms
    name = f"{theme.plain(cell.model, letters)} model, {theme.plain(cell.arm, letters)} arm"
    if arms > 3:
        name = f"{theme.plain(cell.model, letters + 4)} model<br>{theme.plain(cell.arm, letters + 4)} arm"
    if survival:
        figures = f"HR {theme.interval(cell.hazard_ratio, cell.hazard_ratio_low, cell.hazard_ratio_high, chance=1)}"
        figures += f", log-rank p = {theme.p_value(cell.logrank_p)}" if arms < 4 else ""
    else:
        figures = f"AUC {theme.interval(cell.auc, cell.auc_low, cell.auc_high, chance=0.5)}"
    if arms < 3 and pd.notna(cell.n_sensitive):
        figures += f"<br>{cell.n_sensitive:,.0f} of {cell.n:,} called sensitive"
    return f"{f'<b>{name}</b>' if cell.own_arm else name}<br>{'In sample: ' * cell.in_sample}{figures}"


def accuracies(view: View) -> Iterator[Card]:
    cells = view.tables["specificity"]
    rules = [responder_words(str(label), _time_label(view)) for label in cells["responder_label"]]
    cells = cells.assign(responder_label=rules)
    names = {"model": "Model", "arm": "Arm", "n": "Patients", "n_sensitive": "Called sensitive"}
    names |= {"responder_label": "Responders have", "auc": "AUC", "accuracy": "Accuracy", "sensitivity": "Sensitivity"}
    names |= {"specificity": "Specificity", "ppv": "PPV", "npv": "NPV", "verdict": "Verdict on the score"}
    yield Card(
        "Accuracy on every arm",
        "How well the marker groups match response. PPV is the share of responders among those called sensitive, and "
        "NPV of non-responders among the rest.",
        table=cells[list(names)].round(2).rename(columns=names),
        wide=True,
    )


def interaction(view: View) -> Iterator[Card]:
    cells = view.tables["specificity"]
    # Where a model's own arm is not known, each arm's test is given.
    cells = cells[cells["own_arm"] | ~cells.groupby("model")["own_arm"].transform("any")]
    rows = cells.rename(columns={"interaction_ratio": "value", "interaction_low": "low", "interaction_high": "high"})
    rows = rows.dropna(subset="value")
    if rows.empty:
        return
    # Ratios are for a score one SD more sensitive, so the arm in which it works has the lower hazard ratio.
    kind, order = ("hazard", "other arms over this one") if _time_label(view) else ("odds", "this arm over the others")
    rows = rows.assign(name=rows["model"] + " model, " + rows["arm"] + " arm")
    figure = interval_figure(rows, x=f"Ratio of {kind} ratios per SD, {order}", chance=1)
    figure.update_xaxes(log_axis(rows[["value", "low", "high"]].to_numpy()), autorange=False)
    figure.update_layout(height=130 + 30 * len(rows))
    figure.update_yaxes(ticktext=[theme.plain(name, 70) for name in rows["name"]])
    yield Card(
        "Marker × treatment test",
        "Right of 1, the score matters more in this arm than in the others: a predictive marker. A prognostic marker "
        "lies at 1. Bars are 95% intervals.",
        figure=figure,
        data=rows[["model", "arm", "value", "low", "high", "interaction_p"]],
        stats={
            row.name: f"{theme.interval(row.value, row.low, row.high, chance=1)}, "
            f"p = {theme.p_value(row.interaction_p)}"
            for row in rows.itertuples()
        },
        wide=True,
    )


TABS = {"Drug specificity": (heading, grid, interaction, accuracies)}
