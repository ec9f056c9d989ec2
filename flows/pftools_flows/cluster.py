"""The Dask cluster of a run."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.system import MEMORY_LIMIT

from pftools.compute.placement import GPU
from pftools.errors import InputError
from pftools_flows.settings import Settings

_WORKER_MEMORY = 2 * 2**30
_LOCAL_CONFIG = {
    # The scheduler and the workers serve HTTP even without a dashboard.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    # Dask's own setting returns every temporary array to the system, at a page fault per 4 kB.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**28,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
}


@contextmanager
def connect(settings: Settings) -> Iterator[Client]:
    """A client of the operator's scheduler, or of a local cluster that ends with the block."""
    if settings.scheduler:
        try:
            client = Client(settings.scheduler)
        except (OSError, ValueError) as error:
            raise InputError(f"PFTOOLS_SCHEDULER: {error}. Check it, or unset it.") from None
        with client:
            yield client
        return
    environment = dict(os.environ)
    try:
        with (
            dask.config.set(_LOCAL_CONFIG),
            LocalCluster(
                n_workers=settings.workers
                or max(1, min(CPU_COUNT, MEMORY_LIMIT // _WORKER_MEMORY)),
                threads_per_worker=1,
                memory_limit=None,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                security=True,  # loopback is open to every other user of a shared machine
                silence_logs=logging.CRITICAL,
            ) as cluster,
            Client(cluster) as client,
        ):
            client.run(_ignore_ctrl_c)
            yield client
    finally:
        # The cluster leaves its workers' limit of one thread in our own environment.
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


def _ignore_ctrl_c() -> None:
    """The run closes its workers itself; otherwise each prints a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def visible_gpus() -> list[str]:
    """This machine's GPUs, as CUDA_VISIBLE_DEVICES names them."""
    import pftools.language  # noqa: F401  (it sets how torch's threads wait)

    # isort: split
    import torch

    count = torch.cuda.device_count()
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else list(map(str, range(count)))


def add_gpu_workers(client: Client, gpus: list[str]) -> None:
    """Give a local cluster one more worker per GPU, which sees that GPU alone."""
    cluster = client.cluster
    for gpu in gpus:
        own = {"resources": {GPU: 1}, "env": {"CUDA_VISIBLE_DEVICES": gpu}}
        spec = cluster.new_spec | {"options": cluster.new_spec["options"] | own}
        cluster.worker_spec.setdefault(f"gpu-{gpu}", spec)
    cluster.scale(len(cluster.worker_spec))
    client.wait_for_workers(len(cluster.worker_spec), timeout=300)
