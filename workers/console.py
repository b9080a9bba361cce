"""Work as a terminal sees it: running workers, waiting for a run, importing, and printing what came of it."""

import itertools
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click
import orjson
from sqlalchemy import select

from analysis.errors import UserError
from storage import jobs as queue
from storage.access import Viewer
from storage.schema import Job, Source
from storage.store import Store
from workers.jobs import Progress, progress, reload
from workers.pool import running_workers
from workers.specs import parse

if TYPE_CHECKING:
    from analysis.result import Summary
    from importers.choices import Question

PATIENCE = 60.0  # seconds without a live worker, after which a waiting command gives up
_DOCUMENT: dict[str, Any] = {
    "verdict": True,
    "held_out": {"metric", "value", "low", "high", "verdict"},
    "as_published": {"metric", "value"},
    "cohorts": {"__all__": {"n", "n_sensitive", "spearman", "auc", "hazard_ratio", "logrank_p", "verdict"}},
}


def work_until_interrupted(store: Store) -> None:
    with store.session() as session:
        newest = session.scalar(select(Source.id).order_by(Source.created.desc()).limit(1))
    if newest and not (store.folder("sources") / newest).exists():
        raise UserError(f"{store.home} is not the data folder of this database. Give workers the dashboard's folder.")
    with suppress(KeyboardInterrupt), running_workers(store.settings):
        while True:
            time.sleep(60)


def wait_for_run(store: Store, job: Job) -> Job:
    """Ctrl-C cancels it."""
    try:
        click.echo(f"Run {job.id}: {job.name}", err=True)
        shown, last_alive, polls = "", time.monotonic(), itertools.count()
        while (job := reload(store, job)).status in queue.UNFINISHED:
            time.sleep(0.05)
            if next(polls) % 5:
                continue
            state = progress(store, job)
            if state.workers_alive:
                last_alive = time.monotonic()
            elif time.monotonic() - last_alive > PATIENCE:
                queue.stop(store, job.id, "No worker could be started or reached. See the messages above.")
            shown = _show(state, shown)
    except KeyboardInterrupt:
        queue.stop(store, job.id)
        raise
    finally:
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", nl=False, err=True)
    return job


def _show(state: Progress, shown: str) -> str:
    """A terminal gets one line that changes. A log gets a line for each stage and each tenth."""
    left = "" if state.seconds_left is None else f", about {max(state.seconds_left, 1):,.0f} s left"
    line, step = f"{state.label}: {state.fraction:.0%}{left}", f"{state.label} {int(state.fraction * 10)}"
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{line}", nl=False, err=True)
    elif step != shown:
        click.echo(line, err=True)
    return step


def print_run(store: Store, job: Job, *, as_json: bool) -> None:
    from storage.results import load_result

    summary = load_result(store, job.id).summary if job.status == "done" else None
    if as_json:
        figures = summary.model_dump(include=_DOCUMENT) if summary else dict.fromkeys(_DOCUMENT) | {"cohorts": []}
        _print_json({"id": job.id, "status": job.status} | figures)
    elif summary:
        click.echo("\n".join([*(["Simulated data."] if job.simulated else []), *_in_words(summary)]))
        click.echo(f"For tables and figures: markerlab export {job.id} DIR")


def _in_words(summary: "Summary") -> list[str]:
    lines = [f"Verdict: {summary.verdict}. {summary.sentence}" if summary.verdict else summary.sentence]
    for title, figure in (("Held out", summary.held_out), ("Ridge baseline", summary.baseline)):
        if figure and figure.value is not None:
            known = figure.low is not None and figure.high is not None
            interval = f" (95% interval {figure.low:.2f} to {figure.high:.2f})" if known else ""
            lines.append(f"{title}: {figure.metric} {figure.value:.2f}{interval}")
    if (published := summary.as_published) and published.value is not None:
        lines.append(f"As published, which is optimistic: {published.metric} {published.value:.3g}")
    lines += [cohort.sentence for cohort in summary.cohorts if cohort.sentence not in summary.sentence]
    return lines + [f"Note: {note}" for note in summary.notes]


def import_files(
    store: Store, viewer: Viewer, name: str, files: Mapping[str, Any], given: Mapping[str, Any], answers: Sequence[str]
) -> tuple[Source, list[str]]:
    from importers.choices import AmbiguousFileError, Choices, Files
    from importers.dataset import import_dataset
    from storage.sources import free_name
    from workers.imports import store_import

    name = free_name(store, viewer.user_id, "dataset", name)
    chosen = {key: value for key, value in given.items() if value is not None}
    for place, value in (split_pair(answer, "--set") for answer in answers):
        field, _, key = place.partition(".")
        earlier = chosen.get(field)
        chosen[field] = (earlier if isinstance(earlier, dict) else {}) | {key: value} if key else value
    try:
        imported = import_dataset(name, Files(**files), parse(Choices, chosen))
    except AmbiguousFileError as error:
        raise UserError(f"{error} {_how_to_answer(error.question)}") from error
    record = store_import(store, imported, owner_id=viewer.user_id)
    for question in imported.questions:
        click.echo(f"Left open: {question.text} {_how_to_answer(question)}", err=True)
    return record, imported.notes


def _how_to_answer(question: "Question") -> str:
    place = question.field if question.key is None else f"{question.field}.{question.key}"
    return f"Import with --set '{place}=VALUE', where VALUE is one of: {', '.join(list(question.answers)[:20])}."


def print_import(record: Source, notes: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        _print_json({"name": record.name, **record.counts, "notes": notes})
    else:
        click.echo("\n".join([f"Imported '{record.name}': {_counts(record)}.", *(f"- {note}" for note in notes)]))


def print_contents(store: Store, viewer: Viewer, *, as_json: bool) -> None:
    from storage.runs import list_runs
    from storage.sources import Kind, sources_by_name

    kinds: dict[str, Kind] = {"datasets": "dataset", "gene_sets": "gene_sets", "networks": "network"}
    sources = {plural: sources_by_name(store, viewer, kind) for plural, kind in kinds.items()}
    runs = list_runs(store, viewer)
    if as_json:
        fields = ("id", "name", "method", "status", "simulated")
        listed = {
            plural: [{"name": name, **record.counts, "simulated": record.simulated} for name, record in named.items()]
            for plural, named in sources.items()
        }
        rows = [{key: getattr(run, key) for key in fields} | {"verdict": run.outcome.get("verdict")} for run in runs]
        _print_json(listed | {"runs": rows})
        return
    sections = {
        plural.replace("_", " ").capitalize(): [f"{name}: {_counts(record)}" for name, record in named.items()]
        for plural, named in sources.items()
    }
    sections["Runs"] = [
        f"{run.id}  {run.outcome.get('verdict') or run.status:12}  {run.name}{' (simulated)' * run.simulated}"
        for run in runs
    ]
    filled = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    click.echo("\n".join(filled) or "Nothing is stored yet. Try `markerlab example` or `markerlab import`.")


def split_pair(pair: str, option: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not (key and equals):
        raise UserError(f"{option} takes a name, then '=' and a value, which '{pair}' is not.")
    return key, value


def _counts(record: Source) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in record.counts.items()) + " (simulated)" * record.simulated


def _print_json(document: Mapping[str, Any]) -> None:
    click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))  # NaN and infinity become null
