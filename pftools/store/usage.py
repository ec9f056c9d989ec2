"""Which stages each output was made from, and which runs are under way."""

import contextlib
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pftools.errors import Damaged
from pftools.inputs.locations import matching
from pftools.store import objects
from pftools.store.stages import Cache, digest
from pftools.store.turns import beating, taking_turns

BOOKS = ".books"  # no stage has such a name
_AROUND = ".."  # the output that holds the cache, wherever the two are moved
BEAT_SECONDS = 20.0
SILENT_SECONDS = 300.0  # after which a run is taken for dead, with room for clocks that differ


class Use(BaseModel):
    output: str
    stages: list[str]
    state: Literal["running", "finished", "failed"]
    updated: float

    @property
    def is_live(self) -> bool:
        return self.state == "running" and time.time() - self.updated < SILENT_SECONDS


@contextlib.contextmanager
def using_cache(root: Path, output: Path) -> Iterator[Cache]:
    """A run's cache. Pruning keeps what the run asks for, until a later one on `output` ends."""
    named = _AROUND if root.parent == output else str(output)
    cache, owner = Cache(root), digest(named)
    own = root / BOOKS / "runs" / f"{owner}-{uuid.uuid4().hex[:12]}.json"

    def record(state: Literal["running", "finished", "failed"] = "running") -> None:
        stages = sorted(cache.asked.copy())
        use = Use(output=named, stages=stages, state=state, updated=time.time())
        objects.write(own, use.model_dump_json().encode())

    with taking_turns(root / BOOKS):  # pruning holds this throughout
        record()
    try:
        with beating(record, BEAT_SECONDS):
            yield cache
    except BaseException:
        with contextlib.suppress(OSError):
            record("failed")
        raise
    record("finished")
    for path in matching(own.parent, f"{owner}-*.json"):
        if path != own and not _is_live(path):
            objects.remove(path)


def read_uses(root: Path) -> dict[Path, Use]:
    uses = {}
    for path in matching(root / BOOKS / "runs", "*.json", strict=True):
        with contextlib.suppress(FileNotFoundError):
            uses[path] = use = _read(path)
            use.output = str(root.parent) if use.output == _AROUND else use.output
    return uses


def _read(path: Path) -> Use:
    try:
        return Use.model_validate_json(objects.read(path))
    except ValidationError:
        raise Damaged(f"{path} is damaged. Run its study again, or delete it.") from None


def _is_live(path: Path) -> bool:
    with contextlib.suppress(Damaged, FileNotFoundError):
        return _read(path).is_live
    return False
