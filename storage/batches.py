"""Runs that were launched together. A batch has no owner of its own: whoever may open all its runs may open it."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select, update

from storage.access import NotFoundError, Viewer, clean_name, visible
from storage.schema import Batch, Job
from storage.store import Store

BatchRuns = tuple[Batch, list[Job]]


def batches_among(store: Store, runs: Sequence[Job]) -> dict[str, BatchRuns]:
    """Return, by id, the batches whose runs are all among `runs`. A batch's runs are in the order of their launch."""
    members: dict[str | None, list[Job]] = {}
    for run in sorted(runs, key=lambda run: run.created):
        members.setdefault(run.batch_id, []).append(run)
    sizes = select(Batch, func.count()).join(Job, Job.batch_id == Batch.id).group_by(Batch.id)
    with store.session() as session:
        found = session.execute(sizes.where(Batch.id.in_(list(filter(None, members))))).all()
    return {batch.id: (batch, members[batch.id]) for batch, size in found if size == len(members[batch.id])}


def find_batch(store: Store, viewer: Viewer, batch_id: object, *, to_change: bool = False) -> BatchRuns:
    """Return a batch that the viewer may open or, with `to_change`, owns."""
    with store.session() as session:
        runs = list(session.scalars(select(Job).where(Job.batch_id == str(batch_id), visible(Job, viewer))))
    found = batches_among(store, runs).get(str(batch_id))
    if found is None or (to_change and not all(map(viewer.owns, runs))):
        raise NotFoundError
    return found


def tries_beside(store: Store, run: Job) -> int:
    """Return the number of runs that `run` was launched with, itself included."""
    with store.session() as session:
        return session.scalar(select(Batch.tries).where(Batch.id == run.batch_id)) or 1


def rename_batch(store: Store, viewer: Viewer, batch_id: object, name: str) -> None:
    batch, _ = find_batch(store, viewer, batch_id, to_change=True)
    with store.session() as session:
        session.execute(update(Batch).where(Batch.id == batch.id).values(name=clean_name(name)))


def share_batch(store: Store, viewer: Viewer, batch_id: object, shared: bool) -> None:
    """Open all its runs to the lab, or close them."""
    batch, _ = find_batch(store, viewer, batch_id, to_change=True)
    with store.session() as session:
        session.execute(update(Job).where(Job.batch_id == batch.id).values(shared=shared))


def forget_if_empty(store: Store, batch_id: str) -> None:
    """Delete a batch's record if its last run has gone."""
    with store.session() as session:
        session.execute(delete(Batch).where(Batch.id == batch_id, ~select(Job).filter_by(batch_id=batch_id).exists()))
