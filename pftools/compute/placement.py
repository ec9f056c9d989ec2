"""Where on a cluster a task goes that needs a GPU, or all of a machine's cores."""

import sys
from pathlib import Path
from typing import Any

from pftools.compute.tasks import current_client, parallelism

GPU = "GPU"  # the Dask resource of a worker that has one


def with_device(device: Any) -> dict[str, Any]:
    """Options for the current client's `submit`, for a block that is computed on `device`."""
    return {"resources": {GPU: 1}} if _gpus_for(device) else {}


def abreast(device: Any) -> int:
    """How many blocks on `device` run at once."""
    return _gpus_for(device) or parallelism()


def whole_device(client: Any) -> dict[str, Any]:
    """Options for `client.submit`."""
    workers = _workers(client)
    if _gpus_of(workers):
        return {"resources": {GPU: 1}}
    # Such a task uses every core of its host, so one worker per host is enough.
    by_host = {worker["host"]: address for address, worker in sorted(workers.items())}
    return {"workers": list(by_host.values()), "allow_other_workers": True} if by_host else {}


def _workers(client: Any) -> dict[str, Any]:
    return client.scheduler_info(n_workers=-1)["workers"]


def _gpus_for(device: Any) -> int:
    client = current_client()
    return _gpus_of(_workers(client)) if client and str(device).startswith("cuda") else 0


def _gpus_of(workers: dict[str, Any]) -> int:
    """Asking for a GPU that no worker has would wait for ever."""
    return sum(int(worker["resources"].get(GPU, 0)) for worker in workers.values())


def worker_folder() -> Path | None:
    """The local scratch folder of the Dask worker that runs this, if one does."""
    try:
        return Path(sys.modules["distributed"].get_worker().local_directory)
    except KeyError, ValueError:
        return None
