"""The last task: the results, the models, the exports and the report."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import xarray as xr

from pftools.store.nodes import read_nodes
from pftools.store.stages import Stored
from pftools_flows.publishing import publish_study
from pftools_flows.run import Run, stage_task
from pftools_flows.study import Plan


@stage_task
def publish_results(
    run: Run,
    plan: Plan,
    series: Mapping[str, Stored],
    trained: Mapping[str, Stored],
    stages: Sequence[Stored],
) -> None:
    study = plan.study
    described = _describe_inputs(plan, series)
    settings = study.model_dump(mode="json")
    settings["bold"]["lag"] = plan.scans[0].lag  # what `auto` came to
    attrs = {"study": settings, "notes": plan.notes, "preparation": plan.preparation}

    def collect(folder: Path, _key: str) -> dict[str, xr.Dataset]:
        from pftools.inference.clusters import cluster_table

        for name, model in trained.items():
            shutil.copytree(model.folder, folder / "models" / name)
        nodes = described | read_nodes(*(stage.folder for stage in stages))
        statistics = study.statistics
        nodes["clusters"] = cluster_table(
            nodes, plan.space, statistics.alpha, statistics.cluster_extent, statistics.cluster_area
        )
        return nodes

    inputs = [series, trained, stages, [node.to_dict() for node in described.values()]]
    publish_study(run, attrs, inputs, collect)


def _describe_inputs(plan: Plan, series: Mapping[str, Stored]) -> dict[str, xr.Dataset]:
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
    return {"space": plan.space.to_dataset(), "subjects": subjects, "story": story}
