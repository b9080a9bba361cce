"""The list of datasets, gene sets and networks, and of imports that are not saved yet."""

from typing import Any

from dash import dcc, html

from components.layout import badge, link_button, message, page_title, simple_table, simulated_badge, when
from pages.datasets.manage_source import manage_button, manage_dialog
from pages.server.guard import Visit
from pages.server.page import Address, Page, add_page
from storage.gene_lists import BUNDLED
from storage.jobs import UNFINISHED
from storage.previews import unsaved_imports
from storage.schema import Job, Source
from storage.sources import Kind, sources_by_name

_COUNTS = {"responses": "Drug responses"}  # a patient's response is a column of the samples


def layout(visit: Visit, _: Address) -> list[Any]:
    actions = [
        link_button("Public data", "/datasets/public"),
        link_button("Add a dataset", "/datasets/new", primary=True),
    ]
    if datasets := _table(visit, "dataset", ["samples", "genes", "responses"]):
        parts: list[Any] = [html.Section(datasets, className="card listing")]
    else:
        advice = "A dataset is an expression table with its samples' drug responses or clinical outcomes."
        parts = [message("No datasets yet", advice, *actions[::-1], link_button("Worked example", "/"))]
    if waiting := unsaved_imports(visit.store, visit.viewer):
        rows = [[dcc.Link(job.name, href=f"/imports/{job.id}"), _state(job), when(job.created)] for job in waiting]
        table = simple_table(["Name", "State", "Started"], rows)
        parts.insert(0, _section("Not saved yet", "These are kept for a day.", None, table))
    parts += [
        _section(
            "Gene sets",
            f"Markerlab comes with {', '.join(BUNDLED['gene_sets'])}.",
            link_button("Add gene sets", "/datasets/new/gene-sets"),
            _table(visit, "gene_sets", ["sets"]),
        ),
        _section(
            "Networks",
            f"Markerlab comes with {' and '.join(BUNDLED['network'])}.",
            link_button("Add a network", "/datasets/new/network"),
            _table(visit, "network", ["edges"]),
        ),
        _section(
            "Models",
            "A model file from another Markerlab is listed under Runs, and can be applied to your samples.",
            link_button("Add a model", "/datasets/new/model"),
        ),
    ]
    return [
        page_title("Datasets", actions=actions if datasets else []),
        html.Div(parts, className="stack"),
        manage_dialog(),
    ]


def _section(title: str, about: str, action: Any, table: Any = None) -> html.Section:
    head = html.Div([html.Div([html.H2(title), html.P(about, className="quiet")]), action], className="card-head")
    return html.Section([head, table], className="card listing")


def _table(visit: Visit, kind: Kind, counts: list[str]) -> html.Table | None:
    records = sorted(sources_by_name(visit.store, visit.viewer, kind).items(), key=lambda item: -item[1].created)
    rows = [
        [
            _name(visit, name, record),
            *(f"{record.counts[count]:,}" for count in counts),
            when(record.created),
            manage_button(visit, record, "plain"),
        ]
        for name, record in records
    ]
    return (
        simple_table(["Name", *(_COUNTS.get(count, count.capitalize()) for count in counts), "Added", "Actions"], rows)
        if rows
        else None
    )


def _name(visit: Visit, name: str, record: Source) -> html.Div:
    words = dcc.Link(name, href=f"/datasets/{record.id}") if record.kind == "dataset" else html.Strong(name)
    shared = [badge("Shared with the lab")] if record.shared and visit.has_accounts else []
    return html.Div([words, *simulated_badge(record.simulated), *shared], className="row")


def _state(job: Job) -> str:
    if job.status in UNFINISHED:
        return "Under way"
    return "Ready to check and save" if "counts" in job.outcome else "Needs your attention"


add_page(Page("/datasets", layout))
