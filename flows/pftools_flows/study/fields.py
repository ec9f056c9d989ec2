"""The kinds of value that every kind of study file is made of."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from pftools.inputs.fields import UserPath, is_path
from pftools.inputs.options import Name, Options, one_or_many

DEFAULT_SOURCE = Path("study.yaml")


def source_of(info: ValidationInfo) -> Path:
    """The study file being read. A study built in Python is relative to the working folder."""
    return (info.context or {}).get("source") or DEFAULT_SOURCE.absolute()


def _folder_safe(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9])?", name):
        raise ValueError(
            f"{name!r} cannot name a folder. Use up to 64 letters and digits, "
            "with _ . or - between them"
        )
    return name


StudyPaths = Annotated[
    list[UserPath], BeforeValidator(one_or_many), Field(min_length=1, max_length=100)
]
FolderName = Annotated[str, AfterValidator(_folder_safe)]


class Study(Options):
    """What all kinds of study share."""

    kind: str
    """`perspective`, `encoding` or `decoding`"""
    name: Name
    """Title of the study; by default the file's name or, for `study.yaml`, its folder's"""
    output: UserPath
    """Folder for the results"""
    cache: UserPath
    """Folder for finished stages, by default `cache` in the output. It is disposable, and studies
    may share one."""
    synthetic: bool = False
    """Label the results as simulated"""
    _source: Path = PrivateAttr(DEFAULT_SOURCE)
    _files_read: set[Path] = PrivateAttr(default_factory=set)

    @property
    def source(self) -> Path:
        """The file that this study was read from."""
        return self._source

    @property
    def files_read(self) -> set[Path]:
        """All that loading and planning this study have opened."""
        return self._files_read

    def texts(self) -> Iterator[tuple[str, str]]:
        """Every setting that is text, such as a path or a model, with its dotted name."""
        return _texts(self.model_dump(mode="json"), "")

    @model_validator(mode="wrap")
    @classmethod
    def _derive_defaults(cls, value: Any, validate: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, dict):
            return validate(value)
        source = source_of(info)
        name = (source.parent.name if source.stem == "study" else "") or source.stem
        output = value.get("output")
        cache = f"{str(output).rstrip('/')}/cache" if is_path(output) else "cache"
        study = validate({"name": name, "cache": cache} | value)
        study._source, study._files_read = source, (info.context or {}).get("read", set())
        return study


def _texts(settings: Any, field: str) -> Iterator[tuple[str, str]]:
    if isinstance(settings, dict):
        for name, value in settings.items():
            yield from _texts(value, f"{field}.{name}".lstrip("."))
    elif isinstance(settings, list):
        for value in settings:
            yield from _texts(value, field)
    elif isinstance(settings, str):
        yield field, settings
