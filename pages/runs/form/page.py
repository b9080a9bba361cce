"""The form that launches a run, runs one again with changes, or adds evidence to one."""

from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, ctx, dcc, html, no_update, set_props

from analysis.errors import UserError
from analysis.registry import EVIDENCE, MODELS, find_method
from analysis.spec import Spec
from components.forms import draw_field, read_field, select_data
from components.layout import link_button, message, page_title
from pages.runs.form.draft import (
    COHORTS,
    MORE,
    Draft,
    blocks,
    draft_of,
    form_path,
    spec_of,
    where_value,
    with_block,
    without_block,
)
from pages.runs.form.fields import Catalogue, Field, form_blocks
from pages.runs.form.gene_file import gene_file_button
from pages.runs.form.preview import preview
from pages.runs.form.suggestions import suggest
from pages.server.guard import Visit, callback, navigate
from pages.server.page import ID, Address, Page, add_page, id_at, locate
from services.questions import questions, recommend
from services.run_again import current_spec, repeated_spec
from services.run_view import RunView
from services.runs import check_run, submit_run
from services.specs import as_screen
from storage.overview import outlying_samples
from storage.runs import find_run

_FIELDS = {"field": ALL}


def new_run(visit: Visit, address: Address) -> list[Any]:
    catalogue = Catalogue(visit)
    if not catalogue.records:
        advice = "A run learns from a dataset. Add one, or try the worked example first."
        buttons = link_button("Add a dataset", "/datasets/new", primary=True), link_button("Worked example", "/")
        return [page_title("New run"), message("No datasets yet", advice, *buttons)]
    method = address.query.get("method", "")
    draft = with_block({"method": method if method in MODELS else MODELS[0]}, COHORTS)
    if dataset := catalogue.dataset(address.query.get("dataset")):
        # Without drug responses it is patients to test on, or else classes to learn from.
        is_screen, is_trial = bool(dataset.responses.shape[1]), bool(dataset.design.survival)
        only_tests = (is_trial and not is_screen) or not find_method(draft["method"]).learns_from
        path = f"{COHORTS}.0.dataset" if only_tests else "train.dataset"
        if not (is_screen or is_trial or method):
            draft["method"] = next(name for name in MODELS if "classes" in find_method(name).learns_from)
        elif is_trial and not (method or any(record.counts["responses"] for record in catalogue.records.values())):
            draft["method"] = "signature"  # there is no screen to learn from
        draft = suggest(draft | {path: dataset.name}, [path], catalogue)
    given: Draft = {path: value for path, value in address.query.items() if path.startswith("options.")}
    if address.query.keys() & {"time", "label"}:  # then the cohort has only the endpoints that are named
        given |= {f"{COHORTS}.0.{key}": address.query.get(key) for key in ("time", "label")}
    if dataset and dataset.design.arm and "arm" in address.query:
        given[f"{COHORTS}.0.where"] = [where_value(dataset.design.arm, address.query["arm"])]
    draft = suggest(draft | given, list(given), catalogue)
    return _page("New run", "", address.kept.get("draft", draft), catalogue, None)


def run_again(visit: Visit, address: Address) -> list[Any]:
    run = find_run(visit.store, visit.viewer, address.parts["id"])
    if run.method not in MODELS:
        raise UserError("Only a run that built a model can be run again.")
    draft = draft_of(current_spec(visit.store, visit.viewer, run)) | {"name": ""}
    return _page(
        "Run again with changes", f"Starting from {run.name}", address.kept.get("draft", draft), Catalogue(visit), None
    )


def add_evidence(visit: Visit, address: Address) -> list[Any]:
    run, method = find_run(visit.store, visit.viewer, address.parts["id"]), find_method(address.parts["method"])
    if not visit.viewer.owns(run):
        raise UserError("Only the owner of a run can add evidence to it.")
    cohorts = current_spec(visit.store, visit.viewer, run).cohorts if method.inherits_cohorts else []
    draft = draft_of(Spec(method=method.name, seed=run.spec["seed"], cohorts=cohorts))
    draft = with_block(draft, COHORTS) if method.takes_cohorts and not cohorts else draft
    return _page(
        method.title,
        f"For {run.name}. {method.description}",
        address.kept.get("draft", draft),
        Catalogue(visit),
        run.id,
    )


def _page(title: str, about: str, draft: Draft, catalogue: Catalogue, parent: str | None) -> list[Any]:
    launch = html.Button("Launch", id="launch", className="button primary")
    summary = html.Section(
        [html.H2("Before you launch"), html.Div(id="preview", className="stack"), launch], className="card"
    )
    form = html.Div(_form(draft, catalogue, parent), id="form", className="stack")
    return [page_title(title, about), html.Div([form, html.Aside(summary)], className="form-page")]


