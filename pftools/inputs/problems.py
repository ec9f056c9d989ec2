"""Wording and collecting what is wrong with an input, so that one run reports all of it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pftools.errors import InputError

MAX_LISTED_PROBLEMS = 40


def listing(items: Iterable[object], limit: int = 12) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def suggest(written: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """A sentence with the nearest known name, or else with all of them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(written.casefold(), by_folded, n=1, cutoff=0.7):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {listing(by_folded.values(), 30)}." if otherwise is None else otherwise


class ProblemList(InputError):
    """Several faults at once."""

    def __init__(self, messages: list[str], heading: str = "") -> None:
        super().__init__(messages, heading)
        self.messages, self.heading = messages, heading

    def __str__(self) -> str:
        shown = self.messages[:MAX_LISTED_PROBLEMS]
        if hidden := len(self.messages) - len(shown):
            shown.append(f"and {hidden} more.")
        if not self.heading:
            return "\n".join(shown)
        count = "1 problem" if len(self.messages) == 1 else f"{len(self.messages)} problems"
        return "\n  - ".join([f"{self.heading} has {count}:", *shown])


class Problems:
    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str, field: str = "") -> None:
        message = f"{field}: {message}" if field else message
        if message not in self.messages:
            self.messages.append(message)

    @contextmanager
    def catching(self, field: str = "") -> Iterator[None]:
        """Record an `InputError` of the block, and carry on after it."""
        try:
            yield
        except InputError as error:
            for message in error.messages if isinstance(error, ProblemList) else [str(error)]:
                self.add(message, field)

    def raise_any(self, heading: str = "") -> None:
        if self.messages:
            raise ProblemList(self.messages, heading)
