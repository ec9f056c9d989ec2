"""Start a private Prefect server that cannot outlive this process."""

import functools
import secrets
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pftools.errors import InputError
from pftools_flows.server.environment import LOOPBACK, server_environment

_PROGRAM = Path(__file__).with_name("process.py")


@contextmanager
def launched(
    home: Path, ui_port: int | None = None
) -> Iterator[tuple[str, str, Callable[[], None]]]:
    """Yield, at once, the server's URL, its password, and a call that waits until it answers."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        log = (home / "server.log").open("w")
    except OSError as error:
        raise InputError(
            f"Cannot write to {home}: {error.strerror}. Name another folder in PFTOOLS_HOME."
        ) from None
    password = f"pftools:{secrets.token_urlsafe(24)}"
    with log, _listen(ui_port or 0) as listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        mode = "run" if ui_port is None else "ui"
        process = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM, str(listener.fileno()), mode],
            env=server_environment(home, password),
            cwd=home,
            stdin=subprocess.PIPE,  # the server ends when this closes, as it does if we are killed
            stdout=subprocess.PIPE,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # it must survive Ctrl-C, to record the interruption
        )

    @functools.cache
    def wait() -> None:
        assert process.stdout is not None
        if b"ready\n" not in process.stdout:
            raise OSError(f"Prefect's server did not start. The cause is in {log.name}.")

    try:
        yield url, password, wait
    finally:
        process.communicate()  # closes its input, and waits for its end


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Give another --port.") from None
