"""What `pftools check` does and prints for every kind of study."""

from collections.abc import Iterable, Mapping

from pftools.inputs.locations import lies_within
from pftools.inputs.problems import Problems
from pftools.store.output import check_output, check_writable
from pftools_flows.study.fields import Study


def check_destinations(study: Study, problems: Problems) -> None:
    with problems.catching("output"):
        check_output(study.output)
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
