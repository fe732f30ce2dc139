"""Experimenters' accounts, and the passes that let a browser into the console."""

import re
import threading
import unicodedata
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection
from werkzeug.security import check_password_hash, generate_password_hash

from conversion.errors import suggestion
from evalapp.errors import StudyError, TooManyError
from evalapp.store import accounts
from evalapp.store.engine import Store
from evalapp.store.listeners import token_digest

SESSION, SETUP, DEMO = "session", "setup", "demo"
"""The kinds of pass: a signed-in browser's, the first account's link, and the demo's link."""

PASSWORD_LENGTHS = (10, 256)
LIFETIMES = {SESSION: timedelta(days=14), SETUP: timedelta(days=7), DEMO: timedelta(days=1)}
THROTTLE_MINUTES = 15
# A stranger at one address cannot lock an account's owner out from another.
MOST_FAILURES = {("name", "address"): 5, ("address",): 30, ("name",): 100}

_NAME = re.compile(r"[\w.@+-]{1,64}")
# Each hash takes a core and 32 MB, which a flood of sign-ins would take from listeners.
_hashing = threading.Semaphore(2)


def account_names(store: Store) -> list[str]:
    with store.read() as connection:
        return accounts.names(connection)


def add_account(store: Store, name: str, password: str) -> None:
    name, hashed = _checked_name(name), _hashed(password)
    with store.write() as connection:
        _add(connection, name, hashed)


def reset_password(store: Store, name: str, password: str) -> None:
    """Also signs the account out everywhere, and lifts any throttle on it."""
    hashed = _hashed(password)
    with store.write() as connection:
        name = _existing(connection, name)
        accounts.set_password_hash(connection, name, hashed)
        accounts.revoke_passes(connection, account=name)
        accounts.forget_attempts(connection, name=name)


def remove_account(store: Store, name: str) -> None:
    with store.write() as connection:
        name = _existing(connection, name)
        accounts.revoke_passes(connection, account=name)
        accounts.remove(connection, name)


def opening_link(store: Store, *, demo: bool) -> str | None:
    """The key of the link that a starting server prints, if it needs one."""
    with store.write() as connection:
        # The demo's passes have no account, and must not outlive it into a real site.
        accounts.revoke_passes(connection, kind=DEMO)
        if demo:
            return _issue(connection, DEMO)
        return None if accounts.names(connection) else _issue(connection, SETUP)


def link_kind(store: Store, key: str) -> str | None:
    with store.read() as connection:
        found = accounts.find_pass(connection, key, datetime.now(UTC))
    return found.kind if found and found.kind != SESSION else None


def set_up(store: Store, key: str, name: str, password: str) -> str:
    """Make the first account, and return its session's key."""
    name, hashed = _checked_name(name), _hashed(password)
    with store.write() as connection:
        found = accounts.find_pass(connection, key, datetime.now(UTC))
        if not found or found.kind != SETUP:
            raise StudyError("This link has been used or has expired.")
        _add(connection, name, hashed)
        return _issue(connection, SESSION, name)


def sign_in(store: Store, name: str, password: str, address: str) -> str:
    """The key of a new session."""
    if not _hashing.acquire(blocking=False):
        raise TooManyError("Others are signing in just now. Try again in a moment.")
    try:
        name = _folded(name)
        return _sign_in(store, name if _NAME.fullmatch(name) else "", _plain(password), address)
    finally:
        _hashing.release()


def sign_out(store: Store, key: str) -> None:
    with store.write() as connection:
        accounts.revoke_passes(connection, digest=token_digest(key))


def signed_in_as(store: Store, key: str) -> str | None:
    with store.read() as connection:
        found = accounts.find_pass(connection, key, datetime.now(UTC))
    return (found.account or DEMO) if found and found.kind != SETUP else None


def cookie_secret(store: Store) -> str:
    with store.write() as connection:
        return accounts.secret(connection, "cookies")


def _sign_in(store: Store, name: str, password: str, address: str) -> str:
    now, attempt = datetime.now(UTC), {"name": name, "address": address}
    with store.write() as connection:
        since = now - timedelta(minutes=THROTTLE_MINUTES)
        earlier = accounts.attempts(connection, since=since, **attempt)
        for columns, most in MOST_FAILURES.items():
            if sum(all(getattr(a, c) == attempt[c] for c in columns) for a in earlier) >= most:
                raise TooManyError(
                    f"Too many failed sign-ins. Try again in {THROTTLE_MINUTES} minutes."
                )
        # Counted before the check, so that attempts made together cannot pass the limit.
        accounts.add_attempt(connection, made_at=now, **attempt)
        hashed = accounts.password_hash(connection, name)
    if not hashed:
        generate_password_hash(password)  # so that an unknown name takes as long as a known one
    matches = hashed and check_password_hash(hashed, password)
    with store.write() as connection:
        if not matches or accounts.password_hash(connection, name) != hashed:
            raise StudyError("The name or the password is wrong.")
        accounts.forget_attempts(connection, **attempt)
        return _issue(connection, SESSION, name)


def _add(connection: Connection, name: str, hashed: str) -> None:
    if name in accounts.names(connection):
        raise StudyError(f"There is an account '{name}' already. Reset its password instead.")
    accounts.add(connection, name, hashed)
    accounts.revoke_passes(connection, kind=SETUP)


def _issue(connection: Connection, kind: str, account: str | None = None) -> str:
    return accounts.add_pass(connection, kind, account, datetime.now(UTC) + LIFETIMES[kind])


def _existing(connection: Connection, name: str) -> str:
    name, known = _folded(name), accounts.names(connection)
    if name not in known:
        remedy = suggestion(name, known) if known else "There are none yet."
        raise StudyError(f"There is no account '{name}'. {remedy}")
    return name


def _checked_name(name: str) -> str:
    name = _folded(name)
    if not _NAME.fullmatch(name):
        raise StudyError("A name has up to 64 letters, digits and . @ + - _, and no spaces.")
    return name


def _hashed(password: str) -> str:
    shortest, longest = PASSWORD_LENGTHS
    if not shortest <= len(password) <= longest:
        raise StudyError(f"A password needs {shortest} to {longest} characters.")
    return generate_password_hash(_plain(password))


def _folded(name: str) -> str:
    return _plain(name).strip().lower()


def _plain(text: str) -> str:
    # Keyboards differ in how they compose an accent.
    return unicodedata.normalize("NFKC", text)
