"""Commands that launch a run and wait for it."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from analysis.errors import UserError
from commands.root import FILE, json_option, load_settings, markerlab, read_toml, store_for_work


@markerlab.command()
@click.argument("file", metavar="SPEC.toml", type=FILE)
@json_option
def run(file: Path, as_json: bool) -> None:
    """Submit a run, and wait for its result."""
    from services.specs import parse_spec

    spec = parse_spec(read_toml(file))
    _run(spec.method, lambda runs, store, viewer: runs.submit_run(store, viewer, spec), as_json)


@markerlab.command()
@click.argument("method", default="plsr")
@json_option
def example(method: str, as_json: bool) -> None:
    """Run a method's example on simulated data."""
    _run(method, lambda runs, store, viewer: runs.submit_example(store, viewer, method), as_json)


@markerlab.command()
@click.argument("run_id")
@click.argument("dataset")
@click.option("--where", metavar="COLUMN=VALUE", multiple=True, help="Score only these samples. May be repeated.")
@click.option("--time", metavar="COLUMN", help="Survival times.")
@click.option("--event", metavar="COLUMN", help="Whether the event happened.")
@click.option("--event-value", metavar="VALUE", multiple=True, help="A value that means it did. May be repeated.")
@click.option("--label", metavar="COLUMN", help="Response classes.")
@click.option("--responder", metavar="VALUE", multiple=True, help="A class that responded. May be repeated.")
@click.option("--responder-after", type=float, help="Count as responders those event-free beyond this time.")
@click.option("--response", metavar="DRUG", help="A measured drug response.")
@click.option("--strata", metavar="COLUMN", multiple=True, help="Compare within these, in place of the design's.")
@click.option("--adjust-for", metavar="COLUMN", multiple=True, help="A clinical or mutation column. May be repeated.")
@click.option("--subgroups", metavar="COLUMN", multiple=True, help="Compare the effect by it. May be repeated.")
@click.option("--group-by", metavar="COLUMN", help="Give the share called sensitive for each of its values.")
@click.option("--reuse", metavar="COHORT", help="Harmonise and cut as for this cohort of the model's own run.")
@json_option
def predict(run_id: str, where: Sequence[str], as_json: bool, **given: Any) -> None:
    """Apply a finished model to a dataset. RUN_ID may also be a model file."""
    from commands.console import split_pair
    from services.specs import parse_spec

    options = {key: given.pop(key) for key in ("group_by", "reuse")}
    given |= {"where": {}} | {key: list(given[key]) or None for key in ("event_value", "responder", "strata")}
    for column, value in (split_pair(pair, "--where") for pair in where):
        given["where"].setdefault(column, []).append(value)
    spec = parse_spec({"method": "apply", "cohorts": [given], "options": options, "based_on": [run_id]})
    if (file := Path(run_id)).is_file():
        _run("apply", lambda runs, store, viewer: runs.apply_model_file(store, viewer, file, spec), as_json)
    else:
        _run("apply", lambda runs, store, viewer: runs.submit_run(store, viewer, spec), as_json)


@markerlab.command("open-drug")
@click.argument("run_id")
@click.argument("drug")
@json_option
def open_drug(run_id: str, drug: str, as_json: bool) -> None:
    """Open one drug of a finished screen as an ordinary run, without refitting."""

    def submit(_runs: Any, store: Any, viewer: Any) -> Any:
        from services import screens
        from storage.runs import find_run

        return screens.open_drug(store, viewer, find_run(store, viewer, run_id), drug)

    _run("ridge", submit, as_json)


def _run(method: str, submit: Callable[..., Any], as_json: bool) -> None:
    """`submit` is handed `services.runs`, which loads while the workers load their own libraries."""
    from workers.pool import running_workers

    settings = load_settings()
    with running_workers(settings, standby_for=method):
        from commands.console import wait_for_run
        from commands.run_output import print_run
        from storage.accounts import operator

        store = store_for_work(settings)
        job = wait_for_run(store, submit(import_module("services.runs"), store, operator(store)))
    print_run(store, job, as_json=as_json)
    if job.status != "done":
        raise UserError(job.error or f"Run {job.id} was cancelled.")
