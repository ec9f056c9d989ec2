"""Which workers a stage gets. They start at first need, and are checked before they work."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from distributed import Client
from distributed.diagnostics.plugin import Environ

from pftools.compute.placement import whole_device
from pftools.compute.tasks import current_client
from pftools.errors import InputError
from pftools_flows.cluster import connect
from pftools_flows.cluster.checks import check_workers
from pftools_flows.cluster.dashboard import dashboard_link
from pftools_flows.cluster.file import read_cluster_file
from pftools_flows.cluster.local import add_gpu_workers, visible_gpus
from pftools_flows.relay import listen_on
from pftools_flows.settings import Settings


class Workers(ExitStack):
    def __init__(
        self,
        settings: Settings,
        cache: Any,
        note: Callable[[str], None],
        show_link: Callable[[str, str], None],
    ) -> None:
        super().__init__()
        self.settings, self.cache, self.note, self.show_link = settings, cache, note, show_link
        self.has_gpu_pool = bool(settings.cluster and read_cluster_file(settings.cluster).gpu)
        self._clients: dict[bool, Client] = {}
        self._checked: set[str] = set()
        self._is_callers = False  # its cluster is not ours to enlarge

    def for_blocks(self, device: str = "cpu") -> Client:
        client = self._ready(gpu=self.has_gpu_pool and device != "cpu")
        if device != "cpu" and self.settings.is_local:
            import torch

            torch.cuda.empty_cache()  # what the language models used in this process
            self._add_gpu_workers(visible_gpus())  # all workers at once could overfill a GPU
        return client

    def for_devices(self) -> tuple[Client, dict[str, Any]] | None:
        """A client and options for its `submit`, for tasks that fill a GPU or a machine.

        None on a machine with one GPU or none, where this process does as well as a worker.
        """
        if self.has_gpu_pool:
            return self._ready(gpu=True), {}
        if self.settings.is_local:
            if self.settings.device or len(gpus := visible_gpus()) < 2:
                return None
            self._add_gpu_workers(gpus)
        client = self._ready(gpu=False)
        return client, whole_device(client)

    def _add_gpu_workers(self, gpus: list[str]) -> None:
        client = self._ready(gpu=False)
        if not self._is_callers:
            add_gpu_workers(client, gpus)

    def _ready(self, gpu: bool) -> Client:
        client = self._clients.get(gpu)
        if client is None or client.status != "running":  # the scheduler may have restarted
            client = self._clients[gpu] = self._connect(gpu)
        if not self.settings.is_local:
            if not client.nthreads():
                self._wait_for_a_worker(client)
            if unknown := client.nthreads().keys() - self._checked:
                check_workers(client, unknown, self.cache)
                self._checked |= unknown
        return client

    def _connect(self, gpu: bool) -> Client:
        callers = current_client() if self.settings.is_local else None
        self._is_callers = callers is not None
        client = callers or self.enter_context(connect(self.settings, gpu=gpu))
        listen_on(client)
        # Secrets go only to workers that are this run's alone, and only under TLS.
        is_private = self.settings.cluster and client.security.require_encryption
        if self.settings.secrets and is_private:
            client.register_plugin(Environ({n: os.environ[n] for n in self.settings.secrets}))
        if link := dashboard_link(client):
            self.show_link("Dask dashboard of the GPU workers" if gpu else "Dask dashboard", link)
        return client

    def _wait_for_a_worker(self, client: Client) -> None:
        minutes = self.settings.wait_minutes
        self.note("Waiting for a worker.")
        try:
            # An adaptive cluster starts no worker until it has a task.
            client.submit(int, pure=False).result(timeout=60 * minutes)
        except TimeoutError:
            raise InputError(
                f"No worker joined the cluster in {minutes:g} minutes. Look at the queue and the"
                " workers' logs, or raise PFTOOLS_WAIT_MINUTES."
            ) from None
