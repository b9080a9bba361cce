"""Share links: the owner's dialog, and the page that a link opens.

The token stands after the `#`, which browsers send to no server log and in no referrer.
"""

import time
from typing import Any

import dash_mantine_components as dmc
import flask
from dash import ALL, Input, Output, State, ctx, dcc, html, no_update

from components.layout import RESEARCH_ONLY, attributes, dialog, file_button, when
from components.tables import file_name
from pages.explorer import explorer
from pages.server.guard import SHARE_PATH, Visit, callback, notify
from pages.server.page import Address, Page, Subject, add_page, id_at
from services.links import create_link, left_out, list_links, open_link, revoke_link, update_link
from services.run_view import RunView
from storage.access import share_with_lab
from storage.runs import find_run
from storage.schema import Job, Link

_LIFETIMES = {"never": "Never", "1": "In a day", "7": "In a week", "30": "In 30 days", "365": "In a year"}


def share_dialog(visit: Visit, run: Job) -> dmc.Modal:
    lifetimes: Any = [{"value": days, "label": words} for days, words in _LIFETIMES.items()]
    about = (
        "A link shows the figures and tables of this run and its finished evidence, as they are now. Evidence that you "
        "add later stays private until you update the link. It needs no account and changes nothing."
    )
    parts: list[Any] = [html.P(about)]
    if not visit.store.settings.on_network:
        parts.append(
            html.P("This Markerlab answers on this computer only. To reach others, send the report.", className="quiet")
        )
    parts += [
        dmc.Select(id="link-lifetime", label="The link expires", data=lifetimes, value="never", allowDeselect=False),
        dmc.Checkbox(id="link-names", label="Show the real sample names instead of neutral ones", checked=False),
        html.Div(html.Button("Create link", id="link-create", className="button primary")),
        html.Div(_link_rows(visit, run.id), id="links", className="stack"),
    ]
    if visit.has_accounts:
        parts.append(
            dmc.Switch(id="run-in-lab", label="Everyone with an account here may open this run", checked=run.shared)
        )
    return dialog("share", "Share this run", html.Div(parts, className="stack"), size="lg")


def _link_rows(visit: Visit, run_id: str) -> list[html.Div]:
    base = (visit.store.settings.public_url or flask.request.host_url).rstrip("/")
    run = find_run(visit.store, visit.viewer, run_id)
    return [
        _link_row(link, f"{base}{SHARE_PATH}#{link.token}", left_out(visit.store, run, link))
        for link in list_links(visit.store, visit.viewer, run_id)
    ]


def _link_row(link: Link, url: str, not_shown: list[str]) -> html.Div:
    ending = "never expires"
    if link.expires:
        ending = f"{'expired' if link.expires < time.time() else 'expires'} {when(link.expires)}"
    about = f"Made {when(link.created)} · {ending} · {'real' if link.shows_names else 'neutral'} sample names"
    field = dmc.TextInput(value=url, readOnly=True, flex=1, **attributes(aria_label="Share link"))
    copy = dcc.Clipboard(content=url, children="Copy", copied_children="Copied", className="button")
    revoke = html.Button("Revoke", id={"revoke": link.id}, className="button")
    parts = [html.Div([field, copy, revoke], className="row"), html.P(about, className="quiet")]
    if not_shown:
        refresh = html.Button("Update link", id={"update-link": link.id}, className="button")
        parts.append(html.Div([html.P(f"It does not show: {'; '.join(not_shown)}."), refresh], className="row"))
    return html.Div(parts)


@callback(
    Output("links", "children"),
    Input("link-create", "n_clicks"),
    Input({"revoke": ALL}, "n_clicks"),
    Input({"update-link": ALL}, "n_clicks"),
    State("link-lifetime", "value"),
    State("link-names", "checked"),
    State("url", "href"),
)
def change_links(
    visit: Visit, _create: int, _revoke: list[int], _update: list[int], lifetime: str, names: bool, href: str
) -> Any:
    if not ctx.triggered[0]["value"]:
        return no_update
    run_id = id_at(visit, href)
    if ctx.triggered_id == "link-create":
        days = float(lifetime) if lifetime in _LIFETIMES and lifetime != "never" else None
        create_link(visit.store, visit.viewer, run_id, days=days, shows_names=bool(names))
    elif "update-link" in ctx.triggered_id:
        update_link(visit.store, visit.viewer, run_id, ctx.triggered_id["update-link"])
        notify("The link now shows the run as it is.")
    else:
        revoke_link(visit.store, visit.viewer, run_id, ctx.triggered_id["revoke"])
        notify("The link no longer works.")
    return _link_rows(visit, run_id)


@callback(Input("run-in-lab", "checked"), State("url", "href"))
def share_run_with_lab(visit: Visit, shared: bool, href: str) -> None:
    share_with_lab(visit.store, visit.viewer, Job, id_at(visit, href), bool(shared))


def _subject_of(shown: RunView) -> Subject:
    files = {"report": lambda: (file_name(shown.run.name, "html"), shown.report().encode())}
    return Subject(shown.run.id, shown.version, shown.tabs(), files=files, evidence=shown.evidence_tabs())


def layout(visit: Visit, address: Address) -> list[Any]:
    shown = open_link(visit.store, address.fragment)
    return [
        shown.title([file_button("Download report", "report")]),
        shown.banner(),
        explorer(visit, _subject_of(shown), address),
        html.P(RESEARCH_ONLY, className="quiet footnote"),
    ]


add_page(
    Page(SHARE_PATH, layout, lambda visit, address: _subject_of(open_link(visit.store, address.fragment)), public=True)
)
