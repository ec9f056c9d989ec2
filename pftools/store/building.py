"""How a stage comes to be whole: behind a lock on a disk, and by a race in a remote store."""

import contextlib
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pftools.errors import Damaged
from pftools.inputs.copies import download, draft_folder, keep
from pftools.inputs.locations import files_under, is_there
from pftools.store import objects
from pftools.store.manifests import inventory, read_manifest, store_tags, verify, write_manifest
from pftools.store.stored import content_digest
from pftools.store.turns import beating
from pftools_schema.manifest import MANIFEST_NAME, Manifest

# Fills an empty folder, and may return facts to keep in the manifest.
Builder = Callable[[Path], dict[str, Any] | None]

SCRATCH = "scratch"
MIRROR_SECONDS = 20.0

# The stages that the builder now running has asked for, such as a fan-out's finished blocks.
asked_on_the_way: ContextVar[set[str]] = ContextVar("asked_on_the_way")


def build_on_disk(root: Path, build: Builder) -> Manifest:
    """The caller holds the stage's lock, so every other part is abandoned."""
    for abandoned in root.glob("part-*"):
        shutil.rmtree(abandoned)
    part = root / _part_name()
    part.mkdir()
    try:
        manifest = _filled(root, part.name, part, build)
    except BaseException:
        shutil.rmtree(part, ignore_errors=True)  # the disk may be full
        raise
    write_manifest(root / MANIFEST_NAME, manifest)
    return manifest


def build_remotely(root: Path, scratch: Path, build: Builder, keep_copy: bool) -> Manifest:
    """Two runs may both build it. The first manifest stands, and both go on with that."""
    with draft_folder() as draft:
        with _mirrored(scratch, root / SCRATCH):
            own = _filled(root, _part_name(), draft, build)
        manifest = objects.patiently(lambda: _commit(root, draft, own))
        if manifest.part != own.part:
            objects.remove_folder(root / own.part)
        elif keep_copy and own.files:
            keep(draft, content_digest(own))
    if scratch.exists():
        objects.remove_folder(root / SCRATCH)
    return manifest


def _part_name() -> str:
    return f"part-{uuid.uuid4().hex[:12]}"


def _filled(root: Path, part: str, folder: Path, build: Builder) -> Manifest:
    token = asked_on_the_way.set(keeps := set[str]())
    try:
        info = build(folder) or {}
    finally:
        asked_on_the_way.reset(token)
    files = inventory(folder)
    return Manifest(key=root.name, part=part, files=files, keeps=sorted(keeps), info=info)


def _commit(root: Path, draft: Path, own: Manifest) -> Manifest:
    objects.upload(draft, own.files, root / own.part)
    own.tags = store_tags(root / own.part, own.files)
    path = root / MANIFEST_NAME
    with contextlib.suppress(FileExistsError):
        write_manifest(path, own, only_if_absent=True)
        return own
    try:
        verify(root, first := read_manifest(path))
    except Damaged:
        # Whichever of two repairs lands last, the manifest lists a whole part.
        write_manifest(path, own)
        return own
    return first


@contextlib.contextmanager
def _mirrored(scratch: Path, remote: Path) -> Iterator[None]:
    """Keep unfinished work in the store too, because the next attempt may run elsewhere."""
    if not scratch.exists() and is_there(remote):
        with draft_folder() as draft, contextlib.suppress(FileNotFoundError):
            download(remote, files_under(remote), draft)
            draft.rename(scratch)
    sent: dict[str, int] = {}

    def send() -> None:
        found = {name: (scratch / name).stat().st_mtime_ns for name in files_under(scratch)}
        objects.upload(scratch, [name for name in found if found[name] != sent.get(name)], remote)
        objects.remove(*(remote / name for name in sent.keys() - found.keys()))
        sent.clear()
        sent.update(found)

    try:
        with beating(send, MIRROR_SECONDS):
            yield
    except BaseException:
        with contextlib.suppress(OSError):
            send()
        raise
