"""Writing and checking manifests."""

import os
from pathlib import Path

import google_crc32c
from pydantic import ValidationError

from pftools.errors import StoreError
from pftools_schema.manifest import FileRecord, Manifest


def inventory(folder: Path) -> dict[str, FileRecord]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): _record(path) for path in files}


def write_manifest(path: Path, manifest: Manifest) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(manifest.model_dump_json(), encoding="utf-8")
    os.replace(draft, path)


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise StoreError(f"{path} is missing or damaged.") from error


def verify(folder: Path, manifest: Manifest, *, contents: bool = True) -> None:
    """Refuse a folder with a missing or altered file; zarr reads a missing chunk as zeros."""
    for name, expected in manifest.files.items():
        path = folder / manifest.part / name
        if not path.is_file():
            raise StoreError(f"{path} is missing.")
        if path.stat().st_size != expected.size or (contents and _record(path) != expected):
            raise StoreError(f"{path} is damaged: it does not match its checksum.")


def _record(path: Path) -> FileRecord:
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(2**20):
            checksum = google_crc32c.extend(checksum, piece)
        return FileRecord(size=file.tell(), crc32c=checksum)
