"""The Dask cluster of a run: local, at an address, or made by a cluster manager."""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client

from pftools.compute.tls import isolate_tls_errors
from pftools.errors import InputError
from pftools_flows.cluster.local import add_gpu_workers, local_cluster, visible_gpus
from pftools_flows.cluster.managed import managed_cluster
from pftools_flows.settings import Settings

__all__ = ["add_gpu_workers", "connect", "visible_gpus"]

isolate_tls_errors()  # on import, which a scheduler's preload and a local worker do too


@contextmanager
def connect(settings: Settings, *, gpu: bool = False) -> Iterator[Client]:
    """A client of the operator's scheduler, or of a cluster that ends with the block.

    With `gpu`, of the cluster file's GPU workers, and not Dask's default client.
    """
    if settings.scheduler:
        with _client_of(settings.scheduler) as client:
            yield client
        return
    made = managed_cluster(settings, gpu) if settings.cluster else local_cluster(settings)
    with made as cluster, Client(cluster, set_as_default=not gpu) as client:
        yield client


def _client_of(address: str) -> Client:
    try:
        return Client(address)
    except (OSError, RuntimeError) as error:  # it may be restarting
        raise ConnectionError(
            f"PFTOOLS_SCHEDULER: {error}. Check that it runs, and any TLS certificates."
        ) from error
    except (TypeError, ValueError) as error:
        raise InputError(f"PFTOOLS_SCHEDULER: {error}. Check it, or unset it.") from None
