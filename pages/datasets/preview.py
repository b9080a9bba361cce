"""An import: its progress, then how the files were read, with the open questions, corrections and Save."""

from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, html

from analysis.errors import UserError
from components.layout import badge, link_button, message, page_title, stats
from components.sections.dataset import IMPORT_TAB
from pages.datasets.corrections import FORM, again_button, at_a_glance, changed_choices, corrections
from pages.datasets.design_editor import design_panel
from pages.datasets.detail import size_in_words, tabs_of
from pages.datasets.folders import import_at, open_preview
from pages.datasets.gene_look_up import gene_look_up
from pages.datasets.labelling import has_new_labels, labelling
from pages.datasets.public_data import download_button, failure_list
from pages.explorer import explorer
from pages.job_progress import job_progress
from pages.server.guard import Visit, callback, navigate
from pages.server.page import ID, Address, Page, Subject, add_page
from services.imports import recipe_of, start_import
from storage.access import NotFoundError, owned
from storage.datasets import design_revision, read_dataset
from storage.jobs import UNFINISHED
from storage.previews import discard_import, keep_draft, own_import, preview_folder, save_preview, uploads_of
from storage.schema import Job, Source


def subject(visit: Visit, address: Address) -> Subject:
    job = own_import(visit.store, visit.viewer, address.parts["id"])
    folder = open_preview(visit, job)
    tabs = tabs_of(folder, read_dataset(folder, job.name))
    version = f"preview {design_revision(folder)}"
    return Subject(job.id, version, {title: tabs[title] for title in sorted(tabs, key=IMPORT_TAB.__ne__)})


def layout(visit: Visit, address: Address) -> list[Any]:
    try:
        job = own_import(visit.store, visit.viewer, address.parts["id"])
    except NotFoundError:
        return _closed(visit, address.parts["id"])
    if job.status in UNFINISHED:
        return [
            page_title(job.name),
            job_progress(visit, job, "If you close this page, you will find it under Datasets."),
        ]
    if "added" in job.outcome:
        onward = (
            link_button("Open the model", f"/runs/{job.outcome['run']}", primary=True)
            if "run" in job.outcome
            else link_button("New run", "/new", primary=True)
        )
        return [
            page_title(job.name),
            message("Added", job.outcome["added"], onward, link_button("Datasets", "/datasets")),
        ]
    actions: list[Any] = [html.Button("Discard", id="import-discard", className="button")]
    if job.kind != "single_file":
        actions.insert(0, _change_button("Change files", "title"))
    if "counts" not in job.outcome or not preview_folder(visit.store, job).is_dir():
        return [page_title(job.name, "Nothing has been saved.", actions=actions), _problem(job)]
    title = page_title(
        job.name,
        size_in_words(job.outcome["counts"]),
        badges=[badge("Not saved yet", "caution")],
        actions=[gene_look_up(), *actions],
    )
    name = dmc.TextInput(id={"preview-name": "name"}, label="Name", value=job.name)
    save = html.Div(
        [name, html.Button("Save dataset", id="import-save", className="button primary")], className="entry"
    )
    about = "Check below that the files were read as you meant them, then save."
    if job.outcome["questions"]:
        about = (
            "The files leave a question open. Answer it and read them again, or save now and say it on the run form."
        )
    card = html.Section(
        [stats(at_a_glance(job)), html.P(about), *corrections(job), labelling(visit, job), save],
        className="card asking" if job.outcome["questions"] else "card",
    )
    design = design_panel(read_dataset(preview_folder(visit.store, job), job.name), can_correct=True)
    return [title, card, design, explorer(visit, subject(visit, address), address)]


def _closed(visit: Visit, job_id: str) -> list[Any]:
    """What Back leads to. A saved dataset has its preview's id."""
    datasets = link_button("Datasets", "/datasets")
    try:
        record = owned(visit.store, visit.viewer, Source, job_id)
    except NotFoundError:
        advice = "It was read again or discarded, or it is not yours. Your open previews are listed under Datasets."
        return [message("This preview is closed", advice, datasets, heading=html.H1)]
    onward = [link_button("Open the dataset", f"/datasets/{record.id}", primary=True)] * (record.kind == "dataset")
    return [page_title(record.name), message("Saved", "This import has been saved.", *onward, datasets)]


