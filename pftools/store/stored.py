"""A finished stage: a location to pass around, whose files are checked when they are wanted."""

import contextlib
import hashlib
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self

from pftools.errors import Damaged, DamagedStage
from pftools.inputs.copies import discard, local_copy
from pftools.inputs.locations import is_url
from pftools.store import objects
from pftools.store.manifests import fetch, only, read_manifest, verify
from pftools_schema.manifest import MANIFEST_NAME, Manifest


def digest(value: Any) -> str:
    """Of JSON data, in which an earlier stage or an array may stand as well."""

    def plain(item: Any) -> Any:
        return item.digest if isinstance(item, Stored) else item.tolist()

    return hashlib.sha256(json.dumps(value, default=plain).encode()).hexdigest()[:32]


def content_digest(manifest: Manifest) -> str:
    return digest(manifest.model_dump(include={"key", "files"}))


@dataclass(frozen=True)
class Stored:
    root: Path  # of the stage; it may be a URL
    part: str
    digest: str  # of its inputs and its content
    info: dict[str, Any]
    bulk: bool = False

    @classmethod
    def of(cls, root: Path, manifest: Manifest, bulk: bool = False) -> Self:
        return cls(root, manifest.part, content_digest(manifest), manifest.info, bulk)

    @property
    def name(self) -> str:
        return self.root.parent.name

    @property
    def files(self) -> list[str]:
        return list(self._manifest().files)

    @property
    def folder(self) -> Path:
        """Its files on this machine."""
        return self._checked(self._manifest(), self.digest)

    @property
    def location(self) -> Path:
        """Where any machine finds its files."""
        return self.root / self.part if is_url(self.root) else self.folder

    def file(self, name: str) -> Path:
        """One of its files on this machine, without fetching the others."""
        return self._checked(only(self._manifest(), [name]), f"{self.digest} {name}") / name

    def condemn(self, fault: object) -> NoReturn:
        """Have the next run rebuild it, unless another has done so meanwhile."""
        with contextlib.suppress(Damaged):
            if read_manifest(self.root / MANIFEST_NAME).part == self.part:
                objects.write(self.root / MANIFEST_NAME, b"damaged")
        raise DamagedStage(
            f"The stage {self.root} is damaged ({fault}). Run again, and it will be rebuilt."
        )

    def _manifest(self) -> Manifest:
        try:
            manifest = read_manifest(self.root / MANIFEST_NAME)
        except Damaged as fault:
            self.condemn(fault)
        if content_digest(manifest) != self.digest:
            self.condemn("it has changed since this run found it")
        return manifest

    def _checked(self, manifest: Manifest, version: str) -> Path:
        try:
            if is_url(self.root):
                return self._copy(manifest, version)
            verify(self.root, manifest, contents=not self.bulk)
        except Damaged as fault:
            self.condemn(fault)
        return self.root / manifest.part

    def _copy(self, manifest: Manifest, version: str) -> Path:
        fill = partial(fetch, self.root, manifest)
        copy = local_copy(version, fill)
        try:
            verify(copy, manifest.model_copy(update={"part": "."}))
        except Damaged:
            discard(copy)
            return local_copy(version, fill)
        return copy
