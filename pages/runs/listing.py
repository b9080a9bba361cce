"""The list of runs, with search."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, dcc, html

from analysis.errors import UserError
from analysis.stats.effect import Effect
from components.grid import new_grid
from components.layout import attributes, link_button, message, page_title, when
from components.theme import effect_text
from pages.runs.compare import MAX_COMPARED
from pages.server.guard import Visit, callback, navigate
from pages.server.page import Address, Page, add_page
from services.batch_view import verdicts_in_words
from services.run_view import method_title
from storage.batches import batches_among
from storage.jobs import UNFINISHED
from storage.runs import list_runs
from storage.schema import Batch, Job

_COLUMNS: list[dict[str, Any]] = [
    {"field": "name", "headerName": "Run", "flex": 3, "minWidth": 230, "cellRenderer": "RunLink"},
    {"field": "method", "flex": 1.5, "minWidth": 150},
    {"field": "data", "flex": 2, "minWidth": 140},
    {"field": "state", "headerName": "Verdict", "width": 125},
    {"field": "deciding", "headerName": "Decided by (95% interval)", "flex": 3, "minWidth": 280},
    {"field": "started", "width": 175},
]


def _deciding_in_words(run: Job) -> str:
    """Return the figure that gave the run its verdict, and where it was measured."""
    if not (deciding := run.outcome.get("deciding")):
        return ""
    effect = Effect.model_validate(deciding["effect"])
    return f"{effect_text(effect)} {effect.metric}, {deciding['where']}"


def _row(run: Job) -> dict[str, str]:
    state = (run.outcome.get("verdict") or "done") if run.status == "done" else run.status
    marks = [
        mark for mark, holds in [("simulated", run.simulated), ("exploratory", run.outcome.get("exploratory"))] if holds
    ]
    marks += ["earlier rules"] if run.outcome.get("earlier_rules") else []
    return {
        "id": run.id,
        "href": f"/runs/{run.id}",
        "name": run.name + "".join(f" ({mark})" for mark in marks if mark not in run.name.lower()),
        "method": method_title(run.method),
        "data": ", ".join(run.sources.get("dataset", {})),
        "state": state.capitalize(),
        "deciding": _deciding_in_words(run),
        "started": when(run.created),
        "owner": run.owner.name if run.owner else "",
    }


def _batch_row(batch: Batch, runs: list[Job]) -> dict[str, str]:
    ended = sum(run.status not in UNFINISHED for run in runs)
    state = "Done" if all(run.status == "done" for run in runs) else "Incomplete"
    return _row(runs[0]) | {
        "id": batch.id,
        "href": f"/batches/{batch.id}",
        "name": batch.name + " (simulated)" * (runs[0].simulated and "simulated" not in batch.name.lower()),
        "method": f"Batch of {batch.tries:,}: {', '.join(dict.fromkeys(method_title(run.method) for run in runs))}",
        "state": state if ended == len(runs) else "Running",
        "deciding": verdicts_in_words(batch, runs) if ended == len(runs) else f"{ended:,} of {len(runs):,} have ended",
        "members": " ".join(f"{run.id} {run.name}" for run in runs),
    }


def run_rows(visit: Visit, runs: list[Job]) -> list[dict[str, str]]:
    """A batch stands in the place of its first run, since its runs' own verdicts do not allow for their number."""
    batches, rows = batches_among(visit.store, runs), []
    for run in runs:
        if run.batch_id is None or run.batch_id not in batches:
            rows.append(_row(run))
        elif run is batches[run.batch_id][1][0]:
            rows.append(_batch_row(*batches[run.batch_id]))
    return rows


def layout(visit: Visit, address: Address) -> list[Any]:
    runs = list_runs(visit.store, visit.viewer)
    new = link_button("New run", "/new", primary=True)
    batch = link_button("New batch", "/batches/new")
    if not runs:
        advice = "Build a model from your own data, or start with the worked example."
        return [
            page_title("Runs", actions=[batch]),
            message("No runs yet", advice, new, link_button("Worked example", "/")),
        ]
    columns = [*_COLUMNS, *([{"field": "owner", "width": 110}] if visit.has_accounts else [])]
    rows, typed = run_rows(visit, runs), address.kept.get("search", "")
    grid = new_grid(
        [column | {"tooltipField": column["field"]} for column in columns]
        + [{"field": field, "hide": True} for field in ("id", "members")],
        rows,
        max_rows=16,
        rowSelection={"mode": "multiRow", "headerCheckbox": False},
        selectionColumnDef={"headerName": "Tick", "width": 60},
        quickFilterText=typed,
        includeHiddenColumnsInQuickFilter=True,
        localeText={"noMatchingRows": "No run matches the search."},
    )
    grid.id, grid.getRowId = "runs", "params.data.id"
    grid.selectedRows = [row for row in rows if row["id"] in address.kept.get("ticked", ())]
    search = dmc.TextInput(
        id="run-search",
        value=typed,
        placeholder="Search by name, method, dataset or verdict",
        maw=440,
        **attributes(aria_label="Search runs"),
    )
    compare = html.Button("Compare ticked runs", id="compare", className="button")
    ticker = dcc.Interval(id="runs-tick", interval=2000, disabled=not any(run.status in UNFINISHED for run in runs))
    ticked = html.P(id="ticked", className="quiet", role="status")
    return [
        page_title("Runs", actions=[compare, batch, new]),
        html.Div([search, grid, ticked], className="stack"),
        ticker,
    ]


@callback(
    Output("runs", "rowData"),
    Output("runs-tick", "disabled"),
    Input("runs-tick", "n_intervals"),
)
def refresh(visit: Visit, _ticks: int) -> tuple[Any, bool]:
    runs = list_runs(visit.store, visit.viewer)
    return run_rows(visit, runs), not any(run.status in UNFINISHED for run in runs)


@callback(Input("compare", "n_clicks"), State("runs", "selectedRows"))
def compare(_: Visit, _clicks: int, ticked: list[dict[str, str]] | None) -> None:
    if any("members" in row for row in ticked or ()):
        raise UserError("A batch compares its own runs. Open it, and choose Compare beside a drug.")
    if not ticked or not 2 <= len(ticked) <= MAX_COMPARED:
        raise UserError(f"Tick 2 to {MAX_COMPARED} finished runs to compare.")
    navigate("/compare/" + "-".join(row["id"] for row in ticked))


add_page(Page("/runs", layout))
