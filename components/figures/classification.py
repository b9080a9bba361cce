"""ROC and precision-recall curves, and the confusion table."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis.stats.classification import Calls, threshold_curve
from analysis.stats.matrices import thin
from components import theme
from components.figures.scatter import DASHED, horizontal_line

MAX_VERTICES = 500
DIAGONAL = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": DASHED, "layer": "below"}
COUNT_CELLS = {  # the look of a heatmap that is a table of counts
    "zmin": 0,
    "colorscale": [[0, "#F5F7FA"], [1, "#7FCEB9"]],
    "showscale": False,
    "xgap": 3,
    "ygap": 3,
    "hoverinfo": "skip",
}
METRIC_NAMES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "f1": "F1",
    "mcc": "Matthews correlation",
}

End = Literal["low", "high"]
# A curve's name -> the arguments of `curve_table`.
Curves = Mapping[str, tuple[np.ndarray, np.ndarray] | tuple[np.ndarray, np.ndarray, End]]


def unit_square(x: str, y: str) -> go.Figure:
    """Return an empty square figure whose axes both run from 0 to 1."""
    unit = {"range": [-0.02, 1.02], "dtick": 0.2, "constrain": "domain"}
    return theme.new_figure(x=x, y=y, height=420, xaxis=unit, yaxis=unit | {"scaleanchor": "x"})


def roc_figure(curves: Curves, *, colours: Sequence[str] = theme.CATEGORIES) -> go.Figure:
    figure = _curves(
        curves, colours, ("false_positive_rate", "1 − specificity"), ("sensitivity", "Sensitivity"), "linear"
    )
    return figure.update_layout(shapes=[DIAGONAL])


def precision_recall_figure(curves: Curves, *, colours: Sequence[str] = theme.CATEGORIES) -> go.Figure:
    """The dashed line is the first curve's share of positives: the precision of guessing."""
    figure = _curves(curves, colours, ("sensitivity", "Recall (sensitivity)"), ("precision", "Precision"), "vh")
    return figure.update_layout(shapes=[horizontal_line(float(np.mean(next(iter(curves.values()))[1])))])


def curve_table(scores: np.ndarray, positive: np.ndarray, end: End = "high") -> pd.DataFrame:
    """Return a `threshold_curve` on the scale of `scores`, whose `end` stands for positive. Both classes must occur."""
    sign, rule = (1, "at or above") if end == "high" else (-1, "at or below")
    curve = threshold_curve(sign * scores, positive)
    return curve.assign(threshold=sign * curve["threshold"], called_if=f"score {rule} threshold")


def curves_table(curves: Curves) -> pd.DataFrame:
    return pd.concat([curve_table(*curve).assign(curve=name) for name, curve in curves.items()], ignore_index=True)


def mark_cutoff(figure: go.Figure, x: float, y: float) -> go.Figure:
    marker = {"size": 10, "color": "white", "line": {"color": theme.INK, "width": 2}}
    hover = "%{x:.2f}, %{y:.2f}"
    return figure.add_scatter(
        x=[x], y=[y], mode="markers", marker=marker, name="Marker-group cutoff", hovertemplate=hover
    )


def confusion_figure(calls: Calls) -> go.Figure:
    """Return the two-by-two table of calls against responses."""
    names = [["true_positives", "false_negatives"], ["false_positives", "true_negatives"]]
    counts = np.array([[getattr(calls, name) for name in row] for row in names], dtype=int)
    figure = theme.new_figure(x="Predicted", y="Observed", height=300)
    bare = {"tickvals": [0, 1], "ticks": "", "showline": False, "constrain": "domain", "fixedrange": True}
    figure.update_xaxes(ticktext=["Sensitive", "Resistant"], **bare)
    figure.update_yaxes(ticktext=["Responder", "Non-responder"], autorange="reversed", **bare)
    return figure.add_heatmap(z=counts, texttemplate="%{z:,}", textfont={"size": 20, "color": theme.INK}, **COUNT_CELLS)


def metric_stats(calls: Calls) -> dict[str, str]:
    return {words: theme.number(getattr(calls, name)) for name, words in METRIC_NAMES.items()}


def _curves(curves: Curves, colours: Sequence[str], x: tuple[str, str], y: tuple[str, str], shape: str) -> go.Figure:
    figure = unit_square(x[1], y[1])
    for (name, scored), colour in zip(curves.items(), cycle(colours)):
        curve = curve_table(*scored)
        curve = curve.iloc[thin(len(curve), MAX_VERTICES)]
        figure.add_scatter(
            x=curve[x[0]].to_numpy(np.float32),
            y=curve[y[0]].to_numpy(np.float32),
            mode="lines",
            line={"color": colour, "width": 2.2, "shape": shape},
            name=theme.plain(name, 60),
            showlegend=True,
            hovertemplate="%{x:.2f}, %{y:.2f}",
        )
    return figure
