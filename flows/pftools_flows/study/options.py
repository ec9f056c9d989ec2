"""Every option of a kind of study, found by walking its model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

VARIANT_KEYS = ("type", "layout")  # say which options a section has


@dataclass(frozen=True)
class Option:
    name: str  # dotted, with `NAME` for the keys that users choose
    field: FieldInfo
    variant: str  # the type or layout that it belongs to, if its section has several


def options_of(model: type[BaseModel], prefix: str = "", variant: str = "") -> Iterator[Option]:
    for name, field in model.model_fields.items():
        yield Option(prefix + name, field, variant)
        keyed = "NAME." if get_origin(field.annotation) is dict else ""
        for section in sections_in(field.annotation):
            yield from options_of(section, f"{prefix}{name}.{keyed}", _variant(section) or variant)


def sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def _variant(section: type[BaseModel]) -> str:
    fields = section.model_fields
    return next((fields[key].default for key in VARIANT_KEYS if key in fields), "")
