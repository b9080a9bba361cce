"""Who may see and change what. Every id that comes from a user goes through `readable` or `owned`."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

from sqlalchemy import ColumnElement, false, or_, select, true, update

from analysis.errors import UserError
from storage.schema import Job, Owned
from storage.store import Store

Record = TypeVar("Record", bound=Owned)


@dataclass(frozen=True)
class Viewer:
    """A signed-in user, a stranger (no user), or the operator: whoever has the data folder itself."""

    user_id: int | None = None
    is_operator: bool = False

    @property
    def is_member(self) -> bool:
        return self.is_operator or self.user_id is not None

    def owns(self, record: Owned) -> bool:
        return self.is_operator or (self.user_id is not None and record.owner_id == self.user_id)


STRANGER = Viewer()


class NotFoundError(UserError):
    """The same answer for what is private and what does not exist."""

    def __init__(self) -> None:
        super().__init__("This does not exist, or it is not yours to open or change.")


def visible(table: type[Owned], viewer: Viewer) -> ColumnElement[bool]:
    """Return the SQL condition for the rows of `table` that the viewer may open."""
    if viewer.is_operator:
        return true()
    return or_(table.owner_id == viewer.user_id, table.shared) if viewer.is_member else false()


def readable(store: Store, viewer: Viewer, table: type[Record], record_id: object) -> Record:
    """Return a record that the viewer may open, or raise NotFoundError."""
    with store.session() as session:
        record = session.scalar(select(table).where(table.id == str(record_id), visible(table, viewer)))
    if record is None:
        raise NotFoundError
    return record


def owned(store: Store, viewer: Viewer, table: type[Record], record_id: object) -> Record:
    """Return a record that the viewer may change, or raise NotFoundError."""
    record = readable(store, viewer, table, record_id)
    if not viewer.owns(record):
        raise NotFoundError
    return record


def share_with_lab(store: Store, viewer: Viewer, table: type[Owned], record_id: object, shared: bool) -> None:
    """Open one of the viewer's records to every member, or close it."""
    record = owned(store, viewer, table, record_id)
    with store.session() as session:
        session.execute(update(table).where(table.id == record.id).values(shared=shared))


def evidence_of(store: Store, run: Job) -> list[Job]:
    """Evidence belongs to its run: only the run's owner adds it, and whoever may see the run sees it."""
    with store.session() as session:
        return list(session.scalars(select(Job).where(Job.parent_id == run.id).order_by(Job.created)))


def clean_name(name: str) -> str:
    """Return the name with single spaces. Refuse one that is empty, too long or not printable."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise UserError("Give a name of 1 to 200 printable characters.", field="name")
    return name


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of "name (2)", "name (3)" and so on that is not taken."""
    numbered = (f"{name[:190]} ({number})" for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name
