"""The kinds of study. Each is listed here, and has a commented file in `templates/`."""

from dataclasses import dataclass, replace
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

from pftools.errors import InputError
from pftools.inputs.problems import suggest


@dataclass(frozen=True)
class Kind:
    """Where its parts are, as `module:name`. Flows import Prefect, so nothing loads early."""

    model: str  # the study file's
    template_from: str  # drafts a study file from a dataset's folder
    plan: str  # checks a study against its inputs
    describe: str  # words a plan
    flow: str  # takes the study file, and returns the output folder
    demo_files: str  # writes a demo's study file into a folder
    demo_flow: str  # takes that file and a seed

    def load(self, part: str) -> Any:
        return resolve_name(getattr(self, part))


_ENCODING = Kind(
    model="pftools_flows.encoding.study:EncodingStudy",
    template_from="pftools_flows.encoding.discovery:template_from",
    plan="pftools_flows.encoding.plan:plan_encoding",
    describe="pftools_flows.encoding.plan:describe_encoding",
    flow="pftools_flows.encoding.flow:encoding_study",
    demo_files="pftools.simulate.encoding_demo:write_demo_study",
    demo_flow="pftools_flows.encoding.demo:encoding_demo",
)
KINDS = {
    "perspective": Kind(
        model="pftools_flows.perspective.study.model:PerspectiveStudy",
        template_from="pftools_flows.perspective.study.discovery:template_from",
        plan="pftools_flows.perspective.study.planning:plan_study",
        describe="pftools_flows.perspective.study.description:describe_plan",
        flow="pftools_flows.perspective.flow:perspective_study",
        demo_files="pftools.simulate.demo:write_demo_study",
        demo_flow="pftools_flows.perspective.demo:perspective_demo",
    ),
    "encoding": _ENCODING,
    # An encoding study with questions as its features. Only its template and demo are its own.
    "questions": replace(
        _ENCODING,
        template_from="pftools_flows.encoding.discovery:questions_template_from",
        demo_files="pftools.simulate.questions_demo:write_demo_study",
        demo_flow="pftools_flows.encoding.demo:questions_demo",
    ),
    "decoding": Kind(
        model="pftools_flows.decoding.study:DecodingStudy",
        template_from="pftools_flows.decoding.discovery:template_from",
        plan="pftools_flows.decoding.plan:plan_decoding",
        describe="pftools_flows.decoding.description:describe_decoding",
        flow="pftools_flows.decoding.flow:decoding_study",
        demo_files="pftools.simulate.decoding_demo:write_demo_study",
        demo_flow="pftools_flows.decoding.demo:decoding_demo",
    ),
}


def kind_of(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(f"{name!r} is not a kind of study. {suggest(name, KINDS)}")
    return KINDS[name]


def study_template(kind: str) -> str:
    """A commented study file to start from."""
    kind_of(kind)
    return (files(__package__) / "templates" / f"{kind}.yaml").read_text(encoding="utf-8")
