"""The users' files that a study has read, for the record of what its results came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_noted: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


def start_ledger() -> set[Path]:
    """The files that are read from now on in this context, as one study is loaded and planned."""
    _noted.set(noted := set[Path]())
    return noted


def note_input(path: Path) -> None:
    if (noted := _noted.get()) is not None:
        noted.add(path)


@contextmanager
def noted_as_one(folder: Path) -> Iterator[None]:
    """Note a folder in place of the thousands of documents that are read from it."""
    note_input(folder)
    token = _noted.set(None)
    try:
        yield
    finally:
        _noted.reset(token)
