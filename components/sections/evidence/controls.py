"""Where the model stands among its controls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.evidence.control_cohorts import RANDOM
from analysis.evidence.controls import ControlsFigures
from analysis.evidence.tissue_control import DIFFERENCE, TISSUE
from components import theme
from components.cards import Card, View
from components.figures.drawn_values import as_drawn
from components.figures.scatter import interval_figure, vertical_line
from components.sections.evidence.heading import heading
from components.sections.evidence.tumour_content import tumour_content

BINS = 40
MAX_DRUGS = 14
HEIGHT = 380
THIS_MODEL = "This model"


def ranks(view: View) -> Iterator[Card]:
    if "control_ranks" not in view.tables:
        return
    controls, figures = view.tables["controls"], view.summary.figures.read_as(ControlsFigures)
    for _, rank in view.tables["control_ranks"].iterrows():
        rows = controls[(controls["cohort"] == rank["cohort"]) & (controls["control"] == rank["control"])]
        axis = f"{rank['statistic']} (higher is better)"
        if rank["control"] == RANDOM:
            guide = f"The model should lie right of nearly all; dashed is chance. {figures.random_signature}"
            figure, data = _histogram(rows["value"], rank, axis), rows[["value"]]
        else:
            guide = "Each is a ridge model of another drug. If many do as well, the model is not specific to its drug."
            guide += f" The best {MAX_DRUGS} are drawn." if len(rows) > MAX_DRUGS else ""
            figure, data = _leaders(rows, rank, axis), rows[["drug", "value"]]
            data = pd.concat([data, pd.DataFrame({"drug": [THIS_MODEL], "value": rank["model"]})])
            data = data.sort_values("value", ascending=False)
        yield Card(
            f"Against {rank['control']}: {rank['cohort']}",
            guide,
            figure=figure,
            data=data.rename(columns={"drug": "Drug", "value": rank["statistic"]}),
            downloads=[as_drawn(figure, "control-histogram.tsv")] if rank["control"] == RANDOM else [],
            stats={
                "Do as well as the model": f"{rank['as_good']:,} of {rank['controls']:,}",
                "Rank p": theme.p_value(rank["p"]),
                f"Within the best {figures.top_share * 100:g}%": "yes" if rank["passed"] else "no",
            },
        )


def _padded(values: list[float]) -> list[float]:
    room = 0.06 * float(np.ptp(values))
    return [min(values) - room, max(values) + room]


def _histogram(values: pd.Series, rank: pd.Series, axis: str) -> go.Figure:
    counts, edges = np.histogram(values, BINS)
    figure = theme.new_figure(
        x=axis, y="Random signatures", height=HEIGHT, bargap=0.05, shapes=[vertical_line(rank["chance"])]
    )
    figure.add_bar(x=(edges[1:] + edges[:-1]) / 2, y=counts, marker_color=theme.FAINT, name="Random signatures")
    ends = [*edges[[0, -1]], rank["model"], rank["chance"]]
    figure.update_xaxes(range=_padded(ends))
    line = {"color": theme.ACCENT, "width": 3}
    name = f"{THIS_MODEL} ({theme.number(rank['model'])})"
    return figure.add_scatter(x=[rank["model"]] * 2, y=[0, 1.05 * counts.max()], mode="lines", line=line, name=name)


def _leaders(rows: pd.DataFrame, rank: pd.Series, axis: str) -> go.Figure:
    """The best drugs and the model, each with its place among all."""
    ours = pd.DataFrame({"drug": [THIS_MODEL], "value": rank["model"], "colour": theme.ACCENT})
    everyone = pd.concat([rows.assign(colour=theme.NEUTRAL), ours])
    everyone = everyone.sort_values("value", ascending=False, kind="stable", ignore_index=True)
    drawn = everyone[(everyone.index < MAX_DRUGS) | (everyone["colour"] == theme.ACCENT)]
    names = [f"{place + 1}. {drug}" for place, drug in drawn["drug"].items()]
    figure = interval_figure(drawn.assign(name=names, low=np.nan, high=np.nan), x=axis, chance=rank["chance"])
    figure.update_xaxes(range=_padded([*drawn["value"], rank["chance"]]))
    return figure.update_layout(
        height=HEIGHT, yaxis={"showgrid": True, "gridcolor": theme.translucent(theme.FAINT, 0.4)}
    )


def tissue(view: View) -> Iterator[Card]:
    if "tissue_control" not in view.tables:
        return
    table = view.tables["tissue_control"]
    colours = table["predictor"].map({TISSUE: theme.NEUTRAL, DIFFERENCE: theme.INK}).fillna(theme.ACCENT)
    yield Card(
        "Against tissue means: held-out cell lines",
        "The control predicts each line by its tissue's mean. The model beats it if the difference lies right of 0. "
        "Bars are 95% intervals.",
        figure=interval_figure(table.assign(name=table["predictor"], colour=colours), x="Held-out Pearson r"),
        data=table,
        stats={row.predictor: theme.interval(row.value, row.low, row.high, chance=0) for row in table.itertuples()},
        wide=True,
    )


TABS = {"Controls": (heading, ranks, tumour_content, tissue)}
