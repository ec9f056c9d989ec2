"""The tasks that describe the inputs, and publish the results, the models and the report."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from pftools.perspective.results import with_clusters
from pftools.progress import Progress
from pftools.store.nodes import read_nodes, write_tree
from pftools.store.stages import Stored
from pftools_flows.perspective.study.plan import Plan
from pftools_flows.publishing import publish_study
from pftools_flows.run import Run, stage_task


@stage_task
def describe_inputs(run: Run, plan: Plan, series: Mapping[str, Stored]) -> Stored:
    """A stage, so that the report of a run that fails later can draw on it."""
    usable = [series[scan.subject].info["usable_voxels"] for scan in plan.scans]
    subjects = xr.Dataset(
        {
            "membership": ("subject", [scan.group for scan in plan.scans]),
            "usable_voxels": ("subject", usable),
            "included": ("subject", [count > 0 for count in usable]),
        },
        coords={"subject": [scan.subject for scan in plan.scans]},
    )
    story = plan.segments[["onset", "offset", "text"]].rename_axis("segment").to_xarray()
    nodes = {"space": plan.space.to_dataset(), "subjects": subjects, "story": story}
    attrs = {"notes": plan.notes, "preparation": plan.preparation}

    def build(folder: Path, _: Progress) -> dict[str, Any]:
        write_tree(folder, nodes)
        return {"attrs": attrs}

    inputs = {f"the {name}": node.to_dict() for name, node in nodes.items()} | {"": attrs}
    stage = run.cache.stage("inputs", 1, list(inputs.values()), names=list(inputs))
    return run.stage("Describe the inputs", stage, build)


@stage_task
def publish_results(
    run: Run, plan: Plan, described: Stored, trained: Mapping[str, Stored], stages: Sequence[Stored]
) -> None:
    settings = plan.study.model_dump(mode="json")
    settings["bold"]["lag"] = plan.scans[0].lag  # what `auto` came to

    def collect(folder: Path, _key: str) -> dict[str, xr.Dataset]:
        for name, model in trained.items():
            shutil.copytree(model.folder, folder / "models" / name)
        nodes = read_nodes(*(stage.folder for stage in (described, *stages)))
        return with_clusters(nodes, settings["statistics"])

    attrs = {"study": settings} | described.info["attrs"]
    publish_study(run, attrs, [described, trained, stages], collect)
