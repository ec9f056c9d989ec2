"""Which models are tested on which groups: the study itself, and the checks of its robustness."""

from dataclasses import dataclass, replace

from pftools.language.settings import with_seed
from pftools_flows.perspective.study.plan import Plan


@dataclass(frozen=True)
class Design:
    name: str  # empty for the study's own
    groups: dict[str, str]
    controls: list[list[str]]
    components: int


def study_design(plan: Plan) -> Design:
    """Seeds of one task differ by training noise alone, so they join the user's controls."""
    models, numbers = plan.study.models, range(1, len(plan.groups) + 1)
    reseeded = [
        [with_seed(model, number) for number in numbers]
        for model in plan.groups.values()
        if model in plan.tasks and models.seeds >= len(numbers)
    ]
    return Design("", plan.groups, [*plan.study.controls, *reseeded], models.components)


def check_designs(plan: Plan) -> list[Design]:
    models, own = plan.study.models, replace(study_design(plan), controls=[])
    checks = [
        replace(own, name=f"training seed {number}", groups=groups)
        for number in range(2, models.seeds + 1)
        if (groups := _reseeded(plan, number)) != plan.groups
    ]
    sweep = sorted(set(models.component_sweep) - {models.components})
    return checks + [replace(own, name=f"{size} components", components=size) for size in sweep]


def _reseeded(plan: Plan, number: int) -> dict[str, str]:
    return {
        group: with_seed(model, number) if model in plan.tasks else model
        for group, model in plan.groups.items()
    }
