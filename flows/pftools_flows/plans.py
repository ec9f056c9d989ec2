"""A command checks a study before Prefect has started, and its flow takes that plan over."""

from typing import Any

from pftools_flows.study import kind_of, load_study

_kept: dict[str, Any] = {}


def keep_plan(study_file: str) -> Any:
    plan = take_plan(study_file)
    _kept[str(plan.study.source)] = plan
    return plan


def take_plan(study_file: str, kind: str | None = None) -> Any:
    """A kept plan serves once, since the inputs may change between runs."""
    if study_file in _kept:
        return _kept.pop(study_file)
    study = load_study(study_file, kind)
    return kind_of(study.kind).load("plan")(study)
