"""The Prefect server that a command talks to: the operator's, that of `pftools ui`, or its own.

Prefect reads its settings when it is first imported, so enter these blocks before that.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from pftools.errors import InputError
from pftools_flows.server import sharing
from pftools_flows.server.environment import use_private_server
from pftools_flows.server.launch import launched
from pftools_flows.settings import Settings


@dataclass(frozen=True)
class Server:
    url: str
    wait: Callable[[], None] = lambda: None  # until it answers; it starts in the background
    is_ours: bool = False


@contextmanager
def server_for_run(settings: Settings) -> Iterator[Server]:
    with ExitStack() as stack:
        server = _running(settings, stack)
        if server is None:
            url, password, wait = stack.enter_context(launched(settings.prefect_home))
            use_private_server(settings.prefect_home, url, password)
            server = Server(url, wait, is_ours=True)
        # The log still goes to the server, for the UI; the terminal has its own display.
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
        stack.callback(_send_what_is_queued)
        yield server


@contextmanager
def server_with_ui(settings: Settings, port: int, say: Callable[[str], None]) -> Iterator[Server]:
    """A server that schedules, shows the UI, and takes this user's runs on this machine."""
    home = settings.prefect_home
    with ExitStack() as stack:
        if server := _running(settings, stack):
            yield server
            return
        url, password, wait = stack.enter_context(launched(home, ui_port=port))
        use_private_server(home, url, password)
        wait()
        stack.enter_context(sharing.offered(home, url, password, say))
        yield Server(url, is_ours=True)


def _running(settings: Settings, stack: ExitStack) -> Server | None:
    if settings.server:
        os.environ["PREFECT_API_URL"] = settings.server
        return Server(settings.server.removesuffix("/api"), _require_answer)
    if found := stack.enter_context(sharing.borrowed(settings.prefect_home)):
        use_private_server(settings.prefect_home, *found)
        return Server(found[0])
    return None


def _require_answer() -> None:
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception as error:  # Prefect lets its HTTP library's own errors through
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"PFTOOLS_SERVER: {os.environ['PREFECT_API_URL']} does not accept runs ({reason})."
            " Check the address, and PREFECT_API_AUTH_STRING or PREFECT_API_KEY."
        ) from None


def _send_what_is_queued() -> None:
    """Logs and events would be lost, and retried at exit, once the server is gone."""
    if "prefect.flow_engine" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)
