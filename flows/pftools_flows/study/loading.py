"""Read a study file into its model, and word what is wrong with it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pftools.errors import InputError
from pftools.inputs.problems import Problems, listing, suggest
from pftools_flows.study.kinds import KINDS, model_of
from pftools_flows.study.model import PerspectiveStudy
from pftools_flows.study.yaml_text import read_yaml

_EXPECTED = {
    "float_parsing": "a number such as 1.5, with a decimal point and no unit",
    "int_parsing": "a whole number in plain digits, such as 1000",
    "bool_parsing": "true or false",
    "model_type": "`key: value` lines, indented below it, with a space after each colon",
    "dict_type": "`name: value` pairs, with a space after each colon",
    "list_type": "a list in square brackets",
    "string_type": "a single name",
    "path_type": "a single path",
}


def load_study(path: str | Path) -> PerspectiveStudy:
    """Read and validate the study file alone. `plan_study` checks it against its inputs."""
    source = Path(os.path.abspath(path))
    written = read_yaml(source)
    if not isinstance(written, dict):
        raise InputError(
            f"{source} is not a study file, which has `key: value` lines. "
            "`pftools init perspective` writes one."
        )
    problems = Problems()
    if not isinstance(written.get("kind"), str):
        problems.add(f"is missing. Add `kind:` with one of: {listing(KINDS)}.", "kind")
    else:
        with problems.catching("kind"):
            model = model_of(written["kind"])
    problems.raise_any(str(source))
    try:
        study = model.model_validate(written, context={"source": source})
    except ValidationError as invalid:
        for error in invalid.errors():
            field = ".".join(str(step) for step in error["loc"] if step != "[key]")
            if field != "cache" or "cache" in written:  # its default repeats any fault of `output`
                problems.add(_reword(error, model), field)
    problems.raise_any(str(source))
    return study


def options_of(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """The dotted name of every option, with `NAME` for the keys that users choose."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if section := _section_in(field.annotation):
            keyed = getattr(field.annotation, "__origin__", None) is dict
            yield from options_of(section, f"{prefix}{name}.{'NAME.' if keyed else ''}")


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _reword(error: ErrorDetails, model: type[BaseModel]) -> str:
    kind, written = error["type"], error["input"]
    if kind == "missing":
        return "is missing. Add it."
    if kind == "extra_forbidden":
        return f"is not an option. {_suggest_option([str(step) for step in error['loc']], model)}"
    if written is None:
        return "has no value. Give one, or remove the line."
    if kind == "value_error":
        return f"{error['ctx']['error']}."
    if kind in _EXPECTED:
        return f"is {str(written)[:80]!r}. Write {_EXPECTED[kind]}."
    return f"is {str(written)[:80]!r}. {error['msg'].replace('Input should', 'It must')}."


def _suggest_option(location: list[str], model: type[BaseModel]) -> str:
    *parents, key = location
    options = [option.split(".") for option in options_of(model)]
    siblings = [
        name
        for *above, name in options
        if len(above) == len(parents)
        and all(step in (parent, "NAME") for step, parent in zip(above, parents, strict=True))
    ]
    if homes := [".".join(option) for option in options if option[-1] == key]:
        return f"Did you mean {' or '.join(homes)}? Check its indentation."
    return suggest(key, siblings)
