"""How every kind of study becomes Prefect's flows and tasks: their names, plans and retries."""

import functools
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.exceptions import CancelledRun
from prefect.runtime import flow_run, task_run
from prefect.states import Cancelled

from pftools.errors import DamagedStage
from pftools.report.overview import read_overview
from pftools.store.objects import patiently
from pftools_flows.artifacts import show_results
from pftools_flows.cancellation import stopping_when_cancelled
from pftools_flows.credentials import load_secrets
from pftools_flows.display import show_warning
from pftools_flows.faults import RETRY_DELAYS, is_passing
from pftools_flows.lifetime import end_with_serving_command, finish_despite_ctrl_c
from pftools_flows.plans import take_plan
from pftools_flows.settings import read_settings

_MOST_REPAIRS = 20  # each pass may come upon one more


def _task_name() -> str:
    return str(task_run.task_name).replace("_", " ").capitalize()


def _is_worth_retrying(_task: Any, _run: Any, state: Any) -> bool:
    return is_passing(state.data)


# The stage cache decides what runs again, so Prefect's own stays off.
stage_task = task(
    cache_policy=NO_CACHE,
    persist_result=False,
    task_run_name=_task_name,
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=RETRY_DELAYS,
    retry_condition_fn=_is_worth_retrying,
)


def study_flow(name: str) -> Callable[[Callable[..., str]], Any]:
    """Make a flow of a function that takes `study_file` and returns the output folder."""

    def decorate(function: Callable[..., str]) -> Any:
        @functools.wraps(function)
        def as_service(*arguments: Any, **options: Any) -> Any:
            end_with_serving_command()
            load_secrets(read_settings().secrets)
            try:
                with stopping_when_cancelled():
                    output = _mending_damage(lambda: function(*arguments, **options))
            except CancelledRun as cancelled:
                return Cancelled(message=str(cancelled))
            overview = patiently(lambda: read_overview(output))
            show_results(str(flow_run.name), overview, f"{output}/report.html")
            finish_despite_ctrl_c()
            return output

        return flow(name=name, flow_run_name=_name_from_file)(as_service)

    return decorate


def _mending_damage(run_study: Callable[[], str]) -> str:
    """A stage that turns out to be damaged is discarded, so the next pass builds it anew."""
    for _ in range(_MOST_REPAIRS):
        try:
            return run_study()
        except DamagedStage as damage:
            get_run_logger().warning("%s", damage)
            show_warning(str(damage))
    return run_study()


def planned(study_file: str, kind: str) -> Any:
    """The study in a file, checked against its inputs."""
    plan = check_the_inputs(study_file, kind)
    name_run(plan.study.name)
    for note in plan.notes:
        get_run_logger().warning("%s", note)
    return plan


@stage_task
def check_the_inputs(study_file: str, kind: str) -> Any:
    return take_plan(study_file, kind)


def name_run(name: str) -> None:
    context = FlowRunContext.get()
    if context and context.flow_run and context.flow_run.name != name:
        context.client.set_flow_run_name(context.flow_run.id, name)
        context.flow_run.name = name


def _name_from_file() -> str:
    """Until the study has been read, which may fail."""
    file = PurePosixPath(str(flow_run.parameters["study_file"]))
    return (file.parent.name if file.stem == "study" else "") or file.stem
