"""Local paths and fsspec URLs, behind the same few questions.

A URL is a `UPath`, which is typed as the `Path` that it imitates. It never holds credentials:
each process finds its own in the environment. fsspec's `exists`, `isdir` and `glob` take an outage
for an absence, so they are not used.
"""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, cast

from pftools.errors import InputError, StoreError, Unreachable
from pftools.extras import require

_URL = re.compile(r"[A-Za-z][\w+.:-]*://")
# A password, a token as the user of a web address, or a signed query.
_CREDENTIALS = re.compile(r"://[^/:]*:(?!\d+/)[^@]*@|^https?://[^/]*@|\?.*=", re.IGNORECASE)
_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss")
_CONTENT_TAGS = ("ETag", "etag", "md5Hash", "sha")
_CLIENT_LIBRARIES = ("botocore", "aiobotocore", "aiohttp", "fsspec", "gcsfs", "azure")


def is_url(path: object) -> bool:
    return not isinstance(path, Path) and bool(_URL.match(str(path)))


def as_path(written: str | Path) -> Path:
    """A local path as it is, or a URL after it has been checked."""
    if not is_url(written):
        return Path(written)
    if not isinstance(written, str):
        return written
    if _CREDENTIALS.search(written):
        raise InputError(
            "a URL holds a password, a token or a signature, which would end up in logs and "
            "reports. Remove it, and set credentials in the environment, as in AWS_ACCESS_KEY_ID"
        )
    from fsspec import get_filesystem_class
    from upath import UPath

    protocol, _, rest = written.partition("://")
    protocol = protocol.lower()
    if protocol in ("file", "local"):
        return Path(rest)
    if protocol in ("s3", "s3a"):
        require("s3fs", "s3")
    # Listings that a client remembers go stale when another one writes.
    options: dict[str, Any] = {"use_listings_cache": False} if protocol in _OBJECT_STORES else {}
    try:
        get_filesystem_class(protocol)
        url = UPath(f"{protocol}://{rest}", **options)
    except (ImportError, ValueError) as error:
        raise InputError(f"{written} cannot be opened ({error}). Check its start") from None
    return cast(Path, url.resolve() if {".", ".."} & set(url.parts) else url)


def absolute(path: str | Path) -> Path:
    """Links are kept: a DataLad link's target has neither the file's name nor its sidecar."""
    path = as_path(path)
    return path if is_url(path) else Path(os.path.abspath(path))


def identity(path: Path) -> str:
    """The same for two names of one file."""
    return str(path) if is_url(path) else os.path.realpath(path)


def path_from(folder: Path, path: Path) -> str:
    """How a file in the local `folder` would name `path`."""
    return str(path) if is_url(path) else Path(os.path.relpath(path, folder)).as_posix()


def lies_within(path: Path, folder: Path) -> bool:
    return f"{identity(path)}/".startswith(f"{identity(folder).rstrip('/')}/")


def is_outage(error: BaseException) -> bool:
    """Whether a store's client failed in a way that waiting may cure."""
    if isinstance(error, Unreachable | ConnectionError | TimeoutError):
        return True
    if type(error).__module__.partition(".")[0] in _CLIENT_LIBRARIES:
        return not _is_refusal(error)
    # s3fs gives a server's own faults these numbers.
    return isinstance(error, OSError) and error.errno in (errno.EBUSY, errno.EIO, 121)


def _is_refusal(error: BaseException) -> bool:
    kind = type(error).__name__
    denied = isinstance(error, PermissionError) or getattr(error, "status", None) in (401, 403)
    return denied or "Credential" in kind or kind == "ParamValidationError"


