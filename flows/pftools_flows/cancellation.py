"""Prefect's workers stop the runs that they started. A run from a command must watch for itself."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from prefect.context import FlowRunContext
from prefect.exceptions import CancelledRun, TerminationSignal

_INTERVAL = 3.0  # seconds


@contextmanager
def stopping_when_cancelled() -> Iterator[None]:
    """Raise `CancelledRun` if somebody cancels this flow run during the block."""
    context = FlowRunContext.get()
    assert context is not None
    client: Any = context.client  # the synchronous one, as the flow is
    run, ended, cancelled = context.flow_run, threading.Event(), threading.Event()

    def watch() -> None:
        while run and not ended.wait(_INTERVAL):
            with suppress(Exception):  # the server may be away for a while
                state = client.read_flow_run(run.id).state
                if state and (state.is_cancelling() or state.is_cancelled()) and not ended.is_set():
                    cancelled.set()
                    return os.kill(os.getpid(), signal.SIGTERM)

    # Prefect turns the signal into an exception, but only on the main thread.
    if run and not run.deployment_id and threading.current_thread() is threading.main_thread():
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except TerminationSignal:
        if cancelled.is_set():
            raise CancelledRun("The run was cancelled. Finished stages are kept.") from None
        raise
    finally:
        ended.set()
