"""What a look at a study's scan files reveals, in any format."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pftools.inputs.problems import Problems
from pftools.spaces import Space

T = TypeVar("T")


@dataclass(frozen=True)
class SpaceOptions:
    mask: Path | None = None
    regions: Sequence[str] | None = None


@dataclass(frozen=True)
class Survey:
    space: Space
    volumes: list[int]  # per file
    header_trs: list[float | None]  # per file, in seconds, plausible or not
    notes: list[str]


def open_all(paths: Sequence[Path], open_one: Callable[[Path], T]) -> list[T]:
    """Open every file before complaining about any."""
    problems, opened = Problems(), []
    for path in paths:
        with problems.catching():
            opened.append(open_one(path))
    problems.raise_any()
    return opened


def typical(traits: Sequence[Hashable]) -> int:
    """The first position of the commonest trait, so that messages blame the odd files."""
    return traits.index(Counter(traits).most_common(1)[0][0])
