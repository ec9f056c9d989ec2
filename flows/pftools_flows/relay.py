"""Messages from a builder to the run that started it, from this process or from a Dask worker."""

import sys
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

TOPIC = f"pftools-{uuid.uuid4().hex}"  # of Dask's events; a scheduler may serve several runs
_PROGRESS_INTERVAL = 1.0  # seconds

_listeners: dict[str, Callable[[Any], None]] = {}


class AbandonedError(Exception):
    """Nobody waits for this task any more. Dask itself cannot stop one that has begun."""


@dataclass(frozen=True)
class Relay:
    """A picklable stand-in for a listener in the run's process."""

    channel: str
    topic: str = field(default_factory=lambda: TOPIC)

    def __call__(self, message: Any) -> None:
        try:
            worker = sys.modules["distributed"].get_worker()
            task = worker.state.tasks.get(worker.get_current_task())
        except KeyError, ValueError:
            deliver(self.channel, message)
            return
        if task is None or task.state == "cancelled":
            raise AbandonedError
        worker.log_event(self.topic, [self.channel, message])


@dataclass
class RelayedProgress:
    """Sends the share that is done, now and then."""

    relay: Relay
    sent: float = float("-inf")

    def __call__(self, done: float, total: float) -> None:
        if done >= total or time.monotonic() - self.sent > _PROGRESS_INTERVAL:
            self.sent = time.monotonic()
            self.relay(float(done / total) if total else 1.0)


def relay_to(listener: Callable[[Any], None]) -> Relay:
    channel = uuid.uuid4().hex
    _listeners[channel] = listener
    return Relay(channel)


def deliver(channel: str, message: Any) -> None:
    if listener := _listeners.get(channel):
        listener(message)


def listen_on(client: Any) -> None:
    client.subscribe_topic(TOPIC, lambda event: deliver(*event[1]))
