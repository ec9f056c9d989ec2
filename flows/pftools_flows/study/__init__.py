"""The study file: reading it, checking it against its inputs, and saying what it means."""

from pftools_flows.study.description import describe_plan
from pftools_flows.study.kinds import kind_of, study_template
from pftools_flows.study.loading import load_study
from pftools_flows.study.model import PerspectiveStudy
from pftools_flows.study.plan import Plan
from pftools_flows.study.planning import plan_study
from pftools_flows.study.variants import BASE_MODEL

__all__ = [
    "BASE_MODEL",
    "PerspectiveStudy",
    "Plan",
    "describe_plan",
    "kind_of",
    "load_study",
    "plan_study",
    "study_template",
]
