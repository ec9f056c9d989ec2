"""Find out, before any work goes to a worker, whether it can do that work."""

import sys
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from pftools import __version__
from pftools.inputs.problems import ProblemList, listing
from pftools.store import objects


def check_workers(client: Any, workers: Collection[str], cache: Any) -> None:
    """A worker must have this version, and see the very cache that this process sees."""
    marker = cache / f".probe-{uuid.uuid4().hex}"
    objects.write(marker, b"run")
    try:
        probe = _probe(__version__, tuple(sys.version_info[:2]), str(marker))
        answers = client.run(probe, workers=list(workers), on_error="return")
    finally:
        with suppress(OSError):
            objects.remove(marker)
    faulty: dict[str, list[str]] = {}
    for worker, answer in answers.items():
        if answer and not isinstance(answer, OSError):  # one that has just left does no harm
            faulty.setdefault(str(answer), []).append(worker)
    if faulty:
        faults = [f"Worker {listing(sorted(at), 3)} {fault}" for fault, at in faulty.items()]
        raise ProblemList(faults, "The cluster")


def _probe(version: str, python: tuple, marker: str) -> Callable[[], str]:
    """A closure is sent whole, and so runs on a worker that lacks this package."""

    def probe() -> str:
        import sys

        if sys.version_info[:2] != python:
            return f"has Python {sys.version.split()[0]}. Give it {python[0]}.{python[1]}."
        try:
            import pftools
        except ImportError:
            return f"lacks pftools. Install version {version} in its environment."
        if (own := getattr(pftools, "__version__", "of another project")) != version:
            return f"has pftools {own}, and this run has {version}. Install the same."
        cache = marker.rpartition("/")[0]
        try:
            from pftools.inputs.locations import as_path
            from pftools.store.objects import read, write

            write(as_path(marker), read(as_path(marker)))
        except Exception as error:  # each file system has its own
            return (
                f"cannot read and write the cache {cache} ({type(error).__name__}). Give it the"
                " same disk, or put the cache on a URL and give it the credentials."
            )
        return ""

    return probe
