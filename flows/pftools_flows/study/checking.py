"""What `pftools check` does and prints for every kind of study."""

import os
from collections.abc import Iterable, Mapping

from pftools.errors import InputError
from pftools.inputs.locations import as_path, lies_within
from pftools.inputs.problems import Problems
from pftools.store.output import check_output, check_writable, is_replaced, published_kind
from pftools_flows.study.fields import Study


def check_destinations(study: Study, problems: Problems) -> None:
    with problems.catching("output"):
        check_output(study.output)
        if (kind := published_kind(study.output)) not in (None, study.kind):
            raise InputError(
                f"{study.output} holds the results of another kind of study ({kind}), which this "
                "run would delete. Name another folder."
            )
    for field, value in study.texts():
        if (
            field != "cache"
            and _is_path(value, study)
            and is_replaced(as_path(value), study.output)
        ):
            problems.add(
                f"{value} lies where this run writes its own, and would be deleted. Name another "
                "`output`.",
                field,
            )
    with problems.catching("" if lies_within(study.cache, study.output) else "cache"):
        check_writable(study.cache)


def description(study: Study, sections: Mapping[str, Iterable[str]]) -> str:
    """The lines under their headings. An empty section is left out."""
    kind = f"synthetic {study.kind}" if study.synthetic else study.kind
    lines = [f"{study.name}: {'an' if kind[0] in 'aeiou' else 'a'} {kind} study"]
    for heading, section in sections.items():
        if body := [f"  {line}" for line in section]:
            lines += ["", heading, *body]
    return "\n".join([*lines, "", f"Results would go to {study.output}"])


def _is_path(value: str, study: Study) -> bool:
    """One that could lie in the output. A study's paths are absolute once it is read."""
    return value.startswith(str(study.output)) or os.path.isabs(value)
