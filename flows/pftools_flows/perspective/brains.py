"""Tasks that read the scans and fan the statistics out over the cluster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from prefect import get_run_logger

from pftools.errors import InputError
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.ingestion import extraction_jobs, ingestion_jobs
from pftools.perspective.intersubject import select_voxels
from pftools.perspective.listeners import Listeners
from pftools.perspective.model_stages import read_embeddings
from pftools.perspective.robustness import robustness_node
from pftools.perspective.study import StudyTests, on_full_axis
from pftools.progress import Progress
from pftools.store.nodes import read_nodes, write_tree
from pftools.store.series import StoredSeries
from pftools.store.stages import Stored
from pftools_flows.perspective.designs import Design
from pftools_flows.perspective.study.plan import Plan
from pftools_flows.run import Run, stage_task


@stage_task
def read_scans(run: Run, plan: Plan) -> dict[str, Stored]:
    return run.stages(
        "Read the scans", ingestion_jobs(run.cache, plan.scans, plan.space, plan.time)
    )


def with_data(plan: Plan, series: Mapping[str, Stored]) -> dict[str, Stored]:
    """Leave out subjects without a usable voxel, and refuse a group that this empties."""
    kept = {subject: stored for subject, stored in series.items() if stored.info["usable_voxels"]}
    for subject in sorted(series.keys() - kept.keys()):
        get_run_logger().warning("%s is left out: every voxel is flat or missing.", subject)
    for group in plan.groups:
        members = {scan.subject for scan in plan.scans if scan.group == group}
        if len(members & kept.keys()) < 2:
            raise InputError(
                f"{plan.study.source}: bold.participants: the group {group!r} has fewer than two"
                f" subjects with data, as every voxel of {', '.join(sorted(members - kept.keys()))}"
                " is flat or missing. Check their files and the mask."
            )
    return kept


@stage_task
def select_locked_voxels(run: Run, plan: Plan, series: Mapping[str, Stored]) -> Stored:
    statistics = plan.study.statistics
    options: dict[str, Any] = {
        "groups": list(plan.groups),
        "q": statistics.selection_q,
        "skip": statistics.selection_skip,
        "story_onset": float(plan.segments["onset"].min()),
        "permutations": statistics.permutations,
        "max_permutations": statistics.max_selection_permutations,
        "seed": statistics.seed,
    }

    def build(folder: Path, progress: Progress) -> None:
        listeners = listeners_of(plan, series, np.arange(plan.space.size))
        node = select_voxels(listeners, execution=run.fanned_out(progress), **options)
        write_tree(folder, {"isc": node})

    inputs = [series, membership_of(plan, series), options]
    stage = run.cache.stage("isc", 2, inputs, names=("subject", "group of", ""))
    return run.stage("Select voxels by ISC", stage, build)


@stage_task
def gather_selected(run: Run, series: Mapping[str, Stored], isc: Stored) -> dict[str, Stored]:
    jobs = extraction_jobs(run.cache, series, selected_voxels(isc))
    return run.stages("Gather the selected voxels", jobs)


@stage_task
def test_voxels(
    run: Run,
    plan: Plan,
    node: str,
    design: Design,
    series: Mapping[str, Stored],
    isc: Stored,
    embeddings: Stored,
) -> Stored:
    voxels, analysis = selected_voxels(isc), ANALYSES[node]
    design = design if analysis.compares else replace(design, controls=[])

    def test(tests: StudyTests, progress: Progress) -> xr.Dataset:
        maps = analysis.test(tests, listeners_of(plan, series, voxels), run.fanned_out(progress))
        return on_full_axis(maps, plan.space.size)

    inputs = {"subject": series, "group of": membership_of(plan, series), "the voxels": voxels}
    return _study_test(
        run, plan, node, design, embeddings, inputs, test, analysis.title, analysis.version
    )


@stage_task
def test_ratings(run: Run, plan: Plan, design: Design, embeddings: Stored) -> Stored:
    ratings = plan.ratings
    assert ratings is not None

    def test(tests: StudyTests, _: Progress) -> xr.Dataset:
        return tests.ratings(ratings)

    inputs = {"the ratings": ratings.to_numpy()}
    return _study_test(run, plan, "ratings", design, embeddings, inputs, test, "Ratings", 1)


@stage_task
def compare_checks(
    run: Run, plan: Plan, own: Sequence[Stored], checks: Mapping[str, Sequence[Stored]]
) -> Stored:
    alpha = plan.study.statistics.alpha

    def read(stages: Sequence[Stored]) -> dict[str, xr.Dataset]:
        return read_nodes(*(stage.folder for stage in stages))

    def build(folder: Path, _: Progress) -> None:
        repeated = {name: read(stages) for name, stages in checks.items()}
        write_tree(folder, {"robustness": robustness_node(read(own), repeated, alpha)})

    stage = run.cache.stage("robustness", 1, [own, checks, alpha])
    return run.stage("Compare the checks", stage, build)


def _study_test(
    run: Run,
    plan: Plan,
    node: str,
    design: Design,
    embeddings: Stored,
    inputs: dict[str, Any],
    test: Callable[[StudyTests, Progress], xr.Dataset],
    title: str,
    version: int,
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
        write_tree(folder, {node: test(tests, progress)})

    times = plan.segments[["onset", "offset"]].to_numpy()
    inputs = inputs | {"the embeddings": embeddings, "the segments' times": times, "": options}
    stage = run.cache.stage(node, version, list(inputs.values()), names=list(inputs))
    return run.stage(", ".join(filter(None, [title, design.name])), stage, build)


def selected_voxels(isc: Stored) -> np.ndarray:
    return np.flatnonzero(read_nodes(isc.folder)["isc"]["selected"].values)


def membership_of(plan: Plan, series: Mapping[str, Stored]) -> dict[str, str]:
    return {scan.subject: scan.group for scan in plan.scans if scan.subject in series}


def listeners_of(plan: Plan, series: Mapping[str, Stored], voxels: np.ndarray) -> Listeners:
    arrays = {subject: StoredSeries.of(stored) for subject, stored in series.items()}
    return Listeners(arrays, membership_of(plan, series), plan.time, voxels)
