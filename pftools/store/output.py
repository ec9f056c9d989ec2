"""The output folder: replaced only where pftools wrote, and only once the new files are whole."""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from pftools.errors import Damaged, InputError
from pftools.inputs.copies import draft_folder
from pftools.inputs.locations import is_file, is_folder, is_there, is_url, lies_within
from pftools.store import objects
from pftools.store.manifests import inventory, manifest_or_empty, store_tags, verify, write_manifest
from pftools.store.turns import taking_turns
from pftools_schema.manifest import MANIFEST_NAME, Manifest

RESULTS_NAME = "results.zarr"
UNFINISHED = "unfinished"  # a failed run's report is published there
_REPORT = "report.html"
_PUBLISHED = (
    RESULTS_NAME,
    "models",
    "maps",
    "tables",
    "figures",
    "answers",
    "overview.json",
    _REPORT,
)
_BOOKKEEPING = ".pftools"
UNDER_WAY = "under way"  # the key while files are being replaced, or after a crash in that


def check_writable(folder: Path) -> None:
    if is_url(folder):
        if folder.drive and not is_folder(folder.parents[-1] if folder.name else folder):
            raise InputError(f"The bucket of {folder} does not exist. Create it, or name another.")
        if is_file(folder):
            raise InputError(f"{folder} is a file. Name a folder.")
        return
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(existing) or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{existing} is not a folder that you may write to. Name one.")


def check_output(output: Path) -> None:
    """Refuse a folder that cannot be written, or in which a run could overwrite a user's files."""
    check_writable(output)
    taken = [name for name in _PUBLISHED if is_there(output / name)]
    if is_there(output / UNFINISHED) and not is_there(output / UNFINISHED / _BOOKKEEPING):
        taken.append(UNFINISHED)
    marks = (_BOOKKEEPING, f"{RESULTS_NAME}/{MANIFEST_NAME}")
    if taken and not any(is_there(output / mark) for mark in marks):
        raise InputError(
            f"{output} already holds {', '.join(taken)}, which pftools did not write and"
            " could overwrite. Name another folder."
        )


def is_replaced(path: Path, output: Path) -> bool:
    """Whether it lies where a run publishes, and so may not outlast the run."""
    return any(lies_within(path, output / name) for name in (*_PUBLISHED, UNFINISHED))


def published_kind(output: Path) -> str | None:
    """The kind of study whose results are there, if any can be read."""
    with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
        return str(
            json.loads(objects.read(output / RESULTS_NAME / "zarr.json"))["attributes"]["kind"]
        )
    return None


def is_published(output: Path, key: str) -> bool:
    if (manifest := _books(output)).key != key:
        return False
    try:
        verify(output, manifest)
    except Damaged:
        return False
    return True


def published_key(output: Path) -> str:
    return _books(output).key


def publish(output: Path, write: Callable[[Path], None], key: str | None = None) -> None:
    """Have `write` fill a local staging folder, then move its files into `output`.

    With a `key` they are a whole new result, and what is left of the last one is removed.
    Without, they refresh part of it.
    """
    check_output(output)
    with taking_turns(output / _BOOKKEEPING) as confirm_turn, _staging(output) as staging:
        if key is not None and is_published(output, key):  # by a run that went first
            return
        write(staging)
        new, before = inventory(staging), _books(output)
        after = Manifest(key=key or before.key, files=new if key else before.files | new)
        books = output / _BOOKKEEPING / MANIFEST_NAME

        def replace() -> None:
            confirm_turn()
            # Until the end this lists all that is ours, so the next run can clear up a crash.
            write_manifest(books, Manifest(key=UNDER_WAY, files=before.files | new))
            stale = before.files.keys() - after.files.keys()
            if is_url(output):
                _upload(staging, output, new, stale)
                after.tags = before.tags | store_tags(output, new)
            else:
                _move_in(staging, output, new, stale)
            confirm_turn()
            write_manifest(books, after)

        objects.patiently(replace)


def withdraw(folder: Path) -> None:
    """Remove what `publish` put in a folder, if anything."""
    if is_there(folder / _BOOKKEEPING):
        _remove(folder, _books(folder).files)
        objects.remove_folder(folder / _BOOKKEEPING)
        if not is_url(folder):
            with contextlib.suppress(OSError):  # it holds a user's file
                folder.rmdir()


def _books(output: Path) -> Manifest:
    return manifest_or_empty(output / _BOOKKEEPING)


@contextlib.contextmanager
def _staging(output: Path) -> Iterator[Path]:
    if is_url(output):
        with draft_folder() as draft:
            yield draft
        return
    staging = output / _BOOKKEEPING / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _move_in(staging: Path, output: Path, new: Collection[str], stale: Collection[str]) -> None:
    """The old results and report go first and the new come last, so neither meets another run's
    maps. Each tree moves as one folder, so that no reader sees a mixture."""
    trees = sorted({_tree_of(name) for name in new} - {""}, key=lambda tree: tree == RESULTS_NAME)
    if RESULTS_NAME in trees:
        (output / _REPORT).unlink(missing_ok=True)
    for at, tree in enumerate(reversed(trees)):
        with contextlib.suppress(FileNotFoundError):
            os.rename(output / tree, staging / f"replaced-{at}")
    _remove(output, stale)
    loose = [name for name in new if not _tree_of(name) and name != _REPORT]
    for name in [*loose, *trees, *({_REPORT} & set(new))]:
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(staging / name, output / name)


def _upload(staging: Path, output: Path, new: Collection[str], stale: Collection[str]) -> None:
    """Nothing opens a tree without its root's files, so those go first and come last."""
    trees = {_tree_of(name) for name in new} - {""}
    seals = {f"{tree}/{name}" for tree in trees for name in (MANIFEST_NAME, "zarr.json")}
    last = {*seals, _REPORT} & set(new)
    _remove(output, last if trees else ())
    _remove(output, stale)
    objects.upload(staging, set(new) - last, output)
    objects.upload(staging, last, output)


def _tree_of(name: str) -> str:
    above, tree, _ = name.partition(f"{RESULTS_NAME}/")
    return (above + tree).rstrip("/") if tree else ""


def _remove(output: Path, names: Collection[str]) -> None:
    if is_url(output):
        return objects.remove(*(output / name for name in names if ".." not in name.split("/")))
    for path in (output / name for name in names):
        if path.resolve().is_relative_to(output.resolve()):
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # a folder still holds something
                for folder in path.relative_to(output).parents[:-1]:
                    (output / folder).rmdir()
