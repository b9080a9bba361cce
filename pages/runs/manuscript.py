"""A run's manuscript pack: its numbered figures, tables and checklists, and their one download."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

import flask
from dash import html
from flask.typing import ResponseReturnValue
from plotly.io.json import to_json_plotly
from pydantic import ValidationError

from analysis.errors import UserError
from analysis.fields import Strict
from components.card_view import card_figure
from components.cards import Card
from components.layout import attributes, link_button, page_title, simulated_badge
from components.manuscript.checklists import checklist_cards
from components.manuscript.pack import pack_buttons, pack_files
from components.tables import file_name
from pages.explorer import explorer
from pages.server.failures import explain
from pages.server.guard import Visit, route
from pages.server.page import ID, Address, Page, Subject, add_page
from services.export_files import zipped
from services.manuscript import open_manuscript
from services.run_view import RunView
from storage.runs import find_run

ABOUT = "A Word file, and every figure as SVG and PNG with its data. Choose Edit to change a figure's words or width."
MAX_REQUEST_BYTES = 1_000_000
NOTHING = Card("Nothing of this kind", "This run has none. Apply its model to a cohort to get more.", wide=True)


class PackRequest(Strict):
    titles: dict[str, str] = {}  # the author's, by the figures' own
    shows_names: bool = False


def subject(visit: Visit, address: Address) -> Subject:
    run = find_run(visit.store, visit.viewer, address.parts["id"])
    paper = open_manuscript(visit.store, run, shows_names=False)

    def tab(cards: Callable[[], list[Card]]) -> Callable[[Mapping[str, str]], list[Card]]:
        return lambda _selection: cards() or [NOTHING]

    tabs = {
        "Figures": tab(lambda: paper.figures),
        "Tables": tab(lambda: paper.tables),
        "Supplementary figures": tab(lambda: paper.further_figures),
        "Supplementary tables": tab(lambda: paper.further_tables),
        "Checklists": tab(lambda: checklist_cards(paper)),
        "Methods": tab(lambda: paper.methods),
    }
    return Subject(run.id, RunView(visit.store, run, shows_names=False).version, tabs)


def layout(visit: Visit, address: Address) -> list[Any]:
    run = find_run(visit.store, visit.viewer, address.parts["id"])
    badges = simulated_badge(RunView(visit.store, run, shows_names=False).simulated)
    back = link_button("Back to the run", f"/runs/{run.id}")
    pack = attributes(data_pack=f"/manuscript/{run.id}")
    buttons = pack_buttons(
        html.Button("Download the pack", className="button primary", **pack),
        html.Button("Download with sample names", className="button", **pack, **attributes(data_names="true")),
    )
    title = page_title(f"Manuscript: {run.name}", ABOUT, badges=badges, actions=[back])
    return [title, buttons, explorer(visit, subject(visit, address), address)]


@route("/manuscript/<run_id>", methods=["POST"])
def pack(visit: Visit, run_id: str) -> ResponseReturnValue:
    """The zip so far, and the figures that the browser is to draw into it."""
    flask.request.max_content_length = MAX_REQUEST_BYTES
    as_text = {"Content-Type": "text/plain; charset=utf-8"}
    try:
        wanted = PackRequest.model_validate_json(flask.request.get_data())
    except ValidationError:
        return "The request was not understood. Reload this page.", 400, as_text
    try:
        run = find_run(visit.store, visit.viewer, run_id)
        paper = open_manuscript(visit.store, run, shows_names=wanted.shows_names)
        content = zipped(pack_files(paper, wanted.titles, shows_names=wanted.shows_names))
    except Exception as error:
        return explain(error), 400 if isinstance(error, UserError) else 500, as_text
    answer = {"name": f"{file_name(run.name)}-manuscript.zip", "zip": base64.b64encode(content).decode()}
    figures = [card_figure(card) for card in [*paper.figures, *paper.further_figures]]
    return to_json_plotly(answer | {"figures": figures}), {"Content-Type": "application/json"}


add_page(Page(f"/runs/{ID}/manuscript", layout, subject))
