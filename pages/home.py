"""The first screen: a worked example one click away, and the latest runs."""

from typing import Any

from dash import ALL, Input, ctx, dcc, html

from analysis.registry import MODELS, find_method
from components.layout import attributes, badge, link_button, panel, simple_table
from pages.job_progress import redraw_when_ended
from pages.runs.listing import run_rows
from pages.server.guard import Visit, callback, navigate
from pages.server.page import Address, Page, add_page
from services.batches import MAX_RUNS
from services.questions import Question, questions
from services.runs import submit_example
from storage.jobs import UNFINISHED
from storage.runs import list_runs

LATEST = 5


def layout(visit: Visit, _: Address) -> html.Div:
    example = html.Button(
        "Run the worked example", id={"example": MODELS[0], "from": "top"}, className="button primary"
    )
    hero = [
        html.H1("What do you want to know?"),
        html.P(
            "Build or bring a gene-expression marker, test it on patients, and take it to a manuscript. "
            "Every headline figure comes from samples that the model never saw."
        ),
        html.Div([example, link_button("Add your own data", "/datasets/new")], className="row"),
        html.Div("The example uses a simulated cell-line panel and trial, and needs no network.", className="quiet"),
    ]
    parts: list[Any] = [
        html.Div(hero, className="hero"),
        html.Div(list(map(_question, questions())), className="columns"),
    ]
    # Enough runs for the rows, even if each is a whole batch.
    if rows := run_rows(visit, list_runs(visit.store, visit.viewer, limit=LATEST * MAX_RUNS))[:LATEST]:
        table = simple_table(["Run", "Verdict", "Decided by", "Started"], list(map(_recent, rows)))
        parts.append(panel("Latest runs", html.Div(table, className="scroll", tabIndex=0)))
    return html.Div(parts, className="stack")


def _question(question: Question) -> html.Section:
    first = question.methods[0]
    buttons = [link_button("Start", f"/new?method={first}"), _example_button("Simulated example", first, "card")]
    by_name = []
    for method in map(find_method, question.methods):
        example = None if method.name == first else _example_button("Example", method.name, "list")
        link = dcc.Link(method.title, href=f"/new?method={method.name}")
        by_name.append(html.Li([link, f": {method.description} ", example]))
    methods = html.Ul(by_name, className="quiet by-name") if len(by_name) > 1 else None
    return panel(question.title, html.P(question.about), html.Div(buttons, className="row"), methods)


def _example_button(words: str, method: str, place: str) -> html.Button:
    name = attributes(aria_label=f"{words}: {find_method(method).title}")
    style = "button" if place == "card" else "plain-link"
    return html.Button(words, id={"example": method, "from": place}, className=style, **name)


def _recent(row: dict[str, str]) -> list[Any]:
    state = row["state"].lower()
    mark = [redraw_when_ended(row["id"], is_batch="members" in row)] if state in UNFINISHED else []
    return [
        [dcc.Link(row["name"], href=row["href"]), *mark],
        badge(row["state"], state),
        row["deciding"],
        row["started"],
    ]


@callback(Input({"example": ALL, "from": ALL}, "n_clicks"))
def run_example(visit: Visit, _clicks: list[int]) -> None:
    if ctx.triggered[0]["value"]:
        navigate(f"/runs/{submit_example(visit.store, visit.viewer, ctx.triggered_id['example']).id}")


add_page(Page("/", layout))
