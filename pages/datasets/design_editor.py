"""A dataset's design on its page and in an import's preview, with the dialog that corrects it."""

from pathlib import Path
from typing import Any

from dash import ALL, Input, Output, State, ctx, dcc, html
from dash.exceptions import PreventUpdate

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.design_summary import open_questions, summarise_design
from analysis.errors import UserError
from components.layout import dialog
from pages.datasets.design_fields import draw_design, read_design_fields
from pages.datasets.folders import folder_at, is_preview
from pages.server.guard import Visit, callback, notify, redraw
from pages.server.page import id_at
from services.designs import correct_design, own_dataset_folder
from storage.datasets import design_revision, read_dataset, read_tables


def design_panel(dataset: Dataset, *, can_correct: bool) -> html.Section:
    """The design in words, with its open questions."""
    questions = open_questions(dataset)
    head: list[Any] = [html.H2("Design")]
    parts = [cell for title, sentence in summarise_design(dataset) for cell in (html.Dt(title), html.Dd(sentence))]
    body: list[Any] = [html.Dl(parts), *(html.P(question, className="question") for question in questions)]
    if can_correct:
        head.append(html.Button("Answer" if questions else "Correct the design", id="design-open", className="button"))
        body.append(dialog("design-dialog", "Correct the design", _editor(), size="xl"))
    return html.Section(
        [html.Div(head, className="card-head"), *body],
        id="design",
        className="card design" + " asking" * bool(questions),
    )


def _editor() -> html.Div:
    about = "New runs read the corrected design. Finished and running ones keep the design that they started with."
    save = html.Button("Save the design", id="design-save", className="button primary")
    parts = [
        html.Div(id="design-fields", className="stack"),
        html.P(about),
        html.Div(save),
        dcc.Store("design-revision"),
    ]
    return html.Div(parts, className="stack")


def _folder(visit: Visit, href: str) -> Path:
    """Of the dataset or the preview at this address, if the viewer owns it."""
    if is_preview(href):
        return folder_at(visit, href)
    return own_dataset_folder(visit.store, visit.viewer, id_at(visit, href))


def _shown(folder: Path, fields: list[dict[str, Any]], changed: str = "") -> Design:
    values = {str(next(iter(field["id"].values()))): field.get("value") for field in fields}
    return read_design_fields(values, read_tables(folder, "").samples, changed)


@callback(
    Output("design-fields", "children"),
    Output("design-revision", "data"),
    Output("design-dialog", "opened"),
    Input("design-open", "n_clicks"),
    State("url", "href"),
)
def open_editor(visit: Visit, clicks: int, href: str) -> tuple[list[Any], int, bool]:
    if not clicks:
        raise PreventUpdate
    folder = _folder(visit, href)
    revision = design_revision(folder)
    dataset = read_dataset(folder, "", revision=revision)
    return draw_design(dataset.design, dataset.samples), revision, True


_VALUES = State({"design-value": ALL}, "value")


@callback(
    Output("design-fields", "children", allow_duplicate=True),
    Input({"design-column": ALL}, "value"),
    _VALUES,
    State("url", "href"),
)
def follow_column(visit: Visit, _columns: list[Any], _values: list[Any], href: str) -> list[Any]:
    # Dash also calls when the fields are drawn, and then names none or all of them.
    if len(ctx.triggered_prop_ids) != 1:
        raise PreventUpdate
    folder = _folder(visit, href)
    design = _shown(folder, [*ctx.inputs_list[0], *ctx.states_list[0]], ctx.triggered_id["design-column"])
    return draw_design(design, read_tables(folder, "").samples)


@callback(
    Input("design-save", "n_clicks"),
    State({"design-column": ALL}, "value"),
    _VALUES,
    State("design-revision", "data"),
    State("url", "href"),
)
def save_design(
    visit: Visit, clicks: int, _columns: list[Any], _values: list[Any], revision: object, href: str
) -> None:
    if clicks:
        folder = _folder(visit, href)
        if not isinstance(revision, int) or not 0 < revision <= design_revision(folder):
            raise UserError("This dialog is out of date. Reload the page.")
        correct_design(folder, _shown(folder, [*ctx.states_list[0], *ctx.states_list[1]]), revision)
        notify("The design is saved.")
        redraw()
