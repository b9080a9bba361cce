"""Where the panels, titles and legends around a clustermap's cells go.

Heights are in pixels. Widths are shares of the plot, whose size only the browser knows.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from components import theme

TREE_HEIGHT, STRIP_HEIGHT, BARS_HEIGHT, GAP_HEIGHT, COLOUR_BAR_HEIGHT, LEGEND_HEIGHT = 56, 14, 84, 6, 58, 22
TREE_WIDTH, STRIP_WIDTH, BARS_WIDTH, GAP_WIDTH, BARS_GAP = 0.08, 0.03, 0.15, 0.006, 0.024
LEGEND_WIDTH = 800  # pixels that a legend can count on
LABEL_FONT = {"size": 11}


class Grid:
    """Hands out the axes of the panels around the heatmap, whose own axes are `x` and `y`."""

    def __init__(
        self, shape: tuple[int, int], above: list[int], body: int, below: int, left: list[float], right: int
    ) -> None:
        heights = [*above, body, *[BARS_HEIGHT] * below]
        self._height = sum(heights) + GAP_HEIGHT * (len(heights) - 1)
        spans = _spans([height / self._height for height in heights], GAP_HEIGHT / self._height)
        self._rows = [[1 - end, 1 - start] for start, end in spans]
        rest = 1 - sum(left) - GAP_WIDTH * len(left) - (BARS_WIDTH + BARS_GAP) * right
        shifts = np.arange(right)[::-1] * (BARS_WIDTH + BARS_GAP)
        self._columns = _spans([*left, rest], GAP_WIDTH) + [[1 - BARS_WIDTH - shift, 1 - shift] for shift in shifts]
        self._axes, self._legends = 1, 0
        self._margin = {"l": 80 if below and not left else 20, "r": 20, "t": COLOUR_BAR_HEIGHT, "b": 48}
        bare = {"showticklabels": False, "ticks": "", "showline": False, "anchor": "free", "ticklabelstandoff": 4}
        across, down = self._columns.pop(len(left)), self._rows.pop(len(above))
        frame = {"type": "rect", "xref": "x domain", "yref": "y domain", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
        self._layout: dict[str, Any] = {
            "template": {},
            "bargap": 0.2,
            "shapes": [frame | {"line": {"color": theme.FAINT, "width": 1}}],
            "annotations": [],
            "xaxis": bare | {"domain": across, "range": [-0.5, shape[1] - 0.5], "position": 0},
            "yaxis": bare | {"domain": down, "range": [shape[0] - 0.5, -0.5], "position": 1, "side": "right"},
        }

    @property
    def layout(self) -> dict[str, Any]:
        return self._layout | {"margin": self._margin, "height": self._height + self._margin["t"] + self._margin["b"]}

    def next_above(self, **axis: Any) -> str:
        return self._add("y", self._rows.pop(0), {"visible": False} | axis)

    def next_left(self, title: str = "", **axis: Any) -> str:
        name = self._add("x", self._columns.pop(0), {"visible": False} | axis)
        self._write(theme.plain(title, 24), xref=f"{name} domain", x=0.5, y=0, yanchor="top", yshift=-4)
        return name

    def next_below(self, title: str) -> str:
        name = self._add("y", self._rows.pop(0), _VALUE_AXIS)
        lines = "<br>".join(map(theme.plain, textwrap.wrap(title, 13, max_lines=2, placeholder="…")))
        self._write(lines, yref=f"{name} domain", x=0, y=0.5, xanchor="right", xshift=-34, textangle=-90)
        return name

    def next_right(self, title: str) -> str:
        level = {"tickangle": 0, "nticks": 3}  # turned ticks would run into the title
        name = self._add("x", self._columns.pop(0), _VALUE_AXIS | level)
        self._write(theme.plain(title, 24), xref=f"{name} domain", x=0.5, y=0, yanchor="top", yshift=-22)
        return name

    def next_legend(self, title: str, labels: Sequence[str]) -> str:
        """A titled legend above those so far, with room to wrap."""
        self._legends += 1
        name = "legend" + f"{self._legends}" * (self._legends > 1)
        entry = 46 + 6.2 * max(map(len, labels))
        rows = (
            1 if sum(46 + 6.2 * len(label) for label in labels) < LEGEND_WIDTH else len(labels) * entry / LEGEND_WIDTH
        )
        place = {"orientation": "h", "x": 0, "y": 1 + self._margin["t"] / self._height, "yanchor": "bottom"}
        words = {"text": f"<b>{theme.plain(title, 24)}</b>", "font": LABEL_FONT, "side": "left"}
        self._layout[name] = place | {"title": words, "font": LABEL_FONT, "bgcolor": "rgba(0,0,0,0)"}
        self._margin["t"] += LEGEND_HEIGHT * math.ceil(rows) + 4
        return name

    def name_rows(self, labels: list[str]) -> None:
        self._layout["yaxis"] |= _ticks(labels)

    def name_columns(self, title: str, labels: list[str], longest: int) -> None:
        """`longest` is the labels' length in characters."""
        room = 7 * longest + 8 if labels else 0
        if labels:
            self._layout["xaxis"] |= _ticks(labels) | {"tickangle": -90}
        self._write(theme.plain(title), yref="paper", x=0.5, y=0, yanchor="top", yshift=-6 - room)
        self._margin["b"] = max(self._margin["b"], room + 30)

    def rule_above(self, row: int) -> None:
        ends = {"xref": "paper", "x0": self._layout["xaxis"]["domain"][0], "x1": 1, "y0": row - 0.5, "y1": row - 0.5}
        self._layout["shapes"].append({"type": "line", "line": {"color": theme.FAINT, "width": 1}} | ends)

    def _add(self, letter: str, domain: list[float], axis: dict[str, Any]) -> str:
        self._axes += 1
        anchor = "x" if letter == "y" else "y"
        self._layout[f"{letter}axis{self._axes}"] = {"domain": np.clip(domain, 0, 1).tolist(), "anchor": anchor} | axis
        return f"{letter}{self._axes}"

    def _write(self, text: str, **place: Any) -> None:
        """Titles are annotations, since Plotly misplaces those of free axes."""
        style = {"xref": "x domain", "yref": "y domain", "xanchor": "center", "yanchor": "middle", "showarrow": False}
        if text:
            self._layout["annotations"].append({"text": text, "font": {"size": 13}} | style | place)


_VALUE_AXIS = {"tickfont": LABEL_FONT, "nticks": 4, "zeroline": True, "zerolinecolor": theme.INK, "automargin": False}


def _spans(sizes: Sequence[float], gap: float) -> list[list[float]]:
    ends = np.cumsum(np.add(sizes, gap)) - gap
    return np.column_stack([ends - sizes, ends]).clip(0, 1).tolist()


def _ticks(labels: list[str]) -> dict[str, Any]:
    return {"showticklabels": True, "tickvals": list(range(len(labels))), "ticktext": labels, "tickfont": LABEL_FONT}
