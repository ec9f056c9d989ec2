"""The cache of stages: keyed by their inputs, checksummed, and readable only when whole."""

import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from pftools.compute.tasks import run_tasks
from pftools.errors import Damaged
from pftools.inputs.copies import copies_folder
from pftools.inputs.files import local_file, version_of
from pftools.inputs.locations import content_tag, details, identity, is_url
from pftools.progress import Progress
from pftools.store.building import SCRATCH, Builder, asked_on_the_way, build_on_disk, build_remotely
from pftools.store.manifests import read_manifest, verify
from pftools.store.recipes import Recipe, recipe_of
from pftools.store.stored import Stored, digest
from pftools_schema import FORMAT_VERSION
from pftools_schema.manifest import MANIFEST_NAME

__all__ = ["Builder", "Cache", "Job", "Jobs", "Stage", "Stored", "digest", "ensure_all"]


@dataclass(frozen=True)
class Stage:
    root: Path
    bulk: bool = False  # too large to read at every look-up; its chunks check themselves
    recipe: Recipe = field(default_factory=dict, compare=False, repr=False)

    @property
    def scratch(self) -> Path:
        """A local folder for unfinished work that survives a crash, such as checkpoints."""
        return local_home(self.root) / SCRATCH

    def find(self) -> Stored | None:
        """The finished stage, unless it is absent or damaged."""
        try:
            manifest = read_manifest(self.root / MANIFEST_NAME)
            verify(self.root, manifest, contents=not self.bulk)
        except Damaged:
            return None
        return Stored.of(self.root, manifest, self.bulk)

    def ensure(self, build: Builder) -> Stored:
        """Build the stage, unless another process has done so or is doing so."""
        if found := self.find():
            return found
        home = local_home(self.root)
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            if found := self.find():
                return found
            if is_url(self.root):
                manifest = build_remotely(self.root, self.scratch, build, not self.bulk)
            else:
                manifest = build_on_disk(self.root, build)
            shutil.rmtree(home if is_url(self.root) else self.scratch, ignore_errors=True)
        return Stored.of(self.root, manifest, self.bulk)


def local_home(folder: Path) -> Path:
    """The folder itself, or this machine's place for work towards a remote one."""
    return copies_folder() / "work" / digest(str(folder)) if is_url(folder) else folder


@dataclass(frozen=True)
class Cache:
    root: Path
    # What this process has asked for: stages as NAME/KEY, and users' files with their checksums.
    asked: set[str] = field(default_factory=set, compare=False, repr=False)
    checksums: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.root,)

    def stage(
        self, name: str, version: int, inputs: Any, *, bulk: bool = False, names: Sequence[str] = ()
    ) -> Stage:
        """`inputs` is all that the result depends on; raise `version` when the method changes.

        `names` words the items of a list of inputs, so that a run can say which has changed.
        """
        key = digest([FORMAT_VERSION, version, inputs])
        for asked in (self.asked, asked_on_the_way.get(self.asked)):
            asked.add(f"{name}/{key}")
        return Stage(self.root / name / key, bulk, recipe_of(version, inputs, names))

    def file_digest(self, path: Path) -> str:
        """Of a user's file, remembered for as long as its size and times stay the same.

        A remote store's own checksum is taken as it is, so that the file need not be read.
        """

        def read(_: Path) -> dict[str, str]:
            with local_file(path).open("rb") as file:
                return {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}

        if is_url(path) and (found := content_tag(details(path))):
            self.checksums[str(path)] = f"etag:{found}"
        else:
            memo = self.stage("digests", 1, [identity(path), *version_of(path)])
            found = memo.ensure(read).info["sha256"]
            self.checksums[str(path)] = f"sha256:{found}"
        return found


# A stage and what builds it. A long builder also takes a `progress` argument.
Job = tuple[Stage, Callable[..., dict[str, Any] | None]]
Jobs = Mapping[str, Job]


def ensure_all(jobs: Jobs, progress: Progress, **placement: Any) -> dict[str, Stored]:
    """Build independent stages on the workers."""
    finished = {}
    for (name, _), stored in run_tasks(_ensure, list(jobs.items()), **placement):
        finished[name] = stored
        progress(len(finished), len(jobs))
    return {name: finished[name] for name in jobs}


def _ensure(job: tuple[str, Job]) -> Stored:
    _, (stage, build) = job
    return stage.ensure(build)
