"""Rename, share or delete a dataset, a collection of gene sets or a network: one dialog for all of a page's."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, ctx, html
from dash.exceptions import PreventUpdate

from components.layout import asking_first, attributes, dialog
from pages.server.guard import Visit, callback, navigate, notify, redraw
from pages.server.page import id_at
from storage.access import owned, share_with_lab
from storage.schema import Source
from storage.sources import delete_source, rename_source


def manage_button(visit: Visit, record: Source, look: str = "button") -> list[html.Button]:
    words = "Manage" if visit.has_accounts else "Rename or delete"
    label = attributes(aria_label=f"{words}: {record.name}")
    return [html.Button(words, id={"manage": record.id}, className=look, **label)] if visit.viewer.owns(record) else []


def manage_dialog() -> dmc.Modal:
    return dialog("manage-source", "", None)


def _clicked(key: str) -> str:
    """Dash also calls when such buttons are first drawn."""
    if not ctx.triggered[0]["value"]:
        raise PreventUpdate
    return ctx.triggered_id[key]


@callback(
    Output("manage-source", "children"),
    Output("manage-source", "title"),
    Output("manage-source", "opened"),
    Input({"manage": ALL}, "n_clicks"),
)
def open_dialog(visit: Visit, _clicks: list[int]) -> tuple[html.Div, str, bool]:
    record = owned(visit.store, visit.viewer, Source, _clicked("manage"))
    parts: list[Any] = [
        dmc.TextInput(id={"source-name": record.id}, label="Name", value=record.name),
        html.Div(html.Button("Rename", id={"rename-source": record.id}, className="button primary")),
    ]
    if visit.has_accounts:
        about = "Everyone with an account can then open it, download it and use it. Only you can change it."
        parts.append(
            dmc.Switch(
                id={"share-source": record.id}, label="Share with the lab", description=about, checked=record.shared
            )
        )
    warning = "Finished runs keep their pages, but cannot be run again without it. This cannot be undone."
    sure = html.Button("Delete for good", id={"delete-source": record.id}, className="button danger")
    parts.append(asking_first("Delete", warning, sure))
    return html.Div(parts, className="stack"), record.name, True


@callback(Input({"rename-source": ALL}, "n_clicks"), State({"source-name": ALL}, "value"))
def rename(visit: Visit, _clicks: list[int], names: list[str]) -> None:
    rename_source(visit.store, visit.viewer, _clicked("rename-source"), str(names[0] or ""))
    redraw()


@callback(Input({"share-source": ALL}, "checked"))
def share(visit: Visit, checked: list[bool]) -> None:
    if checked and ctx.triggered_id:
        record = owned(visit.store, visit.viewer, Source, ctx.triggered_id["share-source"])
        if record.shared != bool(checked[0]):
            share_with_lab(visit.store, visit.viewer, Source, record.id, bool(checked[0]))
            notify("Shared with the lab." if checked[0] else "Private again.")
            redraw()


@callback(Input({"delete-source": ALL}, "n_clicks"), State("url", "href"))
def delete(visit: Visit, _clicks: list[int], href: str) -> None:
    delete_source(visit.store, visit.viewer, _clicked("delete-source"))
    if id_at(visit, href):
        navigate("/datasets")
    else:
        redraw()
