"""The last task: the results, the models, the exports and the report."""

import shutil
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from pftools import __version__
from pftools.store.nodes import read_nodes
from pftools.store.output import is_published, publish
from pftools.store.results import open_results, write_results
from pftools.store.stages import Stored, digest
from pftools_flows.run import Run, stage_task
from pftools_flows.study import Plan

_PACKAGES = ("numpy", "scipy", "torch", "transformers", "xarray", "zarr", "dask", "prefect")
_TITLE = "Write the results"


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
    attrs = {
        "kind": study.kind,
        "name": study.name,
        "synthetic": study.synthetic,
        "study": settings,
        "notes": plan.notes,
        "preparation": plan.preparation,
    }
    key = digest(
        [
            __version__,
            attrs,
            series,
            trained,
            stages,
            [node.to_dict() for node in described.values()],
        ]
    )

    def write(folder: Path) -> None:
        from pftools.inference.clusters import cluster_table
        from pftools.report.publish import write_outputs

        nodes = described | read_nodes(*(stage.folder for stage in stages))
        statistics = study.statistics
        nodes["clusters"] = cluster_table(
            nodes, plan.space, statistics.alpha, statistics.cluster_extent, statistics.cluster_area
        )
        versions = {package: version(package) for package in _PACKAGES}
        write_results(folder, nodes, attrs | {"versions": versions}, key)
        write_outputs(open_results(folder), folder)
        for name, model in trained.items():
            shutil.copytree(model.folder, folder / "models" / name)

    if is_published(study.output, key):
        run.report_cached(_TITLE)
    else:
        with run.reporting(_TITLE):
            publish(study.output, write, key)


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
