"""Read a study file into its model, and word what is wrong with it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pftools.errors import InputError
from pftools.inputs.ledger import start_ledger
from pftools.inputs.locations import absolute
from pftools.inputs.problems import Problems, listing, suggest
from pftools_flows.study.kinds import KINDS, kind_of
from pftools_flows.study.options import VARIANT_KEYS, options_of
from pftools_flows.study.yaml_text import read_yaml

_EXPECTED = {
    "float_parsing": "a number such as 1.5, with a decimal point and no unit",
    "int_parsing": "a whole number in plain digits, such as 1000",
    "bool_parsing": "true or false",
    "model_type": "`key: value` lines, indented below it, with a space after each colon",
    "model_attributes_type": "`key: value` pairs, with a space after each colon",
    "dict_type": "`name: value` pairs, with a space after each colon",
    "list_type": "a list in square brackets",
    "string_type": "a single name",
    "path_type": "a single path",
}


def load_study(path: str | Path, kind: str | None = None) -> Any:
    """Read and validate the study file alone, of any kind unless one is named.

    Its kind's `plan` checks it against its inputs.
    """
    source = absolute(path)
    files_read = start_ledger()
    written = read_yaml(source)
    if not isinstance(written, dict):
        raise InputError(
            f"{source} is not a study file, which has `key: value` lines. "
            "`pftools init perspective` writes one."
        )
    if written.get("kind") == "questions":  # as `pftools init` calls an encoding study with them
        written["kind"] = "encoding"
    problems = Problems()
    if not isinstance(written.get("kind"), str):
        problems.add(f"is missing. Add `kind:` with one of: {listing(KINDS)}.", "kind")
    elif kind not in (None, written["kind"]):
        problems.add(f"is {written['kind']!r}, and this flow runs {kind} studies.", "kind")
    else:
        with problems.catching("kind"):
            model = kind_of(written["kind"]).load("model")
    problems.raise_any(str(source))
    try:
        study = model.model_validate(written, context={"source": source, "read": files_read})
    except ValidationError as invalid:
        for error in invalid.errors():
            steps, variant = _as_written(error, written)
            field = ".".join(steps)
            if field != "cache" or "cache" in written:  # its default repeats any fault of `output`
                problems.add(_reword(error, steps, model, variant), field)
    problems.raise_any(str(source))
    return study


def _as_written(error: ErrorDetails, written: Any) -> tuple[list[str], str]:
    """The keys that lead to a fault, without the name of the variant that pydantic puts in."""
    steps, variant = [], ""
    for step in error["loc"]:
        keys = written if isinstance(written, dict) else {}
        if not variant and any(keys.get(key) == step for key in VARIANT_KEYS):
            variant = str(step)
        elif step != "[key]":
            steps.append(str(step))
            written = keys.get(step)
    if error["type"].startswith("union_tag"):
        steps.append(error["ctx"]["discriminator"].strip("'"))
    return steps, variant


def _reword(error: ErrorDetails, steps: list[str], model: type[BaseModel], variant: str) -> str:
    kind, written = error["type"], error["input"]
    if kind in ("missing", "union_tag_not_found"):
        return "is missing. Add it."
    if kind == "union_tag_invalid":
        tag, known = error["ctx"]["tag"], error["ctx"]["expected_tags"].replace("'", "")
        return f"{tag!r} is not known. {suggest(tag, known.split(', '))}"
    if kind == "extra_forbidden":
        own = (each.name for each in options_of(model) if each.variant in ("", variant))
        return f"is not an option. {_suggest_option(steps, own)}"
    if written is None:
        return "has no value. Give one, or remove the line."
    if kind == "value_error":
        return f"{error['ctx']['error']}."
    if kind in _EXPECTED:
        return f"is {str(written)[:80]!r}. Write {_EXPECTED[kind]}."
    return f"is {str(written)[:80]!r}. {error['msg'].replace('Input should', 'It must')}."


def _suggest_option(location: list[str], known: Iterable[str]) -> str:
    *parents, key = location
    options = [option.split(".") for option in dict.fromkeys(known)]
    siblings = [
        name
        for *above, name in options
        if len(above) == len(parents)
        and all(step in (parent, "NAME") for step, parent in zip(above, parents, strict=True))
    ]
    if homes := [".".join(option) for option in options if option[-1] == key]:
        return f"Did you mean {' or '.join(homes)}? Check its indentation."
    return suggest(key, siblings)
