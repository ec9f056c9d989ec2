"""The cache of stages: keyed by their inputs, checksummed, and readable only when whole."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from pftools.compute.tasks import run_tasks
from pftools.errors import StoreError
from pftools.progress import Progress
from pftools.store.manifests import inventory, read_manifest, verify, write_manifest
from pftools_schema import FORMAT_VERSION
from pftools_schema.manifest import MANIFEST_NAME, Manifest

# Fills an empty folder, and may return facts to keep in the manifest.
Builder = Callable[[Path], dict[str, Any] | None]


@dataclass(frozen=True)
class Stored:
    """A finished stage."""

    folder: Path
    digest: str  # of its inputs and its content
    info: dict[str, Any]

    @property
    def manifest_path(self) -> Path:
        return self.folder.parent / MANIFEST_NAME


def digest(value: Any) -> str:
    """Of JSON data, in which an earlier stage or an array may stand as well."""

    def plain(item: Any) -> Any:
        return item.digest if isinstance(item, Stored) else item.tolist()

    return hashlib.sha256(json.dumps(value, default=plain).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Stage:
    root: Path
    bulk: bool = False  # too large to read at every look-up; its chunks check themselves

    @property
    def scratch(self) -> Path:
        """Unfinished work that survives a crash, such as training's checkpoints."""
        return self.root / "scratch"

    def find(self) -> Stored | None:
        """The finished stage, unless it is absent or damaged."""
        try:
            manifest = read_manifest(self.root / MANIFEST_NAME)
            verify(self.root, manifest, contents=not self.bulk)
        except StoreError:
            return None
        return self._stored(manifest)

    def ensure(self, build: Builder) -> Stored:
        """Build the stage, unless another process has done so or is doing so."""
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / "lock"):
            if found := self.find():
                return found
            for abandoned in self.root.glob("part-*"):
                shutil.rmtree(abandoned)
            part = self.root / f"part-{uuid.uuid4().hex[:12]}"
            part.mkdir()
            info = build(part) or {}
            manifest = Manifest(
                key=self.root.name, part=part.name, files=inventory(part), info=info
            )
            write_manifest(self.root / MANIFEST_NAME, manifest)
            shutil.rmtree(self.scratch, ignore_errors=True)
        return self._stored(manifest)

    def _stored(self, manifest: Manifest) -> Stored:
        content = digest(manifest.model_dump(include={"key", "files"}))
        return Stored(self.root / manifest.part, content, manifest.info)


@dataclass(frozen=True)
class Cache:
    root: Path

    def stage(self, name: str, version: int, inputs: Any, *, bulk: bool = False) -> Stage:
        """`inputs` is all that the result depends on; raise `version` when the method changes."""
        return Stage(self.root / name / digest([FORMAT_VERSION, version, inputs]), bulk)

    def file_digest(self, path: Path) -> str:
        """Of a user's file, remembered for as long as its size and times stay the same."""
        status = path.stat()
        seen = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]

        def read(_: Path) -> dict[str, str]:
            with path.open("rb") as file:
                return {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}

        return str(self.stage("digests", 1, seen).ensure(read).info["sha256"])


# A stage and what builds it. A long builder also takes a `progress` argument.
Job = tuple[Stage, Callable[..., dict[str, Any] | None]]
Jobs = Mapping[str, Job]


def ensure_all(jobs: Jobs, progress: Progress, **placement: Any) -> dict[str, Stored]:
    """Build independent stages on the workers."""
    finished = {}
    for (name, _), stored in run_tasks(_ensure, list(jobs.items()), **placement):
        finished[name] = stored
        progress(len(finished), len(jobs))
    return finished


def _ensure(job: tuple[str, Job]) -> Stored:
    _, (stage, build) = job
    return stage.ensure(build)
