"""The output folder: replaced only where pftools wrote, and only once the new files are whole."""

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from pftools.errors import InputError, StoreError
from pftools.store.manifests import inventory, read_manifest, verify, write_manifest
from pftools_schema.manifest import MANIFEST_NAME, Manifest

RESULTS_NAME = "results.zarr"
_PUBLISHED = (RESULTS_NAME, "models", "maps", "tables", "report.html")
_BOOKKEEPING = ".pftools"


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(existing) or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{existing} is not a folder that you may write to. Name one.")


def check_output(output: Path) -> None:
    """Refuse a folder that cannot be written, or in which a run could overwrite a user's files."""
    check_writable(output)
    taken = [name for name in _PUBLISHED if (output / name).exists()]
    marks = (_BOOKKEEPING, f"{RESULTS_NAME}/{MANIFEST_NAME}")
    if taken and not any((output / mark).exists() for mark in marks):
        raise InputError(
            f"{output} already holds {', '.join(taken)}, which pftools did not write and"
            " could overwrite. Name another folder."
        )


def is_published(output: Path, key: str) -> bool:
    try:
        manifest = read_manifest(output / _BOOKKEEPING / MANIFEST_NAME)
        if manifest.key == key:
            verify(output, manifest)
    except StoreError:
        return False
    return manifest.key == key


def publish(output: Path, write: Callable[[Path], None], key: str | None = None) -> None:
    """Have `write` fill a staging folder, then move its files into `output`.

    With a `key` they are a whole new result, and what is left of the last one is removed.
    Without, they refresh part of it.
    """
    check_output(output)
    books = output / _BOOKKEEPING
    books.mkdir(parents=True, exist_ok=True)
    with FileLock(books / "lock"):
        staging = books / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        write(staging)
        files = inventory(staging)
        try:
            before = read_manifest(books / MANIFEST_NAME)
        except StoreError:
            before = Manifest(key="", files={})
        _move_in(staging, output)
        if key is None:
            key, files = before.key, before.files | files
        for name in before.files.keys() - files.keys():
            _remove(output, name)
        write_manifest(books / MANIFEST_NAME, Manifest(key=key, files=files))
        shutil.rmtree(staging)


def _move_in(staging: Path, output: Path) -> None:
    for path in [path for path in staging.rglob("*") if path.is_file()]:
        name = path.relative_to(staging)
        if name.parts[0] != RESULTS_NAME:
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(path, output / name)
    # The results move as one folder, so that no reader sees a mixture of two runs.
    if (staging / RESULTS_NAME).exists():
        if (output / RESULTS_NAME).exists():
            os.rename(output / RESULTS_NAME, staging / "replaced")
        os.rename(staging / RESULTS_NAME, output / RESULTS_NAME)


def _remove(output: Path, name: str) -> None:
    path = output / name
    if path.resolve().is_relative_to(output.resolve()):
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # the folder still holds something
            path.parent.rmdir()