@contextmanager
def reaching(path: Path) -> Iterator[tuple[Any, str]]:
    """A URL's file system and its name there, with the client's faults put into our words."""
    url: Any = path
    try:
        yield url.fs, url.path
    except InputError, StoreError:
        raise
    except Exception as error:
        # fsspec's HTTP client reports every fault as a missing file, and keeps the cause.
        fault = error.__cause__ if isinstance(error, FileNotFoundError) else error
        if fault is None or getattr(fault, "status", None) == 404 or hasattr(fault, "response"):
            fault = error
        if _is_refusal(fault):
            raise InputError(
                f"{path} may not be accessed ({type(fault).__name__}). Check its name, and the "
                "credentials in the environment of the flow and of every worker."
            ) from None
        if is_outage(fault):
            raise Unreachable(
                f"{path} cannot be reached ({type(fault).__name__}). Check the network and the "
                "store's endpoint, then run again."
            ) from error
        raise


def details(path: Path) -> dict[str, Any]:
    """What a remote store knows of a file or folder; nothing if there is none."""
    try:
        with reaching(path) as (store, name):
            return dict(store.info(name))
    except FileNotFoundError:
        return {}


def content_tag(known: dict[str, Any]) -> str:
    """The store's own checksum among a file's details, if it keeps one."""
    return next((str(known[key]).strip('"') for key in _CONTENT_TAGS if known.get(key)), "")


def is_there(path: Path) -> bool:
    """A link counts even if its target does not."""
    return bool(details(path)) if is_url(path) else os.path.lexists(path)


def is_file(path: Path) -> bool:
    return details(path).get("type") == "file" if is_url(path) else os.path.isfile(path)


def is_folder(path: Path) -> bool:
    return details(path).get("type") == "directory" if is_url(path) else os.path.isdir(path)


def files_under(
    folder: Path, *, deep: bool = True, strict: bool = False
) -> dict[str, dict[str, Any]]:
    """The details of every file at any depth, by its name relative to `folder`.

    Without `deep`, a remote folder's own files are enough. `strict` is as in `matching`.
    """
    if not is_url(folder):
        found = {}
        for parent, _, names in os.walk(folder, onerror=partial(_unless_absent, strict=strict)):
            for file in (Path(parent, name) for name in names):
                try:
                    found[file.relative_to(folder).as_posix()] = {"size": file.stat().st_size}
                except FileNotFoundError:
                    continue
        return found
    if not deep:
        return {name: each for name, each in _children(folder).items() if each["type"] == "file"}
    with reaching(folder) as (store, name):
        top = f"{name.rstrip('/')}/"
        listed = store.find(name, detail=True)
    # Some consoles keep an empty object to stand for a folder.
    kept = (each for each in listed if each.startswith(top) and not each.endswith("/"))
    return {each.removeprefix(top): listed[each] for each in kept}


def matching(folder: Path, pattern: str = "*", *, strict: bool = False) -> list[Path]:
    """Sorted, as by `glob`. With several steps in the pattern, a URL gives files only.

    A failing disk is an error, where `glob` would find nothing. With `strict`, so is a folder that
    may not be read.
    """
    steps = pattern.split("/")
    if not is_url(folder):
        found = [folder]
        for step in steps:
            found = [path for each in found for path in _listed(each, step, strict)]
        return sorted(found)
    names = files_under(folder) if len(steps) > 1 else _children(folder)
    return [
        folder.joinpath(*parts)
        for parts in sorted(name.split("/") for name in names)
        if len(parts) == len(steps) and all(map(fnmatchcase, parts, steps, strict=True))
    ]


def _listed(folder: Path, pattern: str, strict: bool) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if fnmatchcase(name, pattern)]
    except OSError as error:
        _unless_absent(error, strict)
        return []


def _unless_absent(error: OSError, strict: bool) -> None:
    """Raise the error of a folder that may hold files."""
    is_hidden = isinstance(error, PermissionError) and not strict
    if not (is_hidden or isinstance(error, FileNotFoundError | NotADirectoryError)):
        raise error


def _children(folder: Path) -> dict[str, dict[str, Any]]:
    try:
        with reaching(folder) as (store, name):
            top = f"{name.rstrip('/')}/"
            listed = {each["name"].rstrip("/"): each for each in store.ls(name, detail=True)}
    except FileNotFoundError:
        return {}
    return {name.removeprefix(top): each for name, each in listed.items() if name.startswith(top)}
