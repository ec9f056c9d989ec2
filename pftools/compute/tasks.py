"""Run independent tasks on the current Dask client, or else on all local cores."""

import os
import pickle
import sys
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadpoolctl import threadpool_limits

from pftools.compute.tls import isolate_tls_errors


def local_cores() -> int:
    return os.process_cpu_count() or 1


def current_client() -> Any:
    # Nobody has a client without having imported distributed, which is slow to import.
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].Client.current()
    except ValueError:
        return None


def parallelism() -> int:
    """How many tasks run at once."""
    client = current_client()
    return max(1, sum(client.nthreads().values())) if client else local_cores()


def run_tasks[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], **placement: Any
) -> Generator[tuple[Task, Result]]:
    """Yield each task with its result, in any order. A task may run twice, so keep it pure.

    `placement` goes to Dask's `submit`.
    """
    if client := current_client():
        yield from _on_cluster(client, function, tasks, placement)
    elif len(tasks) <= 1:
        yield from ((task, function(task)) for task in tasks)
    else:
        pool = ThreadPoolExecutor(local_cores())
        with threadpool_limits(max(1, local_cores() // len(tasks)), user_api="blas"):
            try:
                yield from zip(tasks, pool.map(function, tasks), strict=True)
            finally:
                pool.shutdown(cancel_futures=True)


def _on_cluster[Task, Result](
    client: Any, function: Callable[[Task], Result], tasks: Sequence[Task], placement: dict
) -> Iterator[tuple[Task, Result]]:
    import cloudpickle
    from distributed import as_completed

    name = f"{getattr(function, '__name__', 'task').strip('_')}-{uuid.uuid4().hex}"
    pending = {}
    try:
        for number, task in enumerate(tasks):
            # The scheduler passes bytes on as they are, but would rebuild and search any object.
            sealed = cloudpickle.dumps((function, task))
            pending[client.submit(_run_sealed, sealed, key=(name, number), **placement)] = task
        for futures in as_completed(list(pending)).batches():
            for future, result in zip(futures, client.gather(futures), strict=True):
                yield pending.pop(future), result
    finally:
        client.cancel(list(pending))


def _run_sealed(sealed: bytes) -> Any:
    """Only ever of bytes that this run's own client made, as with all that Dask sends."""
    isolate_tls_errors()
    function, task = pickle.loads(sealed)
    return function(task)