def _form(draft: Draft, catalogue: Catalogue, parent: str | None, *, show_options: bool = False) -> list[Any]:
    method, found = find_method(draft["method"]), form_blocks(draft, catalogue, parent)
    fields = [field for block in found.values() for field in block]
    drawn = {field.path: _draw(field, draft.get(field.path, field.schema.get("default"))) for field in fields}

    def card(title: str, block: str, *extras: Any) -> html.Section:
        basic, advanced = (
            [drawn[field.path] for field in found[block] if field.advanced == kind] for kind in (False, True)
        )
        remove = [_change_button("Remove", "remove", block)] if block not in ("train", "options") else []
        is_open = (show_options and block == "options") or any(_is_set(field, draft) for field in found[block])
        more = html.Details([html.Summary("Advanced"), html.Div(advanced, className="fields")], open=is_open)
        head = html.Div([html.H2(title), *remove], className="card-head")
        return html.Section([head, *extras, html.Div(basic, className="fields"), more], className="card")

    is_given = not (parent or method.learns_from)
    parts: list[Any] = [] if parent else [_method_choice(method.name)]
    if not parent:
        parts.append(card("Marker", "options", gene_file_button()) if is_given else card("Learn from", "train"))
    if "classes" in method.learns_from:
        parts += [card("And from", block) for block in blocks(draft, MORE)]
        parts.append(html.Div(_change_button("Learn from a further dataset", "add", MORE)))
    if method.takes_cohorts:
        title = "Samples to score" if parent else "Test on a cohort"
        parts += [card(title, block) for block in blocks(draft, COHORTS)]
        parts.append(html.Div(_change_button("Add a cohort", "add", COHORTS)))
    presets = [_change_button(title, "preset", title) for title in ["Defaults", *method.presets]]
    offered = (
        [html.Div([html.Span("Presets:", className="quiet"), *presets], className="row")] if method.presets else []
    )
    if not is_given:
        parts.append(card("Options", "options", *offered))
    settled = {path: component.value for path, component in drawn.items()} | {"method": method.name}
    return [*parts, dcc.Store(id="settled", data=settled)]


def _is_set(field: Field, draft: Draft) -> bool:
    """Whether an advanced field would change the run unseen. The tissue column comes from the design."""
    if not field.advanced or field.path not in draft or field.path in ("name", "train.tissue"):
        return False
    return (read_field(field.schema, draft[field.path]) or None) != (field.schema.get("default") or None)


def _draw(field: Field, value: Any) -> Any:
    drawn = draw_field({"field": field.path}, field.schema, value, field.choices)
    drawn.style = _style(field)
    return drawn


def _style(field: Field) -> dict[str, str]:
    return {} if field.visible else {"display": "none"}


def _change_button(words: str, change: str, what: str) -> html.Button:
    return html.Button(words, id={"change": change, "what": what}, className="button")


def _method_choice(chosen: str) -> html.Section:
    def radio(name: str) -> dmc.Radio:
        return dmc.Radio(value=name, label=find_method(name).title, description=find_method(name).description)

    asked = [html.Div([html.H3(each.title), *map(radio, each.methods)], className="stack") for each in questions()]
    label = "What do you want to know?"
    group = dmc.RadioGroup(html.Div(asked, className="fields"), id={"choose": "method"}, value=chosen, label=label)
    return html.Section(group, className="card methods")


def _advice(draft: Draft, catalogue: Catalogue) -> list[html.P]:
    dataset = catalogue.dataset(draft.get("train.dataset"))
    try:
        advice = dataset and recommend(dataset, draft.get("train.response"), spec_of(draft).train)
    except UserError:  # the preview says what is wrong
        return []
    if not advice:
        return []
    title = find_method(advice.method).title
    lead = f"{title} suits these data." if advice.method == draft["method"] else f"Recommended: {title}."
    return [html.P([html.Strong(lead), f" {advice.reason}"], className="advice")]


def _read(visit: Visit, values: list[Any], ids: list[Any], settled: Draft, href: str) -> tuple[Draft, str | None]:
    """The draft, and the run that it attaches to if it is evidence."""
    draft = {field_id["field"]: value for field_id, value in zip(ids, values, strict=True)}
    parts = locate(visit, href)[1].parts
    return draft | {"method": parts.get("method", settled["method"])}, parts["id"] if "method" in parts else None


def _spec(draft: Draft, catalogue: Catalogue, parent: str | None, href: str) -> Spec:
    draft = dict(draft)
    for block in [path.removesuffix(".outliers") for path in draft if path.endswith(".outliers") and draft[path]]:
        if record := catalogue.records.get(draft[f"{block}.dataset"]):
            outlying = outlying_samples(catalogue.visit.store, record)
            draft[f"{block}.exclude"] = list(dict.fromkeys([*(draft[f"{block}.exclude"] or ()), *outlying]))
    spec, run_id = spec_of(draft, parent), id_at(catalogue.visit, href)
    if as_screen(spec) is not spec:  # on the form, a screen is a method of its own
        raise UserError("Choose the drug response to predict.", field="train.response")
    return repeated_spec(catalogue.visit.store, catalogue.visit.viewer, spec, run_id) if run_id and not parent else spec


