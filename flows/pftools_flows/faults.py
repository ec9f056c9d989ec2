"""What a failure means: whether it may pass by itself, and how to word it."""

import errno
from collections.abc import Iterator

from pftools.errors import InputError
from pftools.inputs.locations import is_outage

RETRY_DELAYS = [5.0, 20.0, 60.0]  # seconds

# By name, since their libraries are slow to import.
_LOST_PEERS = {
    "TransportError",  # Prefect's server
    "CommClosedError",
    "ClosedClientError",
    "FutureCancelledError",
    "FuturesCancelledError",
    "KilledWorker",
}
_DISK_FULL = ("No space left", "disk is full")  # SQLite and safetensors give no error number


def is_passing(error: BaseException) -> bool:
    if isinstance(error, InputError):
        return False
    return any(
        is_outage(cause)
        or getattr(cause, "errno", None) == errno.ESTALE
        or not _LOST_PEERS.isdisjoint(kind.__name__ for kind in type(cause).__mro__)
        for cause in _causes(error)
    )


def wording(error: BaseException) -> str | None:
    """For a failure that is no fault of the program's, and so needs no traceback."""
    if isinstance(error, InputError):
        return str(error)
    if any(map(_is_disk_full, _causes(error))):
        where = f" at {name}" if (name := getattr(error, "filename", None)) else ""
        return f"The disk is full{where}: free some space and run again; finished stages are kept."
    is_plain = isinstance(error, OSError) or type(error).__name__ == "CancelledRun"
    return str(error) if is_plain or is_passing(error) else None


def _is_disk_full(error: BaseException) -> bool:
    numbered = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    return numbered or any(words in str(error) for words in _DISK_FULL)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
