"""Live progress, with Cancel. `assets/connection.js` asks for it, and redraws the page when the job or batch ends."""

from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
import flask
from dash import ALL, Input, ctx, html
from plotly.io.json import to_json_plotly

from components.layout import attributes, duration
from pages.server.guard import Visit, callback, redraw, route
from services.jobs import Progress, cancel, joint_progress, progress
from storage.access import NotFoundError, readable
from storage.batches import find_batch
from storage.jobs import UNFINISHED
from storage.schema import Batch, Job

_BATCH = "batch-"
_NO_WORKER = "No worker is alive, so this is waiting. It goes on by itself once one is started: markerlab worker"


def job_progress(visit: Visit, job: Job, about: str = "") -> html.Section:
    return _card(job.id, progress(visit.store, job), about, {"cancel": job.id} if visit.viewer.owns(job) else None)


def batch_progress(visit: Visit, batch: Batch, runs: list[Job]) -> html.Section:
    about = "The batch goes on if you close this page. Cancel keeps the runs that have finished."
    cancel_id = "batch-cancel" if all(map(visit.viewer.owns, runs)) else None
    return _card(_BATCH + batch.id, joint_progress(visit.store, runs), about, cancel_id)


def _card(key: str, state: Progress, about: str, cancel_id: Any) -> html.Section:
    footer: list[Any] = [html.P(about, className="quiet")]
    if cancel_id:
        footer.append(html.Button("Cancel", id=cancel_id, className="button"))
    parts = [
        html.Div(_state(state), id=f"progress-{key}", className="stack progress", **attributes(data_job=key)),
        html.Div(footer, className="card-head"),
    ]
    return html.Section(parts, className="card")


def redraw_when_ended(record_id: str, *, is_batch: bool) -> html.Span:
    """An unseen mark for a page that shows the status of an unfinished job or batch without its progress."""
    return html.Span(**attributes(data_job=_BATCH * is_batch + record_id))


def _state(state: Progress) -> list[Any]:
    left = "" if state.seconds_left is None else f" · about {duration(state.seconds_left)} left"
    parts: list[Any] = [
        html.Div([html.H2(state.label), html.Span(f"{state.fraction:.0%}{left}")], className="card-head"),
        dmc.Progress(value=100 * state.fraction, size="lg", **attributes(aria_label="Progress")),
    ]
    return parts if state.workers_alive else [*parts, html.P(_NO_WORKER, className="problem")]


@route("/progress")
def unfinished_states(visit: Visit) -> flask.Response:
    """The drawn state of each job that is asked for, unless it has ended or is gone."""
    states = {}
    for job_id in flask.request.args.getlist("job"):
        with suppress(NotFoundError):
            if job_id.startswith(_BATCH):
                _, runs = find_batch(visit.store, visit.viewer, job_id.removeprefix(_BATCH))
                if any(run.status in UNFINISHED for run in runs):
                    states[job_id] = _state(joint_progress(visit.store, runs))
            elif (job := readable(visit.store, visit.viewer, Job, job_id)).status in UNFINISHED:
                states[job_id] = _state(progress(visit.store, job))
    return flask.Response(to_json_plotly(states), mimetype="application/json")


@callback(Input({"cancel": ALL}, "n_clicks"))
def cancel_job(visit: Visit, _clicks: list[int]) -> None:
    if ctx.triggered[0]["value"]:
        cancel(visit.store, visit.viewer, ctx.triggered_id["cancel"])
        redraw()
