"""The flow from a dataset's samples to those in each analysis, with every exclusion."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd
import plotly.graph_objects as go

from analysis.validation.assess import judged_rows
from analysis.validation.description import not_analysed, not_scored
from components import theme
from components.cards import Card, View
from components.manuscript.patients import stored_rows, unit_name
from components.sections.cohort_view import CohortView

ENDPOINTS = {"time": "survival", "responder": "response", "observed": "measured response"}
LINE_HEIGHT, PADDING, GAP = 16, 8, 16  # in pixels
WIDTH_IN_LETTERS = 72  # of one journal column
TRUNK = 0.25  # where the arrows run down, as a share of the width


@dataclass(frozen=True)
class Stage:
    """A box of the flow, and who was left out on the way to it."""

    name: str
    count: int
    left_out: dict[str, int]
    of_whom: dict[str, int] = field(default_factory=dict)


def flow_card(view: View, cohort: CohortView) -> Card:
    """Return the flow of one cohort, as a figure and its counts."""
    trunk, ends = _trunk(view, cohort), list(_analyses(cohort))
    rows = []
    for stage in [*trunk, *ends]:
        rows += [(stage.name, f"Left out: {reason}", count) for reason, count in stage.left_out.items()]
        rows += [(stage.name, "Included", stage.count), *((stage.name, *part) for part in stage.of_whom.items())]
    guide = "From the samples to those in each analysis. Several samples of one patient or line count once."
    if cohort.result.grouping is None:
        guide = "From the selected samples to those in each analysis. This run counted every sample as independent."
    table = pd.DataFrame(rows, columns=["Stage", "Who", "Number"])
    return cohort.card(f"Flow of {unit_name(cohort)}", guide, figure=_figure(trunk, ends), data=table)


def _trunk(view: View, cohort: CohortView) -> list[Stage]:
    stored, judged, scored = stored_rows(view, "exclusions", cohort), judged_rows(cohort.rows), len(cohort.rows)
    if stored.empty:  # from a version that kept no count of the dataset
        first, before, after = "Samples selected", not_scored(cohort.result.n_unscored), not_analysed(cohort.rows)
    else:
        steps = (stored[stored["stage"] == stage] for stage in ("selection", "analysis"))
        first, before, after = (
            "Samples in the dataset",
            *(each[["reason", "samples"]].values.tolist() for each in steps),
        )
    start = Stage(first, scored + sum(count for _, count in before), {})
    if judged.empty:
        return [start, Stage("Samples scored", scored, _occurring(before), _groups(cohort.rows))]
    with_outcome = Stage(f"{unit_name(cohort).capitalize()} with an outcome", len(judged), _occurring(after))
    return [start, Stage("Samples scored", scored, _occurring(before)), with_outcome]


def _analyses(cohort: CohortView) -> Iterator[Stage]:
    judged = judged_rows(cohort.rows)
    for column, name in ENDPOINTS.items():
        if len(rows := cohort.known(column)):
            reason = f"No known {cohort.time_axis if column == 'time' else name}"
            if column == "responder" and (after := cohort.result.labels.responder_after):
                reason = f"Censored before {theme.significant(after)}"
            counted = {"time": ("Events", "event"), "responder": ("Responders", "responder")}.get(column)
            of_whom = _groups(rows) | ({counted[0]: int(rows[counted[1]].sum())} if counted else {})
            yield Stage(f"Analysed for {name}", len(rows), _occurring([(reason, len(judged) - len(rows))]), of_whom)


def _groups(rows: pd.DataFrame) -> dict[str, int]:
    counts = rows["group"].astype(object).fillna("in no marker group").value_counts().sort_index(ascending=False)
    return {str(name).capitalize(): int(count) for name, count in counts.items()}


def _occurring(steps: list[tuple[str, int]]) -> dict[str, int]:
    return {reason: int(count) for reason, count in steps if count}


def _figure(trunk: list[Stage], ends: list[Stage]) -> go.Figure:
    drawing, bottom = _Drawing(), 0.0
    for number, stage in enumerate([*trunk, *ends] if len(ends) == 1 else trunk):
        top = drawing.step(TRUNK, bottom, stage.left_out, (TRUNK + 0.12, 1)) if number else 0
        bottom = drawing.box((0, 2 * TRUNK), top, f"{stage.name}: {stage.count:,}", stage.of_whom)
    if len(ends) > 1:
        # The analyses stand side by side, since each starts from everyone with an outcome.
        width, fork = 1 / len(ends), bottom + GAP
        lefts = [number * width + 0.015 * bool(number) for number in range(len(ends))]
        drawing.line(TRUNK, bottom, TRUNK, fork)
        drawing.line(lefts[0] + 0.04, fork, lefts[-1] + 0.04, fork)
        spans = [(left, (number + 1) * width) for number, left in enumerate(lefts)]
        places = list(zip(ends, spans, strict=True))
        top = max(drawing.aside(x0 + 0.04, fork, stage.left_out, (x0 + 0.08, x1)) for stage, (x0, x1) in places)
        for stage, span in places:
            drawing.arrow(span[0] + 0.04, fork, top)
            bottom = max(bottom, drawing.box(span, top, f"{stage.name}: {stage.count:,}", stage.of_whom))
    hidden = {"visible": False, "fixedrange": True}
    layout = {"template": {}, "height": bottom + 36, "margin": {"l": 8, "r": 8, "t": 8, "b": 24}}
    layout |= {"xaxis": hidden | {"range": [-0.005, 1.005]}, "yaxis": hidden | {"range": [bottom + 2, -2]}}
    return go.Figure(layout=layout | {"shapes": drawing.shapes, "annotations": drawing.notes})


class _Drawing:
    """Boxes and arrows. x is a share of the width, and y is in pixels from the top."""

    def __init__(self) -> None:
        self.shapes: list[dict[str, object]] = []
        self.notes: list[dict[str, object]] = []

    def box(self, span: tuple[float, float], top: float, title: str, counts: dict[str, int], fill: str = "") -> float:
        """Draw a box, and return its lower edge."""
        letters = int(WIDTH_IN_LETTERS * (span[1] - span[0])) - 2
        lines = [f"<b>{theme.plain(line)}</b>" for line in textwrap.wrap(title, letters)]
        for name, count in counts.items():
            lines += map(theme.plain, textwrap.wrap(f"{name}:\u00a0{count:,}", letters))
        bottom = top + LINE_HEIGHT * len(lines) + 2 * PADDING
        corners = {"x0": span[0], "x1": span[1], "y0": top, "y1": bottom}
        look = {"line": {"width": 1, "color": theme.NEUTRAL}, "fillcolor": fill or "#E6F4F3", "layer": "below"}
        self.shapes.append({"type": "rect", **corners, **look})
        place = {"x": span[0], "y": (top + bottom) / 2, "xanchor": "left", "xshift": 6, "align": "left"}
        self.notes.append(place | {"text": "<br>".join(lines), "showarrow": False, "font": {"size": 12}})
        return bottom

    def aside(self, x: float, top: float, left_out: dict[str, int], span: tuple[float, float]) -> float:
        """Draw those left out beside the arrow at `x`, and return where the arrow may end."""
        if not left_out:
            return top + 1.5 * GAP
        bottom = self.box(span, top + GAP / 2, f"Left out: {sum(left_out.values()):,}", left_out, "white")
        self.line(x, middle := (top + GAP / 2 + bottom) / 2, span[0], middle)
        return bottom + GAP

    def step(self, x: float, top: float, left_out: dict[str, int], span: tuple[float, float]) -> float:
        """Draw an arrow with its `aside`, and return where it ends."""
        self.arrow(x, top, bottom := self.aside(x, top, left_out, span))
        return bottom

    def line(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.shapes.append({"type": "line", "x0": x0, "y0": y0, "x1": x1, "y1": y1, "line": {"width": 1}})

    def arrow(self, x: float, top: float, bottom: float) -> None:
        self.line(x, top, x, bottom)
        head = {"type": "path", "path": "M 0 0 L -4 7 L 4 7 Z", "xanchor": x, "yanchor": bottom, "line": {"width": 0}}
        self.shapes.append(head | {"xsizemode": "pixel", "ysizemode": "pixel", "fillcolor": theme.INK})
