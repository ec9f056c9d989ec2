"""Ending cleanly on a signal, and with the command that started this process."""

import functools
import os
import signal
import threading
from contextlib import suppress
from typing import Any

_SERVING_COMMAND = "PFTOOLS_SERVING_PID"


class Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does."""


def unwind_on_sigterm() -> None:
    def terminate(*_: Any) -> None:
        raise Terminated

    signal.signal(signal.SIGTERM, terminate)


def mark_as_serving_command() -> None:
    os.environ[_SERVING_COMMAND] = str(os.getpid())


def finish_despite_ctrl_c() -> None:
    """A served run that has ended takes a moment more to tell its server so."""
    if os.environ.get(_SERVING_COMMAND) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@functools.cache
def end_with_serving_command() -> None:
    """A run that `pftools serve` started must not go on if that command is killed."""
    if not (pid := os.environ.get(_SERVING_COMMAND)):
        return

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(int(pid)).wait()
        os.kill(os.getpid(), signal.SIGKILL)  # its server is gone too, so nothing can be recorded

    threading.Thread(target=watch, daemon=True).start()
