"""The list of runs."""

import shutil

from sqlalchemy import delete, select, update

from analysis.errors import UserError
from storage.access import NotFoundError, Viewer, clean_name, evidence_of, owned, readable, visible
from storage.batches import forget_if_empty
from storage.cache import forget
from storage.jobs import UNFINISHED
from storage.results import result_folder
from storage.schema import Job
from storage.store import Store


def find_run(store: Store, viewer: Viewer, run_id: object) -> Job:
    """Return a run that the viewer may open, or raise NotFoundError."""
    run = readable(store, viewer, Job, run_id)
    if run.kind != "run":
        raise NotFoundError
    return run


def list_runs(store: Store, viewer: Viewer, limit: int | None = None) -> list[Job]:
    """Newest first, without the evidence that hangs on them."""
    query = select(Job).where(Job.kind == "run", Job.parent_id.is_(None), visible(Job, viewer))
    with store.session() as session:
        return list(session.scalars(query.order_by(Job.created.desc()).limit(limit)))


def rename_run(store: Store, viewer: Viewer, run_id: object, name: str) -> None:
    run = owned(store, viewer, Job, run_id)
    with store.session() as session:
        session.execute(update(Job).where(Job.id == run.id).values(name=clean_name(name)))


def delete_run(store: Store, viewer: Viewer, *run_ids: object) -> None:
    """Delete one run or several, with their evidence and their links."""
    runs = [owned(store, viewer, Job, run_id) for run_id in run_ids]
    ids, evidence = {run.id for run in runs}, [job for run in runs for job in evidence_of(store, run)]
    with store.session() as session:
        unfinished = list(session.scalars(select(Job).where(Job.status.in_(UNFINISHED))))
        if any(ids & {job.id, *job.spec.get("based_on", ())} for job in unfinished):
            raise UserError("This run, or one that builds on it, has not finished. Wait for it, or cancel it.")
        session.execute(delete(Job).where(Job.id.in_(ids)))
    for job in [*runs, *evidence]:
        shutil.rmtree(result_folder(store, job.id), ignore_errors=True)
    for run in runs:
        forget(store, run.parent_id or run.id)
        if run.batch_id:
            forget_if_empty(store, run.batch_id)
