"""A forest plot: named effects with their intervals, and their figures written out beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.stats.effect import Effect
from components import theme
from components.figures.scatter import error_bars, vertical_line

ROW_HEIGHT = 26
MAX_RATIO = 30  # an interval that reaches further runs off the axis
# Outwards from 1. One that would crowd the last is left out.
RATIO_TICKS_BELOW, RATIO_TICKS_ABOVE = (0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05), (1.1, 1.25, 1.5, 2, 3, 5, 10, 20)
MAX_TICKS = 8


@dataclass(frozen=True)
class ForestRow:
    """One line of a forest. A "pooled" effect is a diamond, and a "range" a bar with no point."""

    name: str
    effect: Effect | None = None  # None makes it a heading
    note: str = ""  # follows the figures, or stands in for them
    shape: Literal["point", "pooled", "range"] = "point"
    weight: float | None = None  # from 0 to 1; sets the point's area
    colour: str = theme.ACCENT


def forest_figure(rows: Sequence[ForestRow], *, x: str, chance: float = 1.0) -> go.Figure:
    """Draw the `rows` from the top down. With a `chance` of 1 the effects are ratios, on a log axis."""
    table = forest_table(rows).assign(place=range(len(rows)), text=[theme.plain(_written(row), 64) for row in rows])
    table["shape"], table["colour"] = [row.shape for row in rows], [row.colour for row in rows]
    heaviest = max((row.weight or 0 for row in rows), default=0)
    table["size"] = [5 + 11 * (row.weight / heaviest) ** 0.5 if row.weight else 9 for row in rows]
    figure = theme.new_figure(x=x, height=max(200, 90 + ROW_HEIGHT * len(rows)), shapes=[vertical_line(chance)])
    points, hover = table[table["shape"] == "point"], "%{text}<extra></extra>"
    figure.add_scatter(
        x=points["value"],
        y=points["place"],
        text=points["text"],
        mode="markers",
        marker={"size": points["size"], "color": points["colour"], "symbol": "square", "opacity": 1},
        error_x=error_bars(points),
        hovertemplate=hover,
    )
    for row in table[table["shape"] != "point"].dropna(subset=["low", "high"]).itertuples():
        if row.shape == "pooled":
            corners = {
                "x": [row.low, row.value, row.high, row.value, row.low],
                "y": row.place + np.array([0, 0.3, 0, -0.3, 0]),
            }
            look = {"fill": "toself", "fillcolor": theme.INK, "line": {"width": 1, "color": theme.INK}}
        else:
            corners = {"x": [row.low, row.high], "y": [row.place] * 2}
            look = {"line": {"width": 5, "color": theme.HIGHLIGHT}}
        figure.add_scatter(mode="lines", hoverinfo="skip", **corners, **look)
    axis = {"tickvals": table["place"], "range": [len(rows) - 0.4, -0.6], "ticks": "", "showline": False}
    axis |= {"fixedrange": True, "ticklabelstandoff": 10, "tickfont": {"size": 12}}
    figure.update_layout(
        showlegend=False,
        yaxis=axis | {"ticktext": [_name(row) for row in rows]},
        yaxis2=axis | {"ticktext": table["text"], "overlaying": "y", "side": "right"},
    )
    if chance == 1:
        figure.update_xaxes(log_axis(table[["value", "low", "high"]].to_numpy()))
    else:
        figure.update_xaxes(autorangeoptions={"include": [chance - 0.05, chance + 0.05]})
    # Plotly draws an axis only if a trace uses it.
    return figure.add_scatter(x=[None], y=[None], yaxis="y2")


def forest_table(rows: Sequence[ForestRow]) -> pd.DataFrame:
    """Return what a forest shows, for its download."""
    figures = ["value", "low", "high", "p"]
    effects = pd.DataFrame([vars(row.effect) if row.effect else {} for row in rows], columns=figures, dtype=float)
    return effects.assign(name=[row.name for row in rows], note=[row.note for row in rows])[["name", *figures, "note"]]


def _name(row: ForestRow) -> str:
    name = theme.plain(row.name, 48)
    return f"<b>{name}</b>" if row.effect is None or row.shape == "pooled" else name


def _written(row: ForestRow) -> str:
    effect, figures = row.effect, ""
    if effect and effect.value is not None:
        figures = theme.effect_text(effect)
    elif effect and effect.low is not None:
        figures = f"{theme.number(effect.low)} to {theme.number(effect.high)}"
    return " · ".join(filter(None, [figures, row.note]))


def log_axis(ratios: np.ndarray) -> dict[str, object]:
    """Return an axis that holds the `ratios` and 1."""
    ends = np.log10(np.nan_to_num(ratios, nan=1).clip(1 / MAX_RATIO, MAX_RATIO))
    low, high = min(ends.min(), 0) - 0.05, max(ends.max(), 0) + 0.05
    ticks = [1.0]
    for side in (RATIO_TICKS_BELOW, RATIO_TICKS_ABOVE):
        last = 0.0
        for tick in side:
            if abs(np.log10(tick) - last) >= (high - low) / MAX_TICKS:
                ticks.append(tick)
                last = np.log10(tick)
    labels = {"tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks], "tickangle": 0}
    return {"type": "log", "range": [low, high], **labels}
