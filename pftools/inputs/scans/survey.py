"""What a look at a study's scan files reveals, in any format."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.problems import Problems
from pftools.spaces import Space, VolumeSpace

MAX_VOXELS = 512**3
MAX_VOLUMES = 100_000
MAX_COLUMNS = 5_000_000
VOLUMES_PER_BLOCK = 32
_BLOCK_VALUES = 2**22


@dataclass(frozen=True)
class SpaceOptions:
    mask: Path | None = None
    regions: Sequence[str] | None = None
    mesh: Path | None = None
    grey_matter: bool = False
    earlier: VolumeSpace | None = None  # whose voxels a scan on its grid takes, short of a mask

    def allow(self, scans: str, *names: str) -> None:
        """Refuse the options that mean nothing for this kind of scan."""
        problems = Problems()
        for name in (option.name for option in fields(self)):
            if getattr(self, name) and name not in (*names, "earlier"):
                problems.add(f"the scans are {scans}, which take no `{name}`. Remove it.")
        problems.raise_any()


@dataclass(frozen=True)
class Survey:
    space: Space
    volumes: list[int]  # per file
    header_trs: list[float | None]  # per file, in seconds, plausible or not
    notes: list[str]
    is_bare: bool = False  # a matrix that does not say which of its axes is time


def open_all[T](paths: Sequence[Path], open_one: Callable[[Path], T]) -> list[T]:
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


def check_size(path: Path, columns: int, volumes: int) -> None:
    """Of a time × column matrix, before any of it is read."""
    if not (0 < columns <= MAX_COLUMNS and 0 < volumes <= MAX_VOLUMES):
        raise InputError(
            f"{path} claims {volumes:,} volumes of {columns:,} values; the limits are "
            f"{MAX_VOLUMES:,} and {MAX_COLUMNS:,}. Check that it is a time × voxel series."
        )


def in_blocks(wanted: range, at_least: int = 1, voxels: int = 1) -> Iterator[slice]:
    step = max(min(VOLUMES_PER_BLOCK, _BLOCK_VALUES // voxels), at_least)
    for first in range(wanted.start, wanted.stop, step):
        yield slice(first, min(first + step, wanted.stop))
