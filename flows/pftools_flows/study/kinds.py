"""The kinds of study. Each has a model here, and a commented file in `templates/`."""

from importlib.resources import files

from pftools.errors import InputError
from pftools.inputs.problems import suggest
from pftools_flows.study.model import PerspectiveStudy

KINDS = {"perspective": PerspectiveStudy}


def model_of(kind: str) -> type[PerspectiveStudy]:
    if kind not in KINDS:
        raise InputError(f"{kind!r} is not a kind of study. {suggest(kind, KINDS)}")
    return KINDS[kind]


def study_template(kind: str) -> str:
    """A commented study file to start from."""
    model_of(kind)
    return (files(__package__) / "templates" / f"{kind}.yaml").read_text(encoding="utf-8")
