"""The study file's reference, as Markdown written from its models."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from pftools_flows.study.fields import Study
from pftools_flows.study.kinds import KINDS
from pftools_flows.study.options import VARIANT_KEYS, Option, options_of

_HEAD = """\
# Options

Every option of a [study file](study-file.md), as `pftools options` prints them. Times are in
seconds. Where only some layouts or types have an option, they follow its name.
"""
_BOUNDS = {"ge": "from {}", "gt": "above {}", "le": "to {}", "lt": "below {}"}
_AS_IN_ENCODING = ("dataset.", "ridge.")


def reference() -> str:
    lines = [_HEAD, "## Every study", *_table(list(options_of(Study)))]
    for kind in ("perspective", "encoding", "decoding"):
        lines += ["", f"## {kind.capitalize()} studies"]
        own = [
            option
            for option in options_of(KINDS[kind].load("model"))
            if option.name not in Study.model_fields
            and not (kind == "decoding" and option.name.startswith(_AS_IN_ENCODING))
        ]
        lines += _table([option for option in own if "." not in option.name])
        nested = (option for option in own if "." in option.name)
        for section, options in groupby(nested, lambda option: option.name.partition(".")[0]):
            lines += ["", f"### `{section}`", *_table(list(options))]
    return "\n".join(lines) + "\n"


def _table(options: Sequence[Option]) -> Iterator[str]:
    """Variants that describe an option alike share its row."""
    variants = list(dict.fromkeys(option.variant for option in options if option.variant))
    rows: dict[tuple[str, ...], list[str]] = {}
    for option in options:
        cells = _default(option.field), _allowed(option.field), option.field.description or ""
        if option.name.rpartition(".")[2] in VARIANT_KEYS:
            cells = "required", _listed(variants), "Which of the options below apply"
        rows.setdefault((option.name, *cells), []).append(option.variant)
    yield from ("", "| Option | Default | Allowed | Meaning |", "|---|---|---|---|")
    for (name, default, allowed, meaning), own in sorted(
        rows.items(), key=lambda row: len(row[1]) < len(variants)
    ):
        only = f" ({', '.join(own)})" if len(own) < len(variants) else ""
        yield f"| `{name}`{only} | {default} | {allowed} | {' '.join(meaning.split())} |"


def _default(field: FieldInfo) -> str:
    if field.is_required():  # unless the model derives it, which the description then says
        return "" if "by default" in (field.description or "") else "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, [], {}) or isinstance(value, BaseModel):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _allowed(field: FieldInfo) -> str:
    parts = [*field.metadata, *_parts(field.annotation)]
    if choices := [c for part in parts if get_origin(part) is Literal for c in get_args(part)]:
        return _listed(choices) if float not in parts else f"a number, or {_listed(choices)}"
    limits = {bound: getattr(p, bound) for p in parts for bound in _BOUNDS if hasattr(p, bound)}
    return " ".join(_BOUNDS[bound].format(_number(limit)) for bound, limit in limits.items())


def _parts(annotation: Any) -> Iterator[Any]:
    """The types and constraints in an annotation, at any depth."""
    yield annotation
    if isinstance(annotation, FieldInfo):
        yield from annotation.metadata
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _parts(argument)


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"


def _listed(choices: Sequence[Any]) -> str:
    return ", ".join(f"`{choice}`" for choice in choices)
