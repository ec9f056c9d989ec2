"""Where on a cluster a task goes that needs a GPU, or all of a machine's cores."""

import sys
from pathlib import Path
from typing import Any

from pftools.compute.tasks import current_client, parallelism

GPU = "GPU"  # the Dask resource of a worker that has one


def with_device(device: Any) -> dict[str, Any]:
    """Options for the current client's `submit`, for a block that is computed on `device`."""
    client = current_client()
    return _on_a_gpu(_workers(client)) if client and str(device).startswith("cuda") else {}


def abreast(device: Any) -> int:
    """How many blocks on `device` run at once."""
    if not with_device(device):
        return parallelism()
    return int(sum(each["resources"].get(GPU, 0) for each in _workers(current_client()).values()))


def whole_device(client: Any) -> dict[str, Any]:
    """Options for `client.submit`."""
    workers = _workers(client)
    if on_a_gpu := _on_a_gpu(workers):
        return on_a_gpu
    # Such a task uses every core of its host, so one worker per host is enough.
    by_host = {worker["host"]: address for address, worker in sorted(workers.items())}
    return {"workers": list(by_host.values()), "allow_other_workers": True} if by_host else {}


def _workers(client: Any) -> dict[str, Any]:
    return client.scheduler_info(n_workers=-1)["workers"]


def _on_a_gpu(workers: dict[str, Any]) -> dict[str, Any]:
    """Asking for a GPU that no worker has would wait for ever."""
    has_one = any(worker["resources"].get(GPU) for worker in workers.values())
    return {"resources": {GPU: 1}} if has_one else {}


def worker_folder() -> Path | None:
    """The local scratch folder of the Dask worker that runs this, if one does."""
    try:
        return Path(sys.modules["distributed"].get_worker().local_directory)
    except KeyError, ValueError:
        return None
