"""The finished blocks of permutation tests, which outlive a crash and a change of their number."""

import dataclasses
import functools
import hashlib
import inspect
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from pftools.compute.blocks import Area, Tally
from pftools.compute.statistic import Statistic
from pftools.inputs.locations import matching
from pftools.store.stages import Cache, Stage, Stored

_LIBRARY = Path(__file__).parents[1]
_SHARED_CODE = ("compute/arrays.py", "compute/kernel.py", "inference/surrogates.py")
_ARRAYS = ("observed", "exceedances", "null_sum", "null_max")


@dataclasses.dataclass(frozen=True)
class TallyShelf:
    """Those of one statistic on one set of series. Each batch of blocks is a small stage."""

    folder: Path

    @classmethod
    def of(cls, cache: Cache, statistic: Statistic, series: Sequence[Any]) -> TallyShelf:
        inputs = [_code_digest(type(statistic)), _plain(statistic), _plain(series)]
        return cls(cache.stage("tallies", 1, inputs, names=("code", "test", "series")).root)

    def take(self) -> Iterator[tuple[Area, Tally]]:
        for stored in filter(None, (Stage(batch).find() for batch in matching(self.folder))):
            with np.load(stored.folder / "tallies.npz") as arrays:
                for at, (voxels, drawn) in enumerate(arrays["areas"].tolist()):
                    extras = {name: arrays[f"{at}/{name}"] for name in stored.info["extras"]}
                    tally = Tally(
                        **{name: arrays[f"{at}.{name}"] for name in _ARRAYS}, extras=extras
                    )
                    yield Area(range(*voxels), range(*drawn)), tally

    def put(self, finished: Sequence[tuple[Area, Tally]]) -> None:
        def write(folder: Path) -> dict[str, Any]:
            areas = [[(side.start, side.stop) for side in area] for area, _ in finished]
            arrays: dict[str, Any] = {"areas": areas}
            for at, (_, tally) in enumerate(finished):
                arrays |= {f"{at}.{name}": getattr(tally, name) for name in _ARRAYS}
                arrays |= {f"{at}/{name}": values for name, values in tally.extras.items()}
            np.savez(folder / "tallies.npz", **arrays)
            return {"extras": list(finished[0][1].extras)}

        Stage(self.folder / uuid.uuid4().hex).ensure(write)


@functools.cache
def _code_digest(kind: type) -> str:
    """Nobody need remember a version: a change to any kernel beside this one starts afresh."""
    files = sorted(Path(inspect.getfile(kind)).parent.glob("*.py"))
    sources = [file.read_bytes() for file in (*files, *(_LIBRARY / f for f in _SHARED_CODE))]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _plain(value: Any) -> Any:
    """All that an object holds, as data for `digest`."""
    if isinstance(value, Stored | str | int | float | None):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, range | slice):
        return repr(value)
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    if isinstance(value, Sequence | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, Statistic) or type(value).__module__.startswith("pftools."):
        return [type(value).__name__, _plain(vars(value))]
    # Equal objects may pickle differently, which at worst repeats some work.
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
