"""The small parts that every page is built from."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import dash_mantine_components as dmc
import flask
from dash import dcc, html

from components.theme import FONT

_TEAL = ["#e6f4f3", "#cce7e5", "#9fd1cd", "#6fbab4", "#47a59e", "#238d85", "#0f6f68", "#0c5f59", "#094d48", "#063b37"]
MANTINE_THEME: Any = {"colors": {"brand": _TEAL}, "primaryColor": "brand", "defaultRadius": "md", "fontFamily": FONT}
MANTINE_THEME["components"] = {"Checkbox": {"defaultProps": {"radius": "sm"}}}
RESEARCH_ONLY = "Markerlab is for research, not for treatment decisions."


def attributes(**named: object) -> dict[str, Any]:
    """HTML attributes with a hyphen, to unpack into a component: `aria_label` becomes `aria-label`."""
    return {name.replace("_", "-"): value for name, value in named.items()}


def top_bar(*, guest: bool, has_accounts: bool) -> html.Header:
    if guest:
        return html.Header([html.Span("Markerlab", className="brand"), html.Span("Read-only view")], className="top")
    places = {"Datasets": "/datasets", "Runs": "/runs", "New run": "/new", "Planner": "/planner", "About": "/about"}
    places |= {"Account": "/account"} if has_accounts else {}
    links = html.Nav([dcc.Link(words, href=path) for words, path in places.items()], **attributes(aria_label="Main"))
    return html.Header([dcc.Link("Markerlab", href="/", className="brand"), links], className="top")


def page_title(title: str, about: str = "", *, badges: Sequence[Any] = (), actions: Sequence[Any] = ()) -> html.Div:
    words = html.Div([html.Div([html.H1(title), *badges], className="row"), html.P(about, className="quiet")])
    return html.Div([words, html.Div(list(actions), className="row actions")], className="page-title")


def badge(words: str, kind: str = "neutral") -> html.Span:
    """`kind` is neutral, caution or a verdict."""
    return html.Span(words, className=f"badge {kind}")


def simulated_badge(simulated: bool) -> list[html.Span]:
    return [badge("Simulated data", "caution")] if simulated else []


def panel(title: str, *children: Any) -> html.Section:
    return html.Section([html.H2(title), *children], className="card")


def message(title: str, advice: str, *actions: Any, heading: Any = html.H2) -> html.Div:
    """An empty or failed state, which says what to do next."""
    return html.Div(
        [heading(title), html.P(advice), html.Div(list(actions), className="row")], className="card message"
    )


def link_button(words: str, href: str, *, primary: bool = False) -> dcc.Link:
    return dcc.Link(words, href=href, className="button primary" if primary else "button")


def file_button(words: str, file: str) -> html.Button:
    """Downloads one of the `files` of the page's subject."""
    return html.Button(words, className="button", **attributes(data_file=file))


def dialog(dialog_id: str, title: str, children: Any, size: str = "md") -> dmc.Modal:
    """Opened by a `dialog_button`. Enter in one of its text fields presses its first primary button."""
    close: Any = {"aria-label": "Close"}
    return dmc.Modal(children, id=dialog_id, title=title, size=size, closeButtonProps=close)


def dialog_button(words: str, dialog_id: str, *, primary: bool = False) -> html.Button:
    return html.Button(words, className="button primary" if primary else "button", **attributes(data_dialog=dialog_id))


def offers(offered: Iterable[tuple[Any, str]]) -> html.Div:
    """Buttons, each beside a sentence on what it gives."""
    return html.Div([part for button, about in offered for part in (button, html.P(about))], className="offers")


def asking_first(words: str, warning: str, button: html.Button) -> html.Details:
    """Keeps the button of a step that cannot be undone folded away, behind its warning."""
    return html.Details([html.Summary(words), html.Div([html.P(warning), html.Div(button)], className="stack")])


def stats(figures: Mapping[str, str]) -> html.Dl:
    return html.Dl([html.Div([html.Dt(name), html.Dd(value)]) for name, value in figures.items()], className="stats")


def simple_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> html.Table:
    body = [html.Tr([html.Td(cell) for cell in row]) for row in rows]
    return html.Table([html.Thead(html.Tr([html.Th(name) for name in header])), html.Tbody(body)], className="simple")


def when(seconds: float) -> str:
    """A time with its zone: the reader's, which the browser leaves in a cookie, or else this machine's."""
    zone = None
    with suppress(KeyError, ValueError, OSError):
        zone = ZoneInfo(flask.request.cookies["zone"]) if flask.has_request_context() else None
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone).strftime("%Y-%m-%d %H:%M %Z")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
