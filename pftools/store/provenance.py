"""The checksums of the users' files that a run has read."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from pftools.inputs.files import local_folder
from pftools.inputs.locations import files_under, is_folder
from pftools.store.stages import Cache


def input_checksums(cache: Cache, read: Iterable[Path] = ()) -> dict[str, str]:
    """Of the files that were `read` and those in the stages' keys, by location.

    Each is `sha256:…`, or `etag:…` where a remote store keeps a checksum of its own.
    """
    folders = {}
    for path in list(read):
        if str(path) in cache.checksums:
            continue
        if is_folder(path):
            folders[str(path)] = f"sha256:{_folder_digest(local_folder(path))}"
        else:
            cache.file_digest(path)
    return dict(sorted((cache.checksums | folders).items()))


def _folder_digest(folder: Path) -> str:
    """Of a line for each file, in order of name, as `sha256sum` prints it."""
    lines = (
        f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n"
        for name in sorted(files_under(folder))
    )
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
