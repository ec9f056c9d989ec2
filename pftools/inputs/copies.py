"""This machine's copies of remote files. Past a limit, those unused for longest are removed."""

import contextlib
import hashlib
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from pftools.errors import InputError
from pftools.inputs.locations import files_under, reaching

DEFAULT_LIMIT_GB = 20.0
IN_USE_SECONDS = 60.0  # whoever asked for a copy this recently may be about to open it


def copies_folder() -> Path:
    named = os.environ.get("PFTOOLS_COPIES")
    return Path(named) if named else platformdirs.user_cache_path("pftools") / "copies"


def local_copy(version: str, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` fills, once for each `version`: a name for its exact content."""
    folder = _place_of(version)
    with contextlib.suppress(FileNotFoundError):
        os.utime(folder)
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # The workers of one machine often want the same file at once. They share 256 locks.
    with FileLock(folder.with_name(f"{folder.name[:2]}.lock")):
        if not folder.is_dir():
            with draft_folder() as draft:
                fill(draft)
                keep(draft, version)
    return folder


def keep(draft: Path, version: str) -> None:
    """Make a filled draft the copy of `version`, unless there is one."""
    folder, size = _place_of(version), _size_of(draft)
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    _make_room(folder.parent, size)
    os.utime(draft)
    try:
        draft.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise
    folder.with_suffix(".size").write_text(str(size))


def discard(folder: Path) -> None:
    """All at once, so that nobody finds half of it."""
    with draft_folder() as bin, contextlib.suppress(FileNotFoundError):
        folder.with_suffix(".size").unlink(missing_ok=True)
        folder.rename(bin / "discarded")


@contextlib.contextmanager
def draft_folder() -> Iterator[Path]:
    """An empty folder for the length of the block. Those of killed processes are cleared."""
    drafts = copies_folder() / "drafts"
    drafts.mkdir(parents=True, exist_ok=True, mode=0o700)
    for other in [path for path in drafts.iterdir() if not path.suffix]:
        with contextlib.suppress(Timeout), _holding(other):
            pass
    with _holding(drafts / uuid.uuid4().hex) as draft:
        draft.mkdir()
        yield draft


def download(source: Path, names: Iterable[str], folder: Path) -> None:
    """Several files at a time."""

    def one(name: str) -> None:
        if ".." in name.split("/") or name.startswith("/"):
            raise InputError(f"{source} lists {name!r}, which would lie outside it. Rename that.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with reaching(source / name) as (store, remote):
            store.get_file(remote, str(folder / name))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(one, names))


@contextlib.contextmanager
def _holding(draft: Path) -> Iterator[Path]:
    lock = draft.with_suffix(".lock")
    # Only its maker holds the lock of a draft, and does so before the folder exists.
    with FileLock(lock, timeout=0):
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            lock.unlink(missing_ok=True)


def _place_of(version: str) -> Path:
    return copies_folder() / "kept" / hashlib.sha256(version.encode()).hexdigest()[:32]


def _size_of(folder: Path) -> int:
    return sum(file["size"] for file in files_under(folder).values())


def _limit() -> float:
    try:
        return 2**30 * float(os.environ.get("PFTOOLS_COPIES_GB") or DEFAULT_LIMIT_GB)
    except ValueError:
        raise InputError("PFTOOLS_COPIES_GB must be a number, such as 20.") from None


def _make_room(kept: Path, needed: int) -> None:
    copies = []
    for folder in (path for path in kept.iterdir() if not path.suffix):
        with contextlib.suppress(FileNotFoundError):
            copies.append((folder.stat().st_mtime, _noted_size(folder), folder))
    excess = needed + sum(size for _, size, _ in copies) - _limit()
    for used, size, folder in sorted(copies):
        if excess <= 0 or time.time() - used < IN_USE_SECONDS:
            break
        discard(folder)
        excess -= size


def _noted_size(folder: Path) -> int:
    try:
        return int(folder.with_suffix(".size").read_text())
    except FileNotFoundError, ValueError:
        return _size_of(folder)
