"""A heatmap with dendrograms, and with colour strips and bars that stay aligned with its rows and columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from components import theme

MOST_ROW_LABELS = 110
LABEL_FONT = {"size": 10}
# Heights are in pixels. Widths are shares of the plot, whose size only the browser knows.
TREE_HEIGHT, STRIP_HEIGHT, BARS_HEIGHT, GAP_HEIGHT, UNLABELLED_HEIGHT = 56, 14, 80, 5, 480
TREE_WIDTH, STRIP_WIDTH, BARS_WIDTH, GAP_WIDTH = 0.08, 0.03, 0.15, 0.006


@dataclass(frozen=True)
class Bars:
    """One number per row or column, in the order of the matrix as given."""

    title: str
    values: ArrayLike
    colours: str | Sequence[str] = theme.NEUTRAL


@dataclass(frozen=True)
class Strip:
    """One category per row or column, in the order of the matrix as given."""

    title: str
    labels: Sequence[str]
    colours: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Colours:
    """How the cells are coloured. Missing cells stay white."""

    title: str
    scale: Any
    low: float
    high: float
    ticks: Mapping[float, str] | None = None


def clustermap(
    matrix: pd.DataFrame,
    colours: Colours,
    *,
    row_tree: np.ndarray | None = None,
    column_tree: np.ndarray | None = None,
    left: Strip | None = None,
    above: Sequence[Strip] = (),
    right: Sequence[Bars] = (),
    below: Sequence[Bars] = (),
    x: str = "",
    most_column_labels: int = 0,
    bold: Collection[str] = (),
    clicks: Sequence[str] | None = None,
) -> go.Figure:
    """Draw `matrix` in the leaf order of the trees (SciPy linkages, as from `analysis.clustering.ward_tree`).

    Rows are named at the right, those in `bold` in bold. The `left` strip is labelled in place, so its labels should
    be short; strips `above` get a legend. A click on a row gives its entry of `clicks`. Cap the matrix beforehand.
    """
    rows, columns = _leaves(row_tree, matrix.shape[0]), _leaves(column_tree, matrix.shape[1])
    shown = matrix.iloc[rows, columns]
    labelled = len(rows) <= MOST_ROW_LABELS
    body = len(rows) * int(np.clip(420 // len(rows), 13, 26)) if labelled else UNLABELLED_HEIGHT
    heights = [TREE_HEIGHT] * (column_tree is not None) + [STRIP_HEIGHT] * len(above)
    widths = [TREE_WIDTH] * (row_tree is not None) + [STRIP_WIDTH] * (left is not None)
    grid = _Grid(shown.shape, heights, body, len(below), widths, len(right))

    row_clicks = None if clicks is None else np.asarray(clicks)[rows].tolist()
    traces = [_cells(shown, colours, row_clicks)]
    if column_tree is not None:
        traces.append(_dendrogram(column_tree, columns, "x", grid.next_above(autorange=True)))
    for strip in above:
        axis = grid.next_above(visible=True, showline=False, ticks="", tickfont={"size": 11}, side="right")
        traces += _strip_above(strip, columns, axis, grid.next_colours)
    if row_tree is not None:
        traces.append(_dendrogram(row_tree, rows, "y", grid.next_left(autorange="reversed")))
    if left is not None:
        traces.append(_strip_left(left, rows, grid.next_left(range=[0, 1]), row_clicks))
    for bars in right:
        traces.append(_bars(bars, rows, "h", grid.next_right(bars.title)) | {"customdata": row_clicks})
    for bars in below:
        traces.append(_bars(bars, columns, "v", grid.next_below(bars.title)))

    layout = grid.layout
    layout["xaxis"]["title"] = {"text": theme.plain(x)}
    if labelled:
        layout["yaxis"] |= _tick_labels(shown.index, bold, 64)
    if len(columns) <= most_column_labels:
        layout["xaxis"] |= _tick_labels(shown.columns, bold, 20) | {"tickangle": -90}
    return go.Figure(traces, layout)


class _Grid:
    """Hands out the axes of the panels around the heatmap, whose own axes are `x` and `y`."""

    def __init__(
        self, shape: tuple[int, int], above: list[int], body: int, below: int, left: list[float], right: int
    ) -> None:
        heights = [*above, body, *[BARS_HEIGHT] * below]
        self.height = sum(heights) + GAP_HEIGHT * (len(heights) - 1)
        spans = _spans([height / self.height for height in heights], GAP_HEIGHT / self.height)
        self._rows = [[1 - end, 1 - start] for start, end in spans]
        right_gap = 4 * GAP_WIDTH
        rest = 1 - sum(left) - GAP_WIDTH * len(left) - (BARS_WIDTH + right_gap) * right
        self._columns = _spans([*left, rest], GAP_WIDTH)
        self._columns += [
            [1 - BARS_WIDTH - shift, 1 - shift] for shift in np.arange(right)[::-1] * (BARS_WIDTH + right_gap)
        ]
        self._count = 1
        self.next_colours = cycle(theme.CATEGORIES)
        bare = {"showticklabels": False, "ticks": "", "showline": False}
        across, down = self._columns.pop(len(left)), self._rows.pop(len(above))
        frame = {"type": "rect", "xref": "x domain", "yref": "y domain", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
        self.layout: dict[str, Any] = {
            "template": {},
            "height": self.height + 170,
            "margin": {"l": 20, "r": 20, "t": 70, "b": 100},
            "bargap": 0.2,
            "legend": {"x": 0, "y": 1 + 6 / self.height, "font": {"size": 11}},
            "shapes": [frame | {"line": {"color": theme.FAINT, "width": 1}}],
            "xaxis": bare | {"domain": across, "range": [-0.5, shape[1] - 0.5], "anchor": "free", "position": 0},
            "yaxis": bare
            | {"domain": down, "range": [shape[0] - 0.5, -0.5], "anchor": "free", "position": 1, "side": "right"},
        }

    def next_above(self, **axis: Any) -> str:
        return self._add("y", self._rows.pop(0), {"visible": False} | axis)

    def next_left(self, **axis: Any) -> str:
        return self._add("x", self._columns.pop(0), {"visible": False} | axis)

    def next_below(self, title: str) -> str:
        return self._add("y", self._rows.pop(0), _value_axis(title))

    def next_right(self, title: str) -> str:
        return self._add("x", self._columns.pop(0), _value_axis(title))

    def _add(self, letter: str, domain: list[float], axis: dict[str, Any]) -> str:
        self._count += 1
        anchor = "x" if letter == "y" else "y"
        self.layout[f"{letter}axis{self._count}"] = {"domain": np.clip(domain, 0, 1).tolist(), "anchor": anchor} | axis
        return f"{letter}{self._count}"


def _spans(sizes: Sequence[float], gap: float) -> list[list[float]]:
    ends = np.cumsum(np.add(sizes, gap)) - gap
    return np.column_stack([ends - sizes, ends]).clip(0, 1).tolist()


def _value_axis(title: str) -> dict[str, Any]:
    words = {"text": theme.plain(title, 24), "font": {"size": 12}}
    return {"title": words, "tickfont": LABEL_FONT, "nticks": 4, "zeroline": True, "zerolinecolor": theme.INK}


def _leaves(tree: np.ndarray | None, count: int) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list

    return np.arange(count) if tree is None else leaves_list(tree)


def _tick_labels(names: pd.Index, bold: Collection[str], width: int) -> dict[str, Any]:
    texts = [f"<b>{theme.plain(name, width)}</b>" if name in bold else theme.plain(name, width) for name in names]
    return {"showticklabels": True, "tickvals": list(range(len(names))), "ticktext": texts, "tickfont": LABEL_FONT}


def _cells(shown: pd.DataFrame, colours: Colours, clicks: list[str] | None) -> dict[str, Any]:
    bar = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "thickness": 10, "ypad": 6}
    bar |= {
        "lenmode": "pixels",
        "len": 190,
        "outlinewidth": 0,
        "tickfont": LABEL_FONT,
        "ticks": "outside",
        "ticklen": 2,
    }
    bar["title"] = {"text": theme.plain(colours.title), "side": "top", "font": {"size": 12}}
    if colours.ticks:
        bar |= {"tickvals": list(colours.ticks), "ticktext": list(colours.ticks.values())}
    values = shown.to_numpy(np.float32)
    trace = {"type": "heatmap", "z": values, "zmin": colours.low, "zmax": colours.high, "colorscale": colours.scale}
    trace |= {"colorbar": bar, "hoverongaps": False, "hovertemplate": "%{z:.2f}<extra></extra>"}
    # Hover names are sent per cell, so only a small or sparse matrix gets them.
    if np.isfinite(values).sum() <= 12_000:
        rows, columns = ([theme.plain(name, 60) for name in names] for names in shown.axes)
        trace["text"] = [
            [f"{row}<br>{column}" if drawn else "" for column, drawn in zip(columns, flags, strict=True)]
            for row, flags in zip(rows, np.isfinite(values).tolist(), strict=True)
        ]
        trace["hovertemplate"] = "%{text}<br>%{z:.2f}<extra></extra>"
        if clicks is not None:
            trace["customdata"] = np.repeat(np.array(clicks, dtype=object)[:, None], len(columns), axis=1)
    return trace


def _dendrogram(tree: np.ndarray, leaves: np.ndarray, along: str, axis: str) -> dict[str, Any]:
    """All branches as one broken line."""
    places, heights = np.argsort(leaves).astype(float).tolist(), [0.0] * len(leaves)
    line = []
    for first, second, height, _ in tree:
        a, b = int(first), int(second)
        line += [(places[a], heights[a]), (places[a], height), (places[b], height), (places[b], heights[b])]
        line.append((np.nan, np.nan))
        places.append((places[a] + places[b]) / 2)
        heights.append(height)
    place, height = np.array(line, dtype=np.float32).T
    trace = {"type": "scatter", "mode": "lines", "line": {"color": theme.INK, "width": 0.8}, "hoverinfo": "skip"}
    return trace | {along: place, axis[0]: height, f"{axis[0]}axis": axis, "showlegend": False}


def _strip_above(strip: Strip, order: np.ndarray, axis: str, palette: Any) -> list[dict[str, Any]]:
    labels = np.asarray(strip.labels, dtype=str)[order]
    traces = []
    for label in np.unique(labels).tolist():
        colour = strip.colours[label] if strip.colours else next(palette)
        places = np.flatnonzero(labels == label)
        trace = {"type": "bar", "orientation": "h", "base": places - 0.5, "x": np.ones(len(places)), "yaxis": axis}
        trace |= {"y": [theme.plain(strip.title, 24)] * len(places), "width": 1, "offset": -0.5, "hoverinfo": "name"}
        traces.append(trace | {"name": theme.plain(label, 24), "marker": {"color": colour, "line": {"width": 0}}})
    return traces


def _strip_left(strip: Strip, order: np.ndarray, axis: str, clicks: list[str] | None) -> dict[str, Any]:
    """One labelled block for each run of equal labels."""
    labels = np.asarray(strip.labels, dtype=str)[order]
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    sizes = np.diff(np.r_[starts, len(labels)])
    colours = strip.colours or dict(zip(dict.fromkeys(labels), cycle(theme.CATEGORIES)))
    trace = {"type": "bar", "orientation": "h", "xaxis": axis, "x": np.ones(len(starts)), "showlegend": False}
    trace |= {"y": starts + (sizes - 1) / 2, "width": sizes - 0.15, "text": [theme.plain(s) for s in labels[starts]]}
    trace |= {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0, "constraintext": "none"}
    trace |= {"textfont": {"size": 11}, "hovertemplate": theme.plain(strip.title) + " %{text}<extra></extra>"}
    trace["marker"] = {"color": [colours[label] for label in labels[starts]], "line": {"width": 0}}
    return trace | {"customdata": clicks and [clicks[start] for start in starts]}


def _bars(bars: Bars, order: np.ndarray, orientation: str, axis: str) -> dict[str, Any]:
    value, place = ("x", "y") if orientation == "h" else ("y", "x")
    colour = bars.colours if isinstance(bars.colours, str) else np.asarray(bars.colours)[order].tolist()
    trace = {"type": "bar", "orientation": orientation, f"{value}axis": axis, "showlegend": False}
    trace |= {value: np.asarray(bars.values, dtype=float)[order], place: np.arange(len(order))}
    trace["hovertemplate"] = f"{theme.plain(bars.title)}: %{{{value}:.3g}}<extra></extra>"
    return trace | {"marker": {"color": colour, "line": {"width": 0}}}
