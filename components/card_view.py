"""Cards as Dash components. `live=False` leaves out what needs a server, for the report."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
import plotly.graph_objects as go
from dash import dcc, html

from components.cards import Card, Choice, Slider, printed_guide
from components.figures.least_width import least_width
from components.forms import LONG_LIST
from components.grid import draw_table
from components.in_turn import InTurn
from components.layout import attributes, badge, link_button, stats
from components.tables import file_name, to_tsv
from components.theme import NEUTRAL, TEMPLATE, significant

# Plotly's "Share chart" button would upload the figure to an outside host.
FIGURE_CONFIG: Any = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["toImage", "lasso2d", "select2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}
_EMBEDDED_CELLS = 8_000
_STAMP = {"x": 1, "y": 0, "yanchor": "bottom", "pad": {"b": 3, "r": 2}}
_STAMP |= {"font": {"size": 10, "color": NEUTRAL}}


def draw_cards(cards: Iterable[Card], *, live: bool = True, can_relaunch: bool = False) -> html.Div:
    return html.Div([_draw_card(card, wide, live, can_relaunch) for card, wide in _fill_rows(cards)], className="cards")


def _fill_rows(cards: Iterable[Card]) -> Iterator[tuple[Card, bool]]:
    """Half-width cards stand in pairs. One that has no partner takes the whole row."""
    for wide, run in groupby(cards, key=lambda card: card.wide):
        *others, last = run
        yield from ((card, wide) for card in others)
        yield last, wide or not len(others) % 2


def figure_json(figure: go.Figure, *, stamp: str = "") -> dict[str, Any]:
    """`stamp` is a warning in the corner, which stays with the figure when it is exported."""
    drawn = figure.to_plotly_json()
    drawn["layout"]["template"] = TEMPLATE
    if stamp:
        drawn["layout"].setdefault("title", _STAMP | {"text": stamp})
    return drawn


def card_figure(card: Card) -> dict[str, Any]:
    """Return a card's figure for Plotly. Its `meta` holds what `assets/figures.js` sets around it in an export."""
    assert card.figure is not None
    drawn = figure_json(card.figure, stamp=card.stamp)
    drawn["layout"]["meta"] = {
        "title": card.title,
        "name": file_name(card.heading),
        "stats": [f"{name}: {value}" for name, value in card.stats.items()],
        "stamp": card.stamp,
        "wide": card.wide,
        "height": drawn["layout"].get("height", 380),
        "least_width": least_width(drawn["layout"]) if card.wide else 0,
    }
    return drawn


def setting_text(control: Choice | Slider) -> str:
    """Return what a control is set to, in words."""
    return control.options.get(control.value, "") if isinstance(control, Choice) else significant(control.value)


def _draw_card(card: Card, wide: bool, live: bool, can_relaunch: bool) -> html.Section:
    title = html.Div([html.H2(card.heading), *([badge(card.badge, "caution")] if card.badge else [])], className="row")
    parts: list[Any] = [html.Div([title, _downloads(card, live)], className="card-head")]
    parts.append(html.P(card.guide if live else printed_guide(card), className="guide"))
    controls = [_control(control, card.title) if live else _setting(control) for control in card.controls]
    if card.relaunch and can_relaunch:
        controls.append(html.Button(card.relaunch.label, className="button", **attributes(data_relaunch=card.title)))
    if live and card.links:
        controls += [link_button(link.label, link.href) for link in card.links if can_relaunch or not link.for_owner]
    if controls:
        parts.append(html.Div(controls, className="controls"))
    parts += [html.P(paragraph, className="prose") for paragraph in card.text]
    if card.figure is not None:
        graph = _graph(card)
        parts.append(InTurn(graph) if live else graph)
    if card.stats:
        parts.append(stats(card.stats))
    if card.table is not None:
        opens = card.opens if card.opens and card.opens.column else None
        parts += draw_table(card.table, card.title, opens, live=live and not card.in_full)
    # Without a key, a grid would keep the formats, sorting and filters of the last one drawn in its place.
    marks = attributes(key=card.title, data_controls=" ".join(each.key for each in card.controls)) if live else {}
    return html.Section(parts, className="card" + " wide" * wide + " in-full" * card.in_full, **marks)


def _graph(card: Card) -> dcc.Graph:
    drawn = card_figure(card)
    named: dict[str, Any] = {}
    if card.opens:
        named["id"] = {"figure": card.title, "opens": card.opens.key, "tab": card.opens.tab or ""}
    meta = drawn["layout"]["meta"]
    style = {"height": meta["height"], "--least-width": f"{meta['least_width']}px"}
    return dcc.Graph(figure=drawn, config=FIGURE_CONFIG, style=style, **named)


def _downloads(card: Card, live: bool) -> html.Div:
    def button(words: str, **data: str) -> html.Button:
        return html.Button(words, **attributes(aria_label=f"Download {words}: {card.title}", **data))

    def embedded(words: str, name: str, content: str) -> html.A:
        return html.A(words, download=name, href="data:text/plain;charset=utf-8," + quote(content, safe=" ,:/="))

    offers: list[Any] = []
    if card.figure is not None:
        offers += [button(kind.upper(), data_image=kind) for kind in ("svg", "png")]
        offers.append(html.Button("Edit", **attributes(aria_label=f"Edit for export: {card.title}", data_edit="")))
    if (data := card.downloadable) is not None:
        if live:
            offers.append(button("Data", data_card=card.title))
        elif data.size <= _EMBEDDED_CELLS:
            offers.append(embedded("Data", file_name(card.title, "tsv"), to_tsv(data)))
    for offer in card.downloads:
        if live:
            offers.append(button(offer.label, data_card=card.title, data_label=offer.label))
        else:
            offers.append(embedded(offer.label, offer.filename, offer.content()))
    return html.Div(offers, className="downloads")


def _control(control: Choice | Slider, card: str) -> Any:
    # The id holds the drawn value, so that the browser can tell a change from a fresh drawing.
    control_id = {"control": control.key, "card": card, "drawn": str(control.value)}
    if isinstance(control, Choice):
        return dmc.Select(
            id=control_id,
            label=control.label,
            data=[{"value": value, "label": words} for value, words in control.options.items()],
            value=control.value,
            searchable=len(control.options) > 8,
            allowDeselect=False,
            **LONG_LIST,
        )
    slider = dmc.Slider(
        id=control_id,
        min=control.low,
        max=control.high,
        step=control.step,
        value=control.value,
        thumbLabel=control.label,
        label={"function": "shortNumber"},
        updatemode="mouseup",
    )
    return html.Div([_setting(control), slider], className="slider")


def _setting(control: Choice | Slider) -> html.P:
    return html.P([f"{control.label}: ", html.Strong(setting_text(control))], className="setting")
