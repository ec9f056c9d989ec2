"""A cluster made by any Dask cluster manager: dask-jobqueue's, dask-kubernetes', Coiled's."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlsplit

import dask
from distributed import LocalCluster, SpecCluster, Status

from pftools.errors import InputError
from pftools.extras import require
from pftools_flows.cluster.dashboard import GUARDED, GUARDED_OPTIONS
from pftools_flows.cluster.file import ClusterFile, read_cluster_file
from pftools_flows.settings import Settings

_CONFIG = GUARDED | {
    # Idle workers stay for a minute, so that the next stage need not queue for new ones.
    "distributed.adaptive.interval": "2s",
    "distributed.adaptive.wait-count": 30,
}
_ENCRYPTED = ("tls", "wss", "gateway")
_LOOPBACK = ("127.0.0.1", "localhost", "::1", None)


@contextmanager
def managed_cluster(settings: Settings, gpu: bool) -> Iterator[Any]:
    """Each pool is a cluster of its own, since stages meet only in the store."""
    assert settings.cluster is not None
    file = read_cluster_file(settings.cluster)
    pool = file.gpu if gpu and file.gpu else file.cpu
    manager = _find_manager(file)
    options = _safe_options(manager, file.options | pool.options, settings.home)
    with dask.config.set(_CONFIG):
        try:
            cluster = manager(**options)
        except (TypeError, ValueError, RuntimeError) as error:
            reason = str(error).partition("\n")[0]  # the rest may list the options' values
            raise InputError(f"{settings.cluster}: {file.manager} failed. {reason}") from None
        with cluster:
            _require_private(cluster.scheduler_address, file, settings.cluster)
            if isinstance(cluster, SpecCluster):
                cluster.sync(_submit_first_worker, cluster, settings.cluster)
            # With equal bounds too, so that workers are replaced at their time limit.
            cluster.adapt(minimum=pool.minimum, maximum=pool.maximum)
            yield cluster


async def _submit_first_worker(cluster: SpecCluster, path: Path) -> None:
    """Adaptive scaling would only log that the queue refuses a job, and the run would wait."""
    cluster.worker_spec.update(cluster.new_worker_spec())
    try:
        await cluster
    except (RuntimeError, OSError) as error:
        for worker in cluster.workers.values():  # or closing the cluster fails an assertion
            worker.status = Status.failed
        reason = " ".join(str(error).rpartition("stderr:")[2].split())
        raise InputError(f"{path}: no worker could be started. {reason}") from None


def _find_manager(file: ClusterFile) -> Any:
    if file.manager.startswith("dask_jobqueue."):
        require("dask_jobqueue", "slurm")
    try:
        return resolve_name(file.manager)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The cluster manager {file.manager} cannot be loaded ({error}). Install its package,"
            " and name a class such as dask_jobqueue.SLURMCluster."
        ) from None


def _safe_options(manager: Any, options: dict[str, Any], home: Path) -> dict[str, Any]:
    """Left to themselves, managers listen on every interface, and let anybody run code."""
    accepted = inspect.signature(manager).parameters
    safe: dict[str, Any] = {"security": True} if "security" in accepted else {}
    if manager is LocalCluster:
        safe |= {"host": "127.0.0.1", "n_workers": 0, "scheduler_kwargs": dict(GUARDED_OPTIONS)}
    if "job_cls" not in accepted:
        return safe | options
    keys = home.expanduser().absolute() / "keys"  # dask-jobqueue hands them over as files
    keys.mkdir(mode=0o700, parents=True, exist_ok=True)
    closed = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    merged = {
        "scheduler_options": GUARDED_OPTIONS | options.get("scheduler_options", {}),
        "worker_extra_args": [*closed, *options.get("worker_extra_args", [])],
    }
    return safe | {"shared_temp_directory": str(keys)} | options | merged


def _require_private(address: str, file: ClusterFile, path: Path) -> None:
    parts = urlsplit(address)
    if not (parts.scheme in _ENCRYPTED or parts.hostname in _LOOPBACK or file.trusted_network):
        raise InputError(
            f"{path}: the scheduler at {address} has no TLS, so whoever reaches it could run code"
            " as you. Give the manager TLS, or set `trusted_network = true` if nobody else can."
        )
