"""Writing and removing whole files, on a disk or in a remote store."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pftools.errors import Unreachable
from pftools.inputs.locations import files_under, is_there, is_url, reaching

PATIENCE = 300.0  # seconds for which finished work waits for its store to come back
_AT_ONCE = 8


def read(path: Path) -> bytes:
    if not is_url(path):
        return path.read_bytes()
    with reaching(path) as (store, name):
        return bytes(store.cat_file(name))


def read_all(paths: list[Path]) -> Iterable[bytes]:
    return _each(read, paths) if paths and is_url(paths[0]) else map(read, paths)


def write(path: Path, content: bytes, *, only_if_absent: bool = False) -> None:
    """Readers see all of it or none. `only_if_absent` is for remote stores, which have no locks."""
    if is_url(path):
        with reaching(path) as (store, name):
            _make_parent(path)
            try:
                store.pipe_file(name, content, mode="create" if only_if_absent else "overwrite")
            except OSError as error:  # each store words a failed condition in its own way
                if only_if_absent and is_there(path):
                    raise FileExistsError(str(path)) from error
                raise
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}.draft")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def upload(folder: Path, names: Iterable[str], target: Path) -> None:
    def one(name: str) -> None:
        with reaching(target / name) as (store, remote):
            _make_parent(target / name)
            store.put_file(str(folder / name), remote)

    _each(one, list(names))


def remove(*paths: Path) -> None:
    def one(path: Path) -> None:
        with contextlib.suppress(FileNotFoundError):
            if not is_url(path):
                return path.unlink()
            with reaching(path) as (store, name):
                store.rm_file(name)

    _each(one, list(paths))


def remove_folder(folder: Path) -> None:
    if is_url(folder):
        remove(*(folder / name for name in files_under(folder)))
    else:
        shutil.rmtree(folder, ignore_errors=True)


def patiently[T](attempt: Callable[[], T]) -> T:
    """Outlast an outage, where giving up would lose work."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return attempt()
        except Unreachable:
            if time.monotonic() > deadline:
                raise
            time.sleep(2)


def _make_parent(path: Path) -> None:
    """Object stores have no folders, and their clients would create a mistyped bucket."""
    from upath.implementations.cloud import CloudPath

    if not isinstance(path, CloudPath):
        path.parent.mkdir(parents=True, exist_ok=True)


def _each[T](function: Callable[..., T], items: list) -> list[T]:
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(function, items))
