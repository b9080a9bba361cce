"""One colour-blind-safe palette (Okabe and Ito), one figure template, and one way to print numbers."""

import html
import math
from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from analysis.stats.effect import Effect, chance_of
from analysis.wording import bound_digits

SENSITIVE = "#0072B2"
RESISTANT = "#D55E00"
ACCENT = "#009E73"
HIGHLIGHT = "#CC79A7"
INK = "#1F2933"
NEUTRAL = "#7B8794"
FAINT = "#CBD2D9"
GROUPS = {"sensitive": SENSITIVE, "resistant": RESISTANT}
# For studies, tissues and runs. It leaves out the two colours above, which always keep their meaning.
CATEGORIES = [ACCENT, "#E69F00", HIGHLIGHT, "#332288", "#999933", "#56B4E9", "#882255", "#44AA99", "#661100", NEUTRAL]
RESPONSE_SCALE = [[0.0, SENSITIVE], [0.5, "#F7F7F7"], [1.0, RESISTANT]]
EXPRESSION_SCALE = [[0.0, "#542788"], [0.5, "#F7F7F7"], [1.0, "#1B7837"]]
SEQUENTIAL_SCALE = "Viridis"
FONT = "Helvetica Neue, Helvetica, Arial, sans-serif"

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_AXIS = {
    "exponentformat": "power",  # not 20µ or 5k
    "minexponent": 4,
    "separatethousands": True,
    "automargin": True,
    "showgrid": False,
    "zeroline": False,
    "showline": True,
    "linecolor": INK,
    "ticks": "outside",
    "ticklen": 4,
    "ticklabelstandoff": 3,
    "title": {"standoff": 8, "font": {"size": 14}},
}
# Applied when a card is drawn: handing a template to go.Figure costs more than most figures do.
TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 13, "color": INK},
        "colorway": CATEGORIES,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 60, "r": 20, "t": 30, "b": 50},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "title": {"font": {"size": 13}}},
        "hovermode": "closest",
        "hoverlabel": {"namelength": -1},
    }
}


def new_figure(*, x: str = "", y: str = "", height: int = 380, **layout: Any) -> go.Figure:
    """An empty figure with named axes. The titles may hold users' text."""
    axes = {"xaxis": {"title": {"text": plain(x)}}, "yaxis": {"title": {"text": plain(y)}}}
    figure = go.Figure(layout={"template": {}, "height": height, **axes})
    return figure.update_layout(**layout) if layout else figure


def add_colour_key(figure: go.Figure, colours: Mapping[str, str]) -> go.Figure:
    """Give a figure whose one trace has several colours a legend, so that it can be read without its card."""
    figure.update_traces(showlegend=False)
    for name, colour in colours.items():
        marker = {"color": colour, "symbol": "square", "size": 11}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=name, showlegend=True)
    return figure.update_layout(showlegend=True, legend={"itemclick": False, "itemdoubleclick": False})


def plain(text: object, width: int | None = None) -> str:
    """Text that Plotly shows as it is, cut to `width` characters. Plotly reads tags and `%{...}` in any label."""
    words = str(text)
    if width and len(words) > width:
        words = words[: width - 1] + "…"
    return html.escape(words, quote=False).replace("%{", "&#37;{")


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone: KRAS stays KRAS."""
    return text[:1].upper() + text[1:]


def in_sentence(name: str) -> str:
    """Return a metric's name as it stands within a sentence: "concordance", but "AUC" and "Pearson r"."""
    return name if name.startswith(("Pearson", "Spearman")) or name[:2].isupper() else name[:1].lower() + name[1:]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def number(value: float | None, digits: int = 2) -> str:
    if value is None or math.isnan(value):
        return "n/a"
    return f"{value:z,.{digits}f}".replace("-", "−").replace("inf", "∞")


def interval(value: float | None, low: float | None, high: float | None, chance: float, digits: int = 2) -> str:
    """Return "0.43 (0.16 to 1.14)". A bound that would round to `chance` keeps a third decimal."""
    if low is None or high is None or math.isnan(low) or math.isnan(high):
        return number(value, digits)
    start, end = (number(bound, max(digits, bound_digits(bound, chance))) for bound in (low, high))
    return f"{number(value, digits)} ({start} to {end})"


def significant(value: float | None, digits: int = 3) -> str:
    """To `digits` significant digits: −0.0123, 12345 or 8.5×10⁻⁶. `shortNumber` does the same in the browser."""
    if value is None or not math.isfinite(value) or abs(value) >= 10**digits - 0.5:
        return number(value, 0).replace(",", "")
    if 0 < abs(value) < 0.001:
        leading, power = f"{value:.1e}".split("e")
        return f"{number(float(leading), 1)}×10{str(int(power)).translate(_SUPERSCRIPTS)}"
    return f"{value:z.{digits}g}".replace("-", "−")


def p_value(value: float | None) -> str:
    return significant(value, 2)


def effect_text(effect: Effect) -> str:
    """Return an effect with its interval: "0.43 (0.16 to 1.14)"."""
    return interval(effect.value, effect.low, effect.high, chance_of(effect.metric))
