"""Finding users' files, and the one place where their bytes become text."""

import errno
import gzip
import io
import os
import unicodedata
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from pftools.errors import InputError, StoreError
from pftools.inputs.copies import download, local_copy
from pftools.inputs.ledger import note_input
from pftools.inputs.locations import (
    absolute,
    as_path,
    content_tag,
    details,
    files_under,
    is_file,
    is_folder,
    is_there,
    is_url,
    matching,
    reaching,
)
from pftools.inputs.problems import suggest

MAX_TEXT_BYTES = 2**30
_PEEK_BYTES = 2**18
_TIMES = ("mtime", "LastModified", "Last-Modified", "last_modified", "modify", "created")
_PROCESS = uuid.uuid4().hex


def resolve_path(written: str | Path, folder: Path) -> Path:
    """A path or a URL as a user wrote it, on any system, in a file that lies in `folder`."""
    text = str(written).strip()
    if not text:
        raise InputError("the path is empty. Name a file or folder")
    if is_url(text):
        return absolute(text)
    text = os.path.expanduser(text.replace("\\", "/"))
    return absolute(text if os.path.isabs(text) else f"{str(folder).rstrip('/')}/{text}")


def resolve_model(written: str, folder: Path) -> str:
    """A model's folder if it is written as a path or there is one, or else its name on the hub."""
    path = resolve_path(written, folder)
    is_path = written.startswith((".", "/", "~")) or is_url(written) or is_folder(path)
    return str(path) if is_path else written


def require_file(path: Path) -> None:
    if is_file(path):
        note_input(path)
        return
    if is_folder(path):
        raise InputError(f"{path} is a folder. Name a file.")
    if is_there(path):
        raise InputError(
            f"{path} is a link to a file that is not here. Fetch it, as with `datalad get {path}`."
        )
    neighbours = [each.name for each in matching(path.parent)] if is_folder(path.parent) else []
    hint = suggest(path.name, neighbours, otherwise="Correct the path.")
    raise InputError(f"{path} does not exist. {hint}")


def local_file(path: Path) -> Path:
    """The file itself, or for a URL this machine's copy of it, under the same name."""
    if not is_url(path):
        return path
    require_file(path)
    fetch = partial(download, path.parent, [path.name])
    return local_copy(f"{path} {version_of(path)}", fetch) / path.name


def local_folder(folder: str | Path, patterns: Sequence[str] | None = None) -> Path:
    """The folder itself, or for a URL a copy: of all, or of the top files that match `patterns`."""
    folder = as_path(folder)
    if not is_url(folder):
        return folder
    files = {
        name: _version(known)
        for name, known in sorted(files_under(folder).items())
        if patterns is None or ("/" not in name and any(fnmatchcase(name, p) for p in patterns))
    }
    if not files:
        raise InputError(f"{folder} is not a folder that holds such files. Correct the URL.")
    return local_copy(f"{folder} {files}", partial(download, folder, files))


def version_of(path: Path) -> list[Any]:
    """What changes whenever the file does, found without reading it."""
    if is_url(path):
        return _version(details(path))
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _version(known: dict[str, Any]) -> list[Any]:
    times = [str(known[key]) for key in _TIMES if known.get(key)]
    # A store that tells neither is believed for the life of this process.
    return [known.get("size"), content_tag(known) or times or _PROCESS]


@contextmanager
def open_hdf5(path: Path, *, whole: bool) -> Iterator[Any]:
    """Unless the `whole` file will be read, a URL is not copied."""
    import h5py

    with ExitStack() as stack:
        is_glimpse = is_url(path) and not whole
        source = stack.enter_context(peek(path)) if is_glimpse else local_file(path)
        yield stack.enter_context(h5py.File(source, "r"))


def peek(path: Path) -> IO[bytes]:
    """Open a file of which little is needed, such as a scan's header. A URL is not copied."""
    if not is_url(path):
        return path.open("rb")
    with reaching(path) as (store, name):
        return store.open(name, "rb", block_size=_PEEK_BYTES)


@contextmanager
def reading(path: Path, form: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's complaints about a file into a message that names it."""
    require_file(path)
    faults = (OSError, EOFError, ValueError, *faults)
    try:
        with reaching(path) if is_url(path) else nullcontext():
            yield
    except InputError, StoreError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} may not be read. Change its permissions.") from error
    except faults as error:
        if getattr(error, "errno", None) == errno.ENOSPC:  # no fault of the file's
            raise
        raise InputError(
            f"{path} cannot be read as {form} ({error}). Copy or export it again."
        ) from error


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A file's text, without a byte-order mark, and with every line end as `\\n`."""
    with reading(path, "text", zlib.error):
        content = _content(path, max_bytes)
    # The first encoding that decodes every byte is right. Judged by how the text looks, short
    # UTF-8 with − or × passes for Windows-1252, so one byte is judged, and never fails.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _content(path: Path, max_bytes: int) -> bytes:
    if (version_of(path)[0] or 0) <= max_bytes:
        content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(max_bytes + 1)
        if len(content) <= max_bytes:
            return content
    raise InputError(f"{path} is past the limit of {max_bytes:,} bytes. Check the path.")


def plain_text(text: str) -> str:
    """Text for a model, whichever way a system stored its accents and spaces."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
