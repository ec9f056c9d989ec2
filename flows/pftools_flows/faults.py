"""Which failures may pass by themselves, and so are worth another try."""

import errno
from collections.abc import Iterator

from pftools.errors import InputError

RETRY_DELAYS = [5.0, 20.0, 60.0]  # seconds

# By name, since their libraries are slow to import or not installed.
_PASSING = {
    "ConnectionError",
    "TimeoutError",
    "Unreachable",  # a remote store
    "TransportError",  # Prefect's server
    "CommClosedError",  # Dask
    "ClosedClientError",
    "FutureCancelledError",
    "FuturesCancelledError",
    "KilledWorker",
}
_PASSING_CODES = {errno.EBUSY, errno.EAGAIN, errno.ESTALE, errno.ENETUNREACH, errno.EHOSTUNREACH}


def is_passing(error: BaseException) -> bool:
    if isinstance(error, InputError):
        return False
    return any(
        getattr(cause, "errno", None) in _PASSING_CODES
        or not _PASSING.isdisjoint(kind.__name__ for kind in type(cause).__mro__)
        for cause in _causes(error)
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
