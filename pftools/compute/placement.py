"""Where on a cluster a task goes that fills a GPU, or all of a machine's cores."""

import sys
from pathlib import Path
from typing import Any

GPU = "GPU"  # the Dask resource of a worker that has one


def whole_device(client: Any) -> dict[str, Any]:
    """Options for `client.submit`. Asking for a GPU that no worker has would wait for ever."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    if any(worker["resources"].get(GPU) for worker in workers.values()):
        return {"resources": {GPU: 1}}
    # Such a task uses every core of its host, so one worker per host is enough.
    by_host = {worker["host"]: address for address, worker in sorted(workers.items())}
    return {"workers": list(by_host.values()), "allow_other_workers": True} if by_host else {}


def worker_folder() -> Path | None:
    """The local scratch folder of the Dask worker that runs this, if one does."""
    try:
        return Path(sys.modules["distributed"].get_worker().local_directory)
    except (KeyError, ValueError):
        return None
