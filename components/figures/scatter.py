"""Scatter plots, strip plots and dot plots with intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.stats.matrices import thin
from components import theme

MAX_POINTS = 2000
DASHED = {"color": theme.NEUTRAL, "width": 1, "dash": "dash"}


def thinning_note(count: int) -> str:
    return f" {MAX_POINTS:,} of the {count:,} samples are drawn." if count > MAX_POINTS else ""


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on, at any power of ten, that is no smaller."""
    return next(
        step for factor in (1, 2, 5, 10) if (step := float(f"{factor}e{np.floor(np.log10(least)):.0f}")) >= least
    )


def vertical_line(x: float) -> dict[str, Any]:
    return {"type": "line", "x0": x, "x1": x, "yref": "y domain", "y0": 0, "y1": 1, "line": DASHED, "layer": "below"}


def horizontal_line(y: float) -> dict[str, Any]:
    return {"type": "line", "y0": y, "y1": y, "xref": "x domain", "x0": 0, "x1": 1, "line": DASHED, "layer": "below"}


def error_bars(rows: pd.DataFrame, value: str = "value") -> dict[str, Any]:
    """Return Plotly's bars from the `low` to the `high` of each row, around its column `value`."""
    lengths = {"array": rows["high"] - rows[value], "arrayminus": rows[value] - rows["low"]}
    return lengths | {"width": 0, "thickness": 1.2, "color": theme.NEUTRAL}


def scatter_figure(
    points: pd.DataFrame, *, x: str, y: str, colours: Mapping[str, str] = theme.GROUPS, trend: bool = False
) -> go.Figure:
    """`points` has x and y, and may have sample (for hover), group (a key of `colours`) and censored."""
    points = points.dropna(subset=["x", "y"])
    drawn = points.iloc[thin(len(points), MAX_POINTS)]
    group = drawn["group"].fillna("") if "group" in drawn else pd.Series("", index=drawn.index)
    censored = drawn["censored"] if "censored" in drawn else pd.Series(False, index=drawn.index)
    marker = {"size": 9 if len(drawn) <= 80 else 6 if len(drawn) <= 500 else 4, "opacity": 0.75}
    figure = theme.new_figure(x=x, y=y)
    for name, colour in ({"": theme.NEUTRAL} | dict(colours)).items():
        for is_open in (False, True):
            if len(part := drawn[(group == name) & (censored == is_open)]):
                words = ", ".join(word for word in (name, "censored" * is_open) if word)
                figure.add_scatter(
                    x=part["x"].to_numpy(np.float32),
                    y=part["y"].to_numpy(np.float32),
                    text=[theme.plain(sample, 60) for sample in part["sample"]] if "sample" in part else None,
                    mode="markers",
                    marker=marker | {"color": colour, "symbol": "circle-open" if is_open else "circle"},
                    name=theme.plain(theme.capital(words), 40),
                    showlegend=bool(words),
                    hovertemplate="%{text}<br>" * ("sample" in part) + "%{x:.3g}, %{y:.3g}<extra></extra>",
                )
    if trend and points["x"].nunique() > 1:
        ends = np.array([points["x"].min(), points["x"].max()])
        slope = points["x"].cov(points["y"]) / points["x"].var()
        fitted = points["y"].mean() + slope * (ends - points["x"].mean())
        line = {"color": theme.INK, "width": 1.5}
        figure.add_scatter(x=ends, y=fitted, mode="lines", line=line, showlegend=False, hoverinfo="skip")
    return figure


def strip_figure(points: pd.DataFrame, *, x: str, y: str, colours: Mapping[str, str]) -> go.Figure:
    """`points` has y, group and sample. One box with its points for each key of `colours`."""
    figure = theme.new_figure(x=x, y=y, showlegend=False, xaxis_type="category")
    drawn = points.iloc[thin(len(points), MAX_POINTS)]
    for name, colour in colours.items():
        if len(part := drawn[drawn["group"] == name]):
            figure.add_box(
                y=part["y"].to_numpy(np.float32),
                text=[theme.plain(sample, 60) for sample in part["sample"]],
                name=f"{theme.plain(name, 30)} (n = {(points['group'] == name).sum():,})",
                marker={"color": colour, "size": 6 if len(drawn) <= 500 else 3, "opacity": 0.75},
                line={"width": 1.2},
                fillcolor=theme.translucent(colour, 0.1),
                boxpoints="all",
                pointpos=0,
                jitter=0.6,
                hoverinfo="y+text",
            )
    return figure


def interval_figure(rows: pd.DataFrame, *, x: str, chance: float = 0.0) -> go.Figure:
    """`rows` has name, value, low and high, from the top down, and may have colour."""
    places = np.arange(len(rows))
    names = [theme.plain(name, 40) for name in rows["name"]]
    figure = theme.new_figure(x=x, height=max(260, 90 + 20 * len(rows)), shapes=[vertical_line(chance)])
    figure.update_yaxes(tickvals=places, ticktext=names, range=[len(rows) - 0.4, -0.6], ticks="", tickfont={"size": 12})
    figure.update_xaxes(autorangeoptions={"include": [chance - 0.05, chance + 0.05]})
    return figure.add_scatter(
        x=rows["value"],
        y=places,
        text=names,
        mode="markers",
        marker={"size": 8, "color": rows["colour"].tolist() if "colour" in rows else theme.ACCENT},
        error_x=error_bars(rows),
        hovertemplate="%{text}: %{x:.2f}<extra></extra>",
    )
