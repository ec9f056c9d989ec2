"""While `pftools ui` runs, this user's runs on this machine use its server.

Locks say who is alive, because a killed process leaves its files but not its locks.
"""

import json
import socket
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

_OFFER, _PASSWORD, _USERS = "ui.json", "password", "users"


def password_file(home: Path) -> Path:
    return home / _PASSWORD


@contextmanager
def offered(home: Path, url: str, password: str, say: Callable[[str], None]) -> Iterator[None]:
    """Offer a server during the block, and afterwards wait for the runs that still use it."""
    alive = home / f"ui-{uuid.uuid4().hex}.lock"
    with FileLock(alive):
        password_file(home).touch(mode=0o600)
        password_file(home).write_text(password)
        draft = home / f"{alive.stem}.json"
        draft.write_text(json.dumps({"url": url, "host": socket.gethostname(), "lock": alive.name}))
        draft.replace(home / _OFFER)
        try:
            yield
        finally:
            for path in (home / _OFFER, password_file(home), alive):
                path.unlink(missing_ok=True)
            for user in (home / _USERS).glob("*"):
                if _is_held(user):
                    say("Waiting for a command that uses this server. Ctrl-C stops it now.")
                with FileLock(user):
                    user.unlink(missing_ok=True)


@contextmanager
def borrowed(home: Path) -> Iterator[tuple[str, str] | None]:
    """The URL and password of the server on offer, if there is one. It stays during the block."""
    if not (home / _OFFER).exists():
        yield None
        return
    user = home / _USERS / uuid.uuid4().hex
    try:
        with FileLock(user):
            if offer := _offer(home):
                yield offer
                return
    finally:
        user.unlink(missing_ok=True)
    yield None  # without the lock, for which this command's own server would wait


def _offer(home: Path) -> tuple[str, str] | None:
    try:
        offer = json.loads((home / _OFFER).read_text())
        password = password_file(home).read_text()
    except FileNotFoundError:  # it has just ended
        return None
    is_here = offer["host"] == socket.gethostname()  # a cluster's nodes share their home folder
    return (offer["url"], password) if is_here and _is_held(home / offer["lock"]) else None


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
