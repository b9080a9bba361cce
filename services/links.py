"""Share links. A link shows what its run held when it was made, until its owner updates it."""

import time
from typing import Any

from sqlalchemy import delete, or_, select, update

from analysis.errors import UserError
from services.run_view import RunView
from storage.access import Viewer, evidence_of, owned
from storage.schema import Job, Link
from storage.store import Store


def create_link(store: Store, viewer: Viewer, run_id: object, *, days: float | None, shows_names: bool) -> Link:
    """Return a new link to one of the viewer's finished runs. It expires after `days`, or never if that is None."""
    run = owned(store, viewer, Job, run_id)
    if run.kind != "run" or run.status != "done":
        raise UserError("Only a finished run can be shared.")
    expires = None if days is None else time.time() + days * 86400
    link = Link(run_id=run.id, shows_names=shows_names, expires=expires, **_snapshot(store, run))
    with store.session() as session:
        session.add(link)
    return link


def update_link(store: Store, viewer: Viewer, run_id: object, link_id: object) -> None:
    """Let the link show the run as it is now. Its address stays the same."""
    run = owned(store, viewer, Job, run_id)
    with store.session() as session:
        session.execute(update(Link).filter_by(run_id=run.id, id=str(link_id)).values(_snapshot(store, run)))


def left_out(store: Store, run: Job, link: Link) -> list[str]:
    """What an update would add to the link, in words."""
    added = [job.name for job in evidence_of(store, run) if job.status == "done" and job.id not in link.evidence_ids]
    return added if run.name == link.run_name else [*added, "the run's new name"]


def _snapshot(store: Store, run: Job) -> dict[str, Any]:
    return {"run_name": run.name, "evidence_ids": [job.id for job in evidence_of(store, run) if job.status == "done"]}


def list_links(store: Store, viewer: Viewer, run_id: object) -> list[Link]:
    """Return the links to one of the viewer's runs, newest first."""
    run = owned(store, viewer, Job, run_id)
    with store.session() as session:
        return list(session.scalars(select(Link).filter_by(run_id=run.id).order_by(Link.created.desc())))


def revoke_link(store: Store, viewer: Viewer, run_id: object, link_id: object) -> None:
    """Delete a link to one of the viewer's runs."""
    run = owned(store, viewer, Job, run_id)
    with store.session() as session:
        session.execute(delete(Link).filter_by(run_id=run.id, id=str(link_id)))


def open_link(store: Store, token: str) -> RunView:
    """The run as the holder of this token may see it. A disabled person's links open nothing."""
    live = or_(Link.expires.is_(None), Link.expires > time.time())
    with store.session() as session:
        found = session.execute(select(Link, Job).join(Job).where(Link.token == token, live)).first()
    if found is None or (found.Job.owner and found.Job.owner.is_disabled):
        raise UserError("This link is incomplete, has expired or was revoked. Ask its sender for a new one.")
    found.Job.name = found.Link.run_name  # the session has ended, so this is not stored
    return RunView(store, found.Job, found.Link.shows_names, found.Link.evidence_ids)
