"""One process at a time: a file lock on a disk, and a lease in a store that has no locks."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock

from pftools.errors import StoreError
from pftools.inputs.locations import is_url, matching
from pftools.store import objects

BEAT_SECONDS = 3.0
LEASE_SECONDS = 30.0  # a holder that is silent for this long is taken for dead
_FREE = b"free"


@contextlib.contextmanager
def taking_turns(folder: Path) -> Iterator[Callable[[], None]]:
    """Gives a call that raises if the turn was lost, as it is by a holder that stalls."""
    if not is_url(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            yield lambda: None
        return
    turns = folder / "turns"
    number = _take(turns)

    def confirm() -> None:
        if _latest(turns) != number:
            raise ConnectionError(f"Another run took over {folder} while this one stalled.")

    try:
        with beating(lambda: objects.write(turns / str(number), _token()), BEAT_SECONDS):
            yield confirm
    finally:
        with contextlib.suppress(StoreError):
            objects.write(turns / str(number), _FREE)
            objects.remove(turns / str(number - 1))


@contextlib.contextmanager
def beating(beat: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `beat` regularly for the length of the block. One that fails is made up by the next."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            with contextlib.suppress(OSError, ValueError):
                beat()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _take(turns: Path) -> int:
    """Turns are numbered files, each created only if absent. No two clocks are compared."""
    seen, since = None, time.monotonic()
    while True:
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            last = _latest(turns)
            state = objects.read(turns / str(last)) if last else _FREE
            if state != seen:
                seen, since = state, time.monotonic()
            if state == _FREE or time.monotonic() - since > LEASE_SECONDS:
                objects.write(turns / str(last + 1), _token(), only_if_absent=True)
                if _latest(turns) == last + 1:  # a long-removed number can be created again
                    return last + 1
        time.sleep(0.25)


def _latest(turns: Path) -> int:
    return max((int(path.name) for path in matching(turns) if path.name.isdecimal()), default=0)


def _token() -> bytes:
    return uuid.uuid4().hex.encode()
