"""The width below which a figure's labels collide or are cut off.

A phone scrolls a figure that needs more than it has, and an export shrinks it. The width is estimated from the labels'
lengths, since only the browser knows the font.
"""

import html
import re
from collections.abc import Iterable, Mapping
from typing import Any

MOST = 900  # pixels; two journal columns hold a little more
LEAST_PLOT = 240
CHARACTER, TITLE_CHARACTER = 5.9, 6.5
LEFT, RIGHT, BESIDE_LABELS = 60, 20, 20


def least_width(layout: Mapping[str, Any]) -> int:
    """Return the pixels that a figure with this Plotly `layout` needs."""
    axes = {name.replace("axis", ""): axis for name, axis in layout.items() if re.fullmatch(r"[xy]axis\d*", name)}
    # Networks and stacked legends are laid out for a wide card.
    if axes.get("x", {}).get("visible") is False or "legend2" in layout:
        return MOST
    margins = {"left": LEFT, "right": layout.get("margin", {}).get("r", RIGHT)}
    for name, axis in axes.items():
        if name.startswith("y") and "ticktext" in axis:
            side = axis.get("side", "left")
            margins[side] = max(margins[side], round(CHARACTER * _longest(axis["ticktext"])) + BESIDE_LABELS)
    plot = LEAST_PLOT
    for name, axis in axes.items():
        if name.startswith("x"):
            notes = [
                note.get("text", "") for note in layout.get("annotations", ()) if note.get("xref") == f"{name} domain"
            ]
            words = TITLE_CHARACTER * _longest([axis.get("title", {}).get("text", ""), *notes])
            start, end = axis.get("domain", (0, 1))
            # The title of a lone panel may reach into both margins.
            plot = max(plot, round(words / (end - start) if end - start < 1 else words - 2 * min(margins.values())))
    return min(MOST, plot + sum(margins.values()))


def _longest(labels: Iterable[object]) -> int:
    lines = (line for label in labels for line in str(label).split("<br>"))
    return max((len(html.unescape(re.sub("<[^>]*>", "", line))) for line in lines), default=0)
