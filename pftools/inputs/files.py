"""Finding users' files, and the one place where their bytes become text."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from pftools.errors import InputError
from pftools.inputs.problems import suggest

MAX_TEXT_BYTES = 2**30


def resolve_path(written: str | Path, folder: Path) -> Path:
    """A path as a user wrote it, on any system, in a file that lies in `folder`."""
    text = str(written).strip()
    if not text:
        raise InputError("the path is empty. Name a file or folder")
    if "://" in text:
        raise InputError(f"{text} is a URL. Download it, and give the local path")
    # Links are kept: a DataLad link's target has neither the file's name nor its sidecar.
    return Path(os.path.abspath(folder / os.path.expanduser(text.replace("\\", "/"))))


def require_file(path: Path) -> None:
    if os.path.isfile(path):
        return
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Name a file.")
    if os.path.islink(path):
        raise InputError(
            f"{path} is a link to a file that is not here. Fetch it, as with `datalad get {path}`."
        )
    neighbours = os.listdir(path.parent) if os.path.isdir(path.parent) else []
    hint = suggest(path.name, neighbours, otherwise="Correct the path.")
    raise InputError(f"{path} does not exist. {hint}")


@contextmanager
def reading(path: Path, form: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's complaints about a file into a message that names it."""
    require_file(path)
    faults = (OSError, EOFError, ValueError, *faults)
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} may not be read. Change its permissions.") from error
    except faults as error:
        raise InputError(
            f"{path} cannot be read as {form} ({error}). Copy or export it again."
        ) from error


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A file's text, without a byte-order mark, and with every line end as `\\n`."""
    with reading(path, "text"):
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is past the limit of {max_bytes:,} bytes. Check the path.")
        content = path.read_bytes()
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


def plain_text(text: str) -> str:
    """Text for a model, whichever way a system stored its accents and spaces."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
