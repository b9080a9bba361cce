"""Runs as a terminal sees them: running workers, and waiting for a run."""

import itertools
import re
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import click
import orjson

from analysis.errors import UserError
from services.jobs import Progress, joint_progress, progress
from storage import jobs as queue
from storage.jobs import reload_all
from storage.schema import Job
from storage.store import Store
from workers.pool import running_workers

PATIENCE = 60.0  # seconds with no live worker and no progress, after which a waiting command gives up
POLL_EVERY = 0.05
POLLS_PER_REPORT = 5


def work_until_interrupted(store: Store) -> None:
    """Keep this machine's workers going until Ctrl-C or SIGTERM."""
    store.require_own_folder()
    with suppress(KeyboardInterrupt), running_workers(store.settings):
        while True:
            time.sleep(60)


def wait_for_run(store: Store, job: Job) -> Job:
    """Return the run once it has ended. Ctrl-C cancels it."""
    return next(iter(wait_for_runs(store, [job], f"Run {job.id}: {job.name}")), job)


def wait_for_runs(store: Store, jobs: Sequence[Job], title: str) -> list[Job]:
    """Return the runs once all have ended. Ctrl-C cancels them."""
    try:
        click.echo(title, err=True)
        shown, reached, waited, polls = "", 0.0, 0.0, itertools.count()
        while queue.unfinished_ids(store).intersection(job.id for job in jobs):
            time.sleep(POLL_EVERY)
            if next(polls) % POLLS_PER_REPORT:
                continue
            jobs = reload_all(store, jobs) or jobs
            state = progress(store, jobs[0]) if len(jobs) == 1 else joint_progress(store, jobs)
            if state.fraction > reached:
                reached, waited = state.fraction, 0.0
            elif not state.workers_alive:
                waited += POLL_EVERY * POLLS_PER_REPORT  # not by the clock, which runs on while processes are paused
            if waited > PATIENCE:
                for job in jobs:
                    queue.stop(store, job.id, "No worker could be started or reached. See the messages above.")
            shown = _show(state, shown)
    except KeyboardInterrupt:
        for job in jobs:
            queue.stop(store, job.id)
        raise
    finally:
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", nl=False, err=True)
    return reload_all(store, jobs)


def _show(state: Progress, shown: str) -> str:
    """A terminal gets one line that changes. A log gets a line for each stage and each tenth."""
    left = f", about {max(state.seconds_left, 1):,.0f} s left" if state.seconds_left else ""
    line, step = f"{state.label}: {state.fraction:.0%}{left}", f"{state.label} {int(state.fraction * 10)}"
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{line}", nl=False, err=True)
    elif step != shown:
        click.echo(line, err=True)
    return step


def split_pair(pair: str, option: str) -> tuple[str, str]:
    """Return the name and the value in an `option`'s NAME=VALUE. A name may be like 'status (1=dead)'."""
    if not (found := re.fullmatch(r"((?:\([^()]*\)|\[[^\[\]]*\]|[^=])+)=(.*)", pair, re.DOTALL)):
        raise UserError(f"{option} takes a name, then '=' and a value, which '{pair}' is not.")
    return found[1], found[2]


def print_json(document: Mapping[str, Any]) -> None:
    """Write the document to standard output."""
    click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))  # NaN and infinity become null
