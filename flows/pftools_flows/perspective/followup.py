"""Tasks that help to judge the maps: data quality, the controls, and the regions' series."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pftools.perspective.advantage import advantage_node
from pftools.perspective.model_stages import read_embeddings
from pftools.perspective.quality import quality_node
from pftools.perspective.study import StudyTests, on_full_axis
from pftools.progress import Progress
from pftools.store.nodes import read_nodes, write_tree
from pftools.store.stages import Stage, Stored
from pftools_flows.perspective.brains import listeners_of, membership_of, selected_voxels
from pftools_flows.perspective.designs import Design
from pftools_flows.perspective.study.plan import Plan
from pftools_flows.run import Run, stage_task

Series = Mapping[str, Stored]


@stage_task
def measure_quality(run: Run, plan: Plan, whole: Series, selected: Series) -> Stored:
    """In the selected voxels. If there are none, the cause is sought in all."""
    voxels = next(iter(selected.values())).info["shape"][0]
    series = selected if voxels else whole

    def build(folder: Path, progress: Progress) -> None:
        run.fanned_out(progress)  # the workers read the series
        listeners = listeners_of(plan, series, np.arange(voxels or plan.space.size))
        write_tree(folder, {"quality": quality_node(listeners)})

    return run.stage("Data quality", _stage(run, plan, "quality", series, {}), build)


@stage_task
def test_against_controls(
    run: Run, plan: Plan, design: Design, series: Series, isc: Stored, embeddings: Stored
) -> Stored:
    options: dict[str, Any] = {
        "groups": design.groups,
        "controls": design.controls,
        "components": design.components,
        "permutations": plan.study.statistics.permutations,
        "seed": plan.study.statistics.seed,
    }

    def build(folder: Path, progress: Progress) -> None:
        tests = StudyTests(plan.segments, read_embeddings(embeddings), **options)
        listeners = listeners_of(plan, series, selected_voxels(isc))
        node = advantage_node(tests, listeners, plan.ratings, run.fanned_out(progress))
        write_tree(folder, {"advantage": on_full_axis(node, plan.space.size)} if node else {})

    inputs = {
        "the embeddings": embeddings,
        "the segments' times": plan.segments[["onset", "offset"]].to_numpy(),
        "the ratings": None if plan.ratings is None else plan.ratings.to_numpy(),
        "": options,
    }
    stage = _stage(run, plan, "advantage", series, inputs, version=2)
    return run.stage("The study against its controls", stage, build)


@stage_task
def trace_regions(
    run: Run, plan: Plan, series: Series, isc: Stored, described: Stored, distance: Stored
) -> Stored:
    limits = plan.study.statistics.model_dump(include={"alpha", "cluster_extent", "cluster_area"})

    def build(folder: Path, progress: Progress) -> None:
        from pftools.perspective.regional import regional_node
        from pftools.perspective.results import with_clusters

        run.fanned_out(progress)  # the workers read the series
        nodes = with_clusters(read_nodes(described.folder, distance.folder), limits)
        listeners = listeners_of(plan, series, selected_voxels(isc))
        node = regional_node(listeners, list(plan.groups), nodes, limits["alpha"])
        write_tree(folder, {"regional": node} if node else {})

    inputs = {"the inputs": described, "the distance map": distance, "": limits}
    return run.stage("Regional series", _stage(run, plan, "regional", series, inputs), build)


def _stage(
    run: Run, plan: Plan, name: str, series: Series, inputs: dict[str, Any], version: int = 1
) -> Stage:
    inputs = {"subject": series, "group of": membership_of(plan, series)} | inputs
    return run.cache.stage(name, version, list(inputs.values()), names=list(inputs))