def _change_button(words: str, place: str) -> html.Button:
    return html.Button(words, id={"import-change": place}, className="button")


def _problem(job: Job) -> html.Section | html.Div:
    ended = "It was cancelled." if job.status == "cancelled" else "This preview has expired."
    words = job.outcome.get("problem") or job.error or ended
    if platforms := job.outcome.get("platforms"):
        buttons = [download_button(platform, job.spec["public"], platform) for platform in platforms]
        return message("Choose a platform", words, *buttons)
    parts: list[Any] = [html.P(words, className="problem", role="alert")]
    if job.kind == "single_file":
        (role,) = job.spec["files"]
        parts.append(html.Div(link_button("Choose another file", f"/datasets/new/{role.replace('_', '-')}")))
    elif "failures" in job.outcome or not uploads_of(job):
        ways: list[Any] = [download_button("Try again", job.spec["public"], job.spec.get("platform"))]
        if "failures" in job.outcome:
            advice = "Try again to go on from where it stopped, or download by hand and upload what you get."
            kept = "The other files arrived, and are kept for a day. " if uploads_of(job) else ""
            parts = [failure_list(job), html.P(kept + advice)]
            ways.append(_change_button("Upload the files", "problem"))
            ways += [again_button("Go on without")] * ("expression" in uploads_of(job))
        parts.append(html.Div(ways, className="row"))
    else:
        parts += corrections(job)
    return html.Section(parts, className="card")


def _with_form(visit: Visit, href: str, names: list[str | None]) -> Job:
    """The job, once it holds what stands in the form."""
    job = import_at(visit, href)
    changed = changed_choices(job, *ctx.states_list[:2])
    choices = changed.model_dump(mode="json", exclude_defaults=True) if changed else recipe_of(job).choices
    return keep_draft(visit.store, job, name=_typed(names), choices=choices)


def _typed(names: list[str | None]) -> str:
    return str(names[0] or "").strip() if names else ""


_FORM = [*FORM, State({"preview-name": ALL}, "value"), State("url", "href")]


@callback(Input({"preview-name": ALL}, "n_blur"), State({"preview-name": ALL}, "value"), State("url", "href"))
def keep_name(visit: Visit, blurs: list[int], names: list[Any], href: str) -> None:
    """So that it outlasts a reload. The click that left the field may already have closed the preview."""
    if any(blurs):
        with suppress(UserError):
            keep_draft(visit.store, import_at(visit, href), name=_typed(names))


@callback(Input({"import-again": ALL}, "n_clicks"), *_FORM)
def read_again(visit: Visit, clicks: list[int], _fields: Any, _answers: Any, names: list[Any], href: str) -> None:
    if any(clicks):
        job = _with_form(visit, href, names)
        navigate(f"/imports/{start_import(visit.store, visit.viewer, job.name, uploads_of(job), job).id}")


@callback(Input({"import-change": ALL}, "n_clicks"), *_FORM)
def change_files(visit: Visit, clicks: list[int], _fields: Any, _answers: Any, names: list[Any], href: str) -> None:
    if any(clicks):
        navigate(f"/datasets/new?from={_with_form(visit, href, names).id}")


@callback(Input("import-save", "n_clicks"), *_FORM)
def save(visit: Visit, clicks: int, _fields: Any, _answers: Any, names: list[Any], href: str) -> None:
    if clicks:
        job = import_at(visit, href)
        if changed_choices(job, *ctx.states_list[:2]) is not None:
            raise UserError(
                "Your changes are not applied yet. Press 'Read the files again', check the result, then save."
            )
        if has_new_labels(job):
            raise UserError("Your labels are not applied yet. Press 'Apply the labels', check the result, then save.")
        navigate(f"/datasets/{save_preview(visit.store, job, _typed(names)).id}")


@callback(Input("import-discard", "n_clicks"), State("url", "href"))
def discard(visit: Visit, clicks: int, href: str) -> None:
    if clicks:
        discard_import(visit.store, import_at(visit, href))
        navigate("/datasets")


add_page(Page(f"/imports/{ID}", layout, subject))
