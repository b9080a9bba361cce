"""People, their passwords, and the delay after repeated failures."""

import math
import re
import secrets
import threading
import time
from functools import cache

from sqlalchemy import delete, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from analysis.errors import UserError
from storage.access import Viewer
from storage.schema import Job, LoginFailure, SignIn, Source, User
from storage.store import Store

MIN_PASSWORD = 10
FREE_TRIES = 3
LONGEST_DELAY = 300.0
_counting = threading.Lock()


def needs_login(store: Store) -> bool:
    """Once accounts exist they also guard loopback, or any user of the machine could read everyone's data."""
    return store.settings.on_network or first_admin(store) is not None


def first_admin(store: Store) -> User | None:
    """Return the oldest administrator who is not disabled, or None before accounts exist."""
    with store.session() as session:
        return session.scalar(select(User).filter_by(is_admin=True, is_disabled=False).order_by(User.id).limit(1))


def operator(store: Store) -> Viewer:
    """The command line's viewer. What it makes belongs to the first administrator, if there is one."""
    admin = first_admin(store)
    return Viewer(admin.id if admin else None, is_operator=True)


def list_users(store: Store) -> list[User]:
    with store.session() as session:
        return list(session.scalars(select(User).order_by(User.name)))


def find_user(store: Store, name: str) -> User:
    """Return the user of this name, in any case, or refuse."""
    with store.session() as session:
        user = session.scalar(select(User).filter_by(name=_normal(name)))
    if user is None:
        raise UserError(f"There is no user called '{name}'.")
    return user


def add_user(store: Store, name: str, password: str, *, admin: bool = False) -> User:
    """The first user is an administrator, and takes over the work done before accounts existed."""
    name = _normal(name)
    if not re.fullmatch(r"[\w.@+-]{1,64}", name):
        raise UserError("A user name has 1 to 64 letters, digits or the signs . @ + - _")
    first = first_admin(store) is None
    user = User(name=name, is_admin=admin or first, password_hash=_hashed(password))
    with store.session() as session:
        if session.scalar(select(User.id).filter_by(name=name)):
            raise UserError(f"There already is a user called '{name}'.")
        session.add(user)
        session.flush()
        for table in (Source, Job) if first else ():
            session.execute(update(table).where(table.owner_id.is_(None)).values(owner_id=user.id))
    return user


def set_password(store: Store, name: str, password: str) -> User:
    """Also signs the user out everywhere, and lifts any delay."""
    user = find_user(store, name)
    user.password_hash = _hashed(password)
    with store.exclusive() as session:
        session.add(user)
        session.execute(delete(SignIn).filter_by(user_id=user.id))
        session.execute(delete(LoginFailure).filter_by(name=user.name))
    return user


def authenticate(store: Store, name: str, password: str) -> User:
    """Return the user if the password is theirs. Refuse a wrong one, or a try that comes too soon after failures."""
    name = _normal(name)[:64].replace("\0", "")
    _count_attempt(store, name)
    with store.session() as session:
        user = session.scalar(select(User).filter_by(name=name))
    # An unknown name costs a hash too, so that timing does not tell who has an account.
    if not check_password_hash(user.password_hash if user else _decoy_hash(), password) or user is None:
        raise UserError("The name or the password is wrong.")
    with store.session() as session:
        session.execute(delete(LoginFailure).filter_by(name=name))
    return user


def _count_attempt(store: Store, name: str) -> None:
    """Counted before the password is checked, so that guesses sent side by side wait as well."""
    now = time.time()
    with _counting, store.session() as session:
        session.execute(delete(LoginFailure).where(LoginFailure.last < now - 86400))
        failure = session.get(LoginFailure, name) or LoginFailure(name=name, count=0, last=now)
        if failure.count >= FREE_TRIES:
            wait = failure.last + min(2.0 ** min(failure.count - 1, 10), LONGEST_DELAY) - now
            if wait > 0:
                raise UserError(f"Too many failed attempts. Try again in {math.ceil(wait)} s.")
        failure.count, failure.last = failure.count + 1, now
        session.add(failure)


def _hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise UserError(f"A password needs at least {MIN_PASSWORD} characters.")
    return generate_password_hash(password)


def _normal(name: str) -> str:
    return name.strip().casefold()


@cache
def _decoy_hash() -> str:
    return generate_password_hash(secrets.token_hex())
