"""Writing and checking manifests."""

import contextlib
import functools
import re
import time
from collections.abc import Iterable
from pathlib import Path

import google_crc32c
from pydantic import ValidationError

from pftools.errors import Damaged
from pftools.inputs.copies import download, draft_folder
from pftools.inputs.locations import content_tag, files_under, is_url
from pftools.store import objects
from pftools_schema import FORMAT_VERSION
from pftools_schema.manifest import MANIFEST_NAME, FileRecord, Manifest

_SETTLED_SECONDS = 2  # a file's times are too coarse to show a change sooner after the last


def inventory(folder: Path) -> dict[str, FileRecord]:
    files = sorted(folder / name for name in files_under(folder, strict=True))
    return {path.relative_to(folder).as_posix(): _record(path) for path in files}


def store_tags(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """A remote store's own checksums, which later show a change without a download."""
    listed = _listing(folder, names := list(names))
    return {name: tag for name in names if (tag := content_tag(listed.get(name, {})))}


def write_manifest(path: Path, manifest: Manifest, *, only_if_absent: bool = False) -> None:
    """It holds results too, so its first entry is a checksum of the rest of its text."""
    rest = manifest.model_dump_json().encode().removeprefix(b"{")
    content = b'{"crc32c":%d,%b' % (google_crc32c.value(rest), rest)
    objects.write(path, content, only_if_absent=only_if_absent)


def read_manifest(path: Path) -> Manifest:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, ValidationError):
        manifest = Manifest.model_validate_json(content := objects.read(path))
        sealed = re.match(rb'{"crc32c":(\d+),', content)
        is_sound = not sealed or int(sealed[1]) == google_crc32c.value(content[sealed.end() :])
        if is_sound or manifest.format_version > FORMAT_VERSION:  # which its reader refuses
            return manifest
    raise Damaged(f"{path} is missing or damaged.")


def manifest_or_empty(folder: Path) -> Manifest:
    try:
        return read_manifest(folder / MANIFEST_NAME)
    except Damaged:
        return Manifest(key="", files={})


def only(manifest: Manifest, names: Iterable[str]) -> Manifest:
    return manifest.model_copy(update={"files": {name: manifest.files[name] for name in names}})


def verify(folder: Path, manifest: Manifest, *, contents: bool = True) -> None:
    """Refuse a folder with a missing or altered file; zarr reads a missing chunk as zeros.

    Remote files are judged by their sizes and the store's checksums; `fetch` checks ours.
    """
    if is_url(folder):
        return _verify_remote(folder, manifest)
    for name, expected in manifest.files.items():
        path = folder / manifest.part / name
        try:
            if path.stat().st_size != expected.size or (contents and _record(path) != expected):
                raise Damaged(f"{path} is damaged: it does not match its checksum.")
        except FileNotFoundError, NotADirectoryError:
            raise Damaged(f"{path} is missing.") from None


def fetch(folder: Path, manifest: Manifest, copy: Path) -> None:
    """Download what the manifest lists straight into `copy`, and check it."""
    source = _part_of(folder, manifest)
    try:
        download(source, manifest.files, copy)
    except FileNotFoundError as error:
        raise Damaged(f"{source} lacks a file ({error}).") from None
    for name, expected in manifest.files.items():
        if _record(copy / name) != expected:
            raise Damaged(f"{source / name} is damaged: it does not match its checksum.")


def read_through(folder: Path, manifest: Manifest) -> None:
    """Check every byte, wherever it lies."""
    if not is_url(folder):
        return verify(folder, manifest)
    with draft_folder() as copy:
        fetch(folder, manifest, copy)


def _verify_remote(folder: Path, manifest: Manifest) -> None:
    part = _part_of(folder, manifest)
    listed = _listing(part, manifest.files)
    for name, expected in manifest.files.items():
        if listed.get(name, {}).get("size") != expected.size:
            raise Damaged(f"{part / name} is missing or damaged.")
    # A copy to another bucket can change a tag and nothing else.
    tags = manifest.tags.items()
    if doubtful := [n for n, tag in tags if n in manifest.files and content_tag(listed[n]) != tag]:
        read_through(folder, only(manifest, doubtful))


def _listing(folder: Path, names: Iterable[str]) -> dict[str, dict]:
    """An output folder may hold a large cache, which is left unlisted."""
    if folder.name.startswith("part-"):
        return files_under(folder)
    tops = {name.partition("/")[0] for name in names if "/" in name}
    inner = {f"{t}/{n}": each for t in tops for n, each in files_under(folder / t).items()}
    return inner | files_under(folder, deep=False)


def _part_of(folder: Path, manifest: Manifest) -> Path:
    return folder if manifest.part == "." else folder / manifest.part


def _record(path: Path) -> FileRecord:
    status = path.stat()
    if time.time() - status.st_ctime < _SETTLED_SECONDS:
        return _checksum(path)
    return _remembered(path, status.st_ino, status.st_size, status.st_ctime_ns)


@functools.lru_cache(2**15)
def _remembered(path: Path, *unchanged: int) -> FileRecord:
    return _checksum(path)


def _checksum(path: Path) -> FileRecord:
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(2**20):
            checksum = google_crc32c.extend(checksum, piece)
        return FileRecord(size=file.tell(), crc32c=checksum)
