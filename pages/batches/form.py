"""The form that launches a batch."""

from itertools import islice
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, ctx, dcc, html, no_update

from analysis.data.exploration import endpoints_of
from analysis.errors import UserError
from analysis.registry import find_method
from analysis.wording import counted
from components.forms import CLEAR_BUTTON, LONG_LIST
from components.layout import duration, link_button, message, page_title, panel
from pages.runs.form.draft import Draft
from pages.runs.form.fields import Catalogue
from pages.server.guard import Visit, callback, navigate
from pages.server.page import Address, Page, add_page
from services.batches import BatchSpec, batch_methods, check_batch, submit_batch
from services.specs import parse
from storage.jobs import live_workers

FIELDS = ("dataset", "drugs", "methods", "cohort", "name")


def layout(visit: Visit, address: Address) -> list[Any]:
    catalogue = Catalogue(visit)
    panels = [name for name, record in catalogue.records.items() if record.counts["responses"]]
    if not panels:
        advice = "A batch learns from a dataset with drug responses."
        return [page_title("New batch"), message("No panel yet", advice, link_button("Add a dataset", "/datasets/new"))]
    asked = {"dataset": address.query.get("dataset"), "drugs": address.query.get("drugs", "").splitlines()}
    draft: Draft = address.kept.get("draft") or asked | {"methods": ["ridge"]}
    dataset = draft["dataset"] if draft["dataset"] in panels else panels[0]
    drugs = _drugs(catalogue, dataset)
    boxes = [
        dmc.Checkbox(value=method.name, label=method.title, description=method.description)
        for method in map(find_method, batch_methods())
    ]
    training = [
        dmc.Select(id="batch-dataset", label="Dataset", data=panels, value=dataset, allowDeselect=False),
        dmc.MultiSelect(
            id="batch-drugs",
            label="Drugs",
            data=drugs,
            value=[drug for drug in draft["drugs"] if drug in drugs],
            searchable=True,
            **LONG_LIST,
        ),
        dmc.CheckboxGroup(
            html.Div(boxes, className="fields"), id="batch-methods", label="Methods", value=draft["methods"]
        ),
    ]
    optional = [
        dmc.Select(
            id="batch-cohort",
            label="Test on a cohort",
            description="On its first endpoint. Where its arms name drugs, each model is tested on its own drug's arm.",
            data=[name for name in catalogue.records if name not in panels],
            value=draft.get("cohort"),
            clearable=True,
            clearButtonProps=CLEAR_BUTTON,
        ),
        dmc.TextInput(id="batch-name", label="Name", value=draft.get("name", "")),
    ]
    form = [
        panel("Learn from", html.Div(training, className="stack")),
        panel("Optional", html.Div(optional, className="stack")),
    ]
    launch = html.Button("Launch", id="batch-launch", className="button primary")
    summary = panel("Before you launch", html.Div(id="batch-preview", className="stack", role="status"), launch)
    return [
        page_title("New batch", "A run for each drug and method, with default options and on the same folds."),
        html.Div([html.Div(form, className="stack"), html.Aside(summary)], className="form-page"),
        dcc.Store(id="batch-draft"),
    ]


def _drugs(catalogue: Catalogue, name: str) -> list[str]:
    return list(dataset.responses.columns) if (dataset := catalogue.dataset(name)) else []


def _spec(draft: Draft, catalogue: Catalogue) -> BatchSpec:
    if not (draft["drugs"] and draft["methods"]):
        raise UserError("Tick at least one drug and one method.")
    cohorts = []
    if dataset := catalogue.dataset(draft["cohort"]):
        if not (endpoints := endpoints_of(dataset)):
            raise UserError(f"'{dataset.name}' has no endpoint. Name one in its design, on the dataset's page.")
        cohorts = [{"dataset": dataset.name, endpoints[0].key: endpoints[0].column}]
    chosen = {key: draft[key] for key in ("drugs", "methods")} | {"name": draft["name"] or ""}
    return parse(BatchSpec, chosen | {"train": {"dataset": draft["dataset"]}, "cohorts": cohorts})


def _preview(visit: Visit, spec: BatchSpec) -> list[html.P]:
    """Only the first drug's runs are checked here, so that an edit is answered at once."""
    first = list(islice(check_batch(visit.store, visit.viewer, spec), len(spec.methods)))
    work = sum(stage.seconds for run in first for stage in run.stages) * len(spec.drugs)
    seconds, runs = max(work / max(live_workers(visit.store), 1), first[0].seconds), len(spec.drugs) * len(first)
    drugs, methods = counted(len(spec.drugs), "drug", "drugs"), counted(len(first), "method", "methods")
    return [
        html.P(f"{counted(runs, 'run', 'runs').capitalize()}: {drugs} by {methods}, in about {duration(seconds)}."),
        html.P(
            "Each verdict will allow for the number of runs, so more of them need stronger evidence.", className="quiet"
        ),
    ]


@callback(
    Output("batch-drugs", "data"),
    Output("batch-drugs", "value"),
    Output("batch-preview", "children"),
    Output("batch-draft", "data"),
    *(Input(f"batch-{field}", "value") for field in FIELDS),
    prevent_initial_call=False,
)
def settle(visit: Visit, *values: Any) -> tuple[Any, ...]:
    """Another dataset keeps the ticked drugs that it has too."""
    draft, catalogue = dict(zip(FIELDS, values, strict=True)), Catalogue(visit)
    offered: Any = no_update
    ticked: Any = no_update
    if "batch-dataset.value" in ctx.triggered_prop_ids:
        offered = _drugs(catalogue, draft["dataset"])
        ticked = draft["drugs"] = [drug for drug in draft["drugs"] or () if drug in offered]
    try:
        summary = _preview(visit, _spec(draft, catalogue))
    except UserError as error:
        summary = [html.P(str(error), className="problem" if draft["drugs"] and draft["methods"] else "quiet")]
    return offered, ticked, summary, draft


@callback(
    Input("batch-launch", "n_clicks"),
    *(State(f"batch-{field}", "value") for field in FIELDS),
    running=[(Output("batch-launch", "disabled"), True, False)],
)
def launch(visit: Visit, _clicks: int, *values: Any) -> None:
    spec = _spec(dict(zip(FIELDS, values, strict=True)), Catalogue(visit))
    navigate(f"/batches/{submit_batch(visit.store, visit.viewer, spec)[0].id}")


add_page(Page("/batches/new", layout))
