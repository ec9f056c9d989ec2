"""A Prefect server of our own for local runs: silent, private, and closed to web pages.

By default any web page can drive Prefect's temporary server, and a run goes to whichever server
or Cloud account the user's profile names.
"""

import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

_LOOPBACK = "127.0.0.1"


@contextmanager
def private_server(home: Path) -> Iterator[str]:
    """Yield the API's URL. Enter before Prefect's first import, when it reads its settings."""
    prefect_home = home / "prefect"
    prefect_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    _configure(prefect_home, f"http://{_LOOPBACK}:{port}/api")

    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import SubprocessASGIServer

    server = SubprocessASGIServer(port)
    try:
        # Without the lock, two first runs would both create the database.
        with FileLock(prefect_home / "lock"), _deaf_to_ctrl_c():
            server.start(timeout=300)
        yield server.api_url
    finally:
        # What is still queued would be lost, and retried at exit, once the server is gone.
        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)
        server.stop()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """For processes started in the block: the server must live to record the interruption."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _configure(prefect_home: Path, api_url: str) -> None:
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    credentials = f"pftools:{secrets.token_urlsafe(24)}"
    direct = ",".join(filter(None, [os.getenv("no_proxy") or os.getenv("NO_PROXY"), _LOOPBACK]))
    # The environment outranks a prefect.toml or .env in the working folder.
    os.environ.update(
        no_proxy=direct,
        NO_PROXY=direct,
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_HOME=str(prefect_home),
        PREFECT_PROFILES_PATH=str(prefect_home / "profiles.toml"),
        PREFECT_API_URL=api_url,
        PREFECT_API_KEY="",
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{prefect_home / 'prefect.db'}",
        PREFECT_API_AUTH_STRING=credentials,
        PREFECT_SERVER_API_AUTH_STRING=credentials,
        PREFECT_SERVER_CSRF_PROTECTION_ENABLED="true",
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS="http://pftools.invalid",
        # The log still goes to the server, for the UI; the terminal has its own display.
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        PREFECT_SERVER_LOGGING_LEVEL="CRITICAL",
    )
