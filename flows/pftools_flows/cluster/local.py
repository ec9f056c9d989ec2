"""A cluster on this machine's cores and GPUs."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, WorkerPlugin
from distributed.system import MEMORY_LIMIT

from pftools.compute.placement import GPU
from pftools_flows.cluster.dashboard import GUARDED, GUARDED_OPTIONS
from pftools_flows.settings import Settings

_WORKER_MEMORY = 2 * 2**30
_CONFIG = GUARDED | {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    # Dask's own setting returns every temporary array to the system, at a page fault per 4 kB.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**28,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
}


class _IgnoreCtrlC(WorkerPlugin):
    """The run closes its workers itself; otherwise each prints a traceback."""

    def setup(self, worker: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def local_cluster(settings: Settings) -> Iterator[LocalCluster]:
    limit = settings.worker_memory_gb and int(settings.worker_memory_gb * 10**9)
    fitting = max(1, min(CPU_COUNT, MEMORY_LIMIT // (limit or _WORKER_MEMORY)))
    environment = dict(os.environ)
    try:
        with (
            dask.config.set(_CONFIG),
            LocalCluster(
                n_workers=settings.workers or fitting,
                threads_per_worker=1,
                memory_limit=limit,
                host="127.0.0.1",
                scheduler_kwargs=dict(GUARDED_OPTIONS),
                security=True,  # loopback is open to every other user of a shared machine
                silence_logs=logging.CRITICAL,
                plugins=[_IgnoreCtrlC()],
            ) as cluster,
        ):
            yield cluster
    finally:
        # The cluster leaves its workers' limit of one thread in our own environment.
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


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
    if all(f"gpu-{gpu}" in cluster.worker_spec for gpu in gpus):
        return
    for gpu in gpus:
        own = {"resources": {GPU: 1}, "env": {"CUDA_VISIBLE_DEVICES": gpu}, "memory_limit": None}
        spec = cluster.new_spec | {"options": cluster.new_spec["options"] | own}
        cluster.worker_spec.setdefault(f"gpu-{gpu}", spec)
    cluster.scale(len(cluster.worker_spec))
    client.wait_for_workers(len(cluster.worker_spec), timeout=300)
