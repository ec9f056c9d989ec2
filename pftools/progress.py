"""How long-running work reports on itself, without knowing who is watching."""

from collections.abc import Callable

# Called with the work done so far and the total, in any one unit.
Progress = Callable[[float, float], None]


def silent(done: float, total: float) -> None:
    """The progress callback of work that nobody watches."""
