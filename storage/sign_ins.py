"""Who is signed in, browser by browser. A cookie holds only a key to a record here, so a copy of it ends with that."""

import time

from sqlalchemy import delete, select

from analysis.errors import UserError
from storage.schema import SignIn, User
from storage.store import Store

LIFETIME = 14 * 86400


def begin_sign_in(store: Store, user: User) -> str:
    """Return the key for the cookie. `user` is as read when the password was checked, which a reset may overtake."""
    with store.exclusive() as session:
        present = session.get(User, user.id)
        if present is None or present.is_disabled:
            raise UserError("This account is disabled. Ask your lab's administrator.")
        if present.password_hash != user.password_hash:
            raise UserError("The password has just been changed. Sign in with the new one.")
        session.execute(delete(SignIn).where(SignIn.created < time.time() - LIFETIME))
        session.add(sign_in := SignIn(user_id=user.id))
    return sign_in.key


def signed_in_user(store: Store, key: str) -> User | None:
    """Return the user whose cookie holds this key, or None if that sign-in has ended."""
    with store.session() as session:
        return session.scalar(
            select(User).join(SignIn).where(SignIn.key == key, SignIn.created >= time.time() - LIFETIME)
        )


def end_sign_in(store: Store, key: str) -> None:
    with store.session() as session:
        session.execute(delete(SignIn).filter_by(key=key))
