"""One run: its progress, its failure or its result."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, html

from analysis.errors import UserError
from analysis.registry import EVIDENCE, IMPORTED, find_method
from analysis.spec import Spec
from components.layout import (
    RESEARCH_ONLY,
    asking_first,
    dialog,
    dialog_button,
    file_button,
    link_button,
    message,
    offers,
)
from components.tables import file_name
from pages.explorer import explorer, find_card, open_subject
from pages.job_progress import job_progress
from pages.runs.sharing import share_dialog
from pages.server.failures import explain
from pages.server.guard import Visit, callback, navigate, redraw
from pages.server.page import ID, Address, Page, Subject, add_page, id_at
from services.export_run import zipped_run
from services.locked_formula import locked_formula
from services.run_again import continue_run
from services.run_view import RunView
from services.runs import submit_run
from services.screens import open_drug
from storage.access import evidence_of, owned
from storage.jobs import UNFINISHED
from storage.results import model_path
from storage.runs import delete_run, find_run, rename_run
from storage.schema import Job


def subject(visit: Visit, address: Address) -> Subject:
    store, run = visit.store, find_run(visit.store, visit.viewer, address.parts["id"])
    if run.status != "done":
        raise UserError("This run has no result.")
    shown, name = RunView(store, run, shows_names=True), file_name(run.name)
    files = {
        "report": lambda: (f"{name}.html", RunView(store, run, shows_names=False).report().encode()),
        "named-report": lambda: (f"{name}.html", shown.report().encode()),
        "everything": lambda: (f"{name}.zip", zipped_run(store, visit.viewer, run)),
    }
    if model := model_path(store, run.id):
        files["model"] = lambda: (f"{name}.markerlab", model.read_bytes())
        files["formula"] = lambda: (f"{name}.xlsx", _formula(visit, run))
    return Subject(run.id, shown.version, shown.tabs(), visit.viewer.owns(run), files, shown.evidence_tabs())


def _formula(visit: Visit, run: Job) -> bytes:
    if (workbook := locked_formula(visit.store, visit.viewer, run)) is None:
        raise UserError(
            "This model's score is not one weighted sum of genes, so it has no formula. Use the model file."
        )
    return workbook


def layout(visit: Visit, address: Address) -> list[Any]:
    run = find_run(visit.store, visit.viewer, address.parts["id"])
    shown, mine = RunView(visit.store, run, shows_names=True), visit.viewer.owns(run)
    actions: list[Any] = []
    dialogs = [_manage_dialog(visit, run)] if mine else []
    if run.status == "done":
        explored = subject(visit, address)
        try:
            banner = shown.banner(can_run=mine)
        except Exception as error:  # the page's buttons must still work, so that a broken run can be deleted
            banner = message("The verdict cannot be shown", explain(error))
        body = [banner, *_evidence_states(visit, run), explorer(visit, explored, address)]
        body.append(html.P(RESEARCH_ONLY, className="quiet footnote"))
        if mine:
            actions.append(dialog_button("Share", "share", primary=True))
            dialogs.append(share_dialog(visit, run))
        if mine and "model" in explored.files:
            actions.append(dialog_button("Apply or challenge", "evidence"))
            dialogs.append(_evidence_dialog(run))
        actions.append(link_button("Manuscript", f"/runs/{run.id}/manuscript"))
        actions.append(dialog_button("Download", "downloads"))
        dialogs.append(_download_dialog(explored))
    elif run.status in UNFINISHED:
        body = [job_progress(visit, run, "The run goes on if you close this page.")]
    else:
        advice = run.error or "It was stopped before it had a result."
        body = [message(f"This run {'failed' if run.status == 'failed' else 'was cancelled'}", advice)]
    if run.method != IMPORTED and not run.parent_id:
        actions.append(link_button("Run again with changes", f"/runs/{run.id}/again"))
    if mine:
        actions.append(dialog_button("Rename or delete", "manage"))
    return [shown.title(actions), *body, *dialogs]


def _evidence_states(visit: Visit, run: Job) -> list[Any]:
    states: list[Any] = []
    for job in evidence_of(visit.store, run) if visit.viewer.owns(run) else ():
        title = find_method(job.method).title
        if job.status in UNFINISHED:
            states.append(job_progress(visit, job, f"{title}: the result will get a tab of its own."))
        elif job.status == "failed":
            dismiss = html.Button("Dismiss", id={"remove-evidence": job.id, "from": "page"}, className="button")
            states.append(html.Div([html.P(f"{title} failed: {job.error}"), dismiss], className="problem row"))
    return [html.Div(states, className="stack states")] if states else []


def _evidence_dialog(run: Job) -> dmc.Modal:
    methods = [find_method(name) for name in EVIDENCE]
    offered = [
        (link_button(method.title, f"/runs/{run.id}/add/{method.name}"), method.description) for method in methods
    ]
    return dialog("evidence", "Apply or challenge this model", offers(offered), size="xl")


def _download_dialog(explored: Subject) -> dmc.Modal:
    files = {
        "report": ("Report", "One HTML file with every figure, which opens offline. Sample names are neutral."),
        "named-report": ("Report with sample names", "The same, with the real names."),
        "model": ("Model file", "Another Markerlab can import it and score samples identically."),
        "formula": (
            "Locked formula",
            "A spreadsheet that scores samples. Its examples have real names and expression.",
        ),
        "everything": ("Everything", "A zip of all tables (with real names), the model, the spec and the report."),
    }
    offered = [(file_button(words, file), about) for file, (words, about) in files.items() if file in explored.files]
    return dialog("downloads", "Download", offers(offered), size="xl")


def _manage_dialog(visit: Visit, run: Job) -> dmc.Modal:
    parts = [
        dmc.TextInput(id="run-name", label="Name", value=run.name),
        html.Div(html.Button("Rename", id="run-rename", className="button primary")),
    ]
    for job in evidence_of(visit.store, run):
        if job.status == "done":
            sure = html.Button(
                "Remove for good", id={"remove-evidence": job.id, "from": "dialog"}, className="button danger"
            )
            warning = "Its tab goes from this run and from its share links. This cannot be undone."
            parts.append(asking_first(f"Remove evidence: {job.name}", warning, sure))
    sure = html.Button("Delete for good", id="run-delete", className="button danger")
    warning = "This removes the result, its evidence and its share links. It cannot be undone."
    parts.append(asking_first("Delete this run", warning, sure))
    return dialog("manage", "Rename or delete", html.Div(parts, className="stack"))


@callback(Input("run-rename", "n_clicks"), State("run-name", "value"), State("url", "href"))
def rename(visit: Visit, _clicks: int, name: str, href: str) -> None:
    rename_run(visit.store, visit.viewer, id_at(visit, href), str(name or ""))
    redraw()


@callback(Input("run-delete", "n_clicks"), State("url", "href"))
def delete(visit: Visit, clicks: int, href: str) -> None:
    if clicks:
        delete_run(visit.store, visit.viewer, id_at(visit, href))
        navigate("/runs")


@callback(Input({"remove-evidence": ALL, "from": ALL}, "n_clicks"))
def remove_evidence(visit: Visit, _clicks: list[int]) -> None:
    if ctx.triggered[0]["value"]:
        delete_run(visit.store, visit.viewer, ctx.triggered_id["remove-evidence"])
        redraw()


@callback(Input({"open-question": ALL}, "n_clicks"), State("url", "href"))
def answer_open_question(visit: Visit, _clicks: list[int], href: str) -> None:
    """Run the evidence at once if its defaults are enough, and otherwise open its form."""
    if not ctx.triggered[0]["value"]:
        return
    run, method = owned(visit.store, visit.viewer, Job, id_at(visit, href)), ctx.triggered_id["open-question"]
    if not any(job.method == method and job.status in UNFINISHED for job in evidence_of(visit.store, run)):
        try:
            submit_run(visit.store, visit.viewer, Spec(method=method, seed=run.spec["seed"], based_on=[run.id]))
        except UserError:
            navigate(f"/runs/{run.id}/add/{method}")
            return
    redraw()


@callback(Input("relaunch-request", "data"), State("url", "href"))
def relaunch(visit: Visit, request: dict[str, Any], href: str) -> None:
    run = owned(visit.store, visit.viewer, Job, id_at(visit, href))
    explored, address = open_subject(visit, href)
    offer = find_card(explored, address.query, request.get("relaunch")).relaunch
    if offer is None:
        raise UserError("There is nothing to continue with here.")
    if run.method == "screen":
        navigate(f"/runs/{open_drug(visit.store, visit.viewer, run, str(offer.options['drug'])).id}")
    else:
        navigate(f"/runs/{continue_run(visit.store, visit.viewer, run, offer.options).id}")


add_page(Page(f"/runs/{ID}", layout, subject))