_FORM_STATE = (State(_FIELDS, "id"), State("settled", "data"), State("url", "href"))


@callback(
    Output("form", "children"),
    Input({"choose": ALL}, "value"),
    Input({"change": ALL, "what": ALL}, "n_clicks"),
    State(_FIELDS, "value"),
    *_FORM_STATE,
)
def reshape(visit: Visit, _method: list[str], _clicks: list[int], *state: Any) -> Any:
    """Another method, a block more or less, or a preset."""
    (draft, parent), catalogue, given = _read(visit, *state), Catalogue(visit), ctx.triggered[0]["value"]
    if not given or given == draft["method"]:
        return no_update
    change, what = ctx.triggered_id.get("change", "method"), ctx.triggered_id.get("what")
    data = {path: value for path, value in draft.items() if not path.startswith("options.")}
    if change == "method":
        draft = data | {"method": given}
        if find_method(given).learns_from != find_method(data["method"]).learns_from:
            kept = {
                path: value for path, value in draft.items() if not path.startswith("train.") or path == "train.dataset"
            }
            draft = suggest(kept, ["train.dataset"], catalogue)
    elif change == "preset":
        preset = find_method(draft["method"]).presets.get(what, {})
        draft = data | {f"options.{key}": value for key, value in preset.items()}
    else:
        draft = with_block(draft, what) if change == "add" else without_block(draft, what)
    return _form(draft, catalogue, parent, show_options=change == "preset")


@callback(
    Output(_FIELDS, "value"),
    Output(_FIELDS, "error"),
    Output("settled", "data"),
    Output("preview", "children"),
    Input(_FIELDS, "value"),
    *_FORM_STATE,
    prevent_initial_call=False,
)
def settle(visit: Visit, values: list[Any], ids: list[Any], settled: Draft, href: str) -> tuple[Any, ...]:
    """After each edit: fill in what follows from it, offer what now fits, and check the whole."""
    (typed, parent), catalogue = _read(visit, values, ids, settled, href), Catalogue(visit)
    changed = [path for path, value in typed.items() if value != settled.get(path)]
    draft = {path: value for path, value in suggest(typed, changed, catalogue).items() if path in typed}
    before = {field.path: field for block in form_blocks(settled, catalogue, parent).values() for field in block}
    for field in (field for block in form_blocks(draft, catalogue, parent).values() for field in block):
        if field != before.get(field.path):
            offered = {} if field.choices is None else {"data": select_data(field.choices)}
            set_props({"field": field.path}, {"style": _style(field), **offered})
    errors: dict[str | None, str] = {}
    try:
        summary = preview(check_run(visit.store, visit.viewer, _spec(draft, catalogue, parent, href)))
    except UserError as error:
        path = form_path(draft, error.field)
        # A choice that is still to be made is not a mistake yet.
        unmade = (
            path in draft
            and path.endswith((".dataset", "train.response", ".genes", ".favourable", ".adjust_for"))
            and not draft[path]
        )
        errors = {} if unmade else {path: str(error)}
        summary = [html.P(str(error), className="quiet" if unmade else "problem", role="status")]
    paths = [field_id["field"] for field_id in ids]
    filled_in = [no_update if draft[path] == typed[path] else draft[path] for path in paths]
    return filled_in, [errors.get(path) for path in paths], draft, [*summary, *_advice(draft, catalogue)]


@callback(
    Input("launch", "n_clicks"),
    State(_FIELDS, "value"),
    *_FORM_STATE,
    running=[(Output("launch", "disabled"), True, False)],
)
def launch(visit: Visit, _clicks: int, values: list[Any], ids: list[Any], settled: Draft, href: str) -> None:
    draft, parent = _read(visit, values, ids, settled, href)
    job = submit_run(visit.store, visit.viewer, _spec(draft, Catalogue(visit), parent, href))
    if parent is None:
        navigate(f"/runs/{job.id}")
    else:
        tabs = RunView(visit.store, find_run(visit.store, visit.viewer, parent), shows_names=True).evidence_tabs()
        title = next((title for title, (evidence, _) in tabs.items() if evidence.id == job.id), "")
        navigate(f"/runs/{parent}?{urlencode({'tab': title})}")


add_page(Page("/new", new_run))
add_page(Page(f"/runs/{ID}/again", run_again))
add_page(Page(f"/runs/{ID}/add/(?P<method>{'|'.join(EVIDENCE)})", add_evidence))
