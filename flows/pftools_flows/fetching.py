"""Download what a study needs. Each section that needs something has a method `fetch`."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel


def fetch_all(value: Any) -> Iterator[str]:
    """Yield the name of each download in a study, or in a part of one, once it is here."""
    if isinstance(value, BaseModel):
        if hasattr(value, "fetch"):
            yield from value.fetch()
        value = dict(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from fetch_all(part)
