"""The last task: the results, the saved models, the exports and the report."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pftools import __version__
from pftools.encoding.model import save_model
from pftools.encoding.stories import Subject
from pftools.store.nodes import read_nodes
from pftools.store.output import is_published, publish
from pftools.store.results import open_results, write_results
from pftools.store.stages import Stored, digest
from pftools_flows.encoding.fitting import Model
from pftools_flows.encoding.plan import EncodingPlan
from pftools_flows.run import Run, stage_task

_PACKAGES = ("numpy", "scipy", "torch", "transformers", "xarray", "zarr", "dask", "prefect")
_TITLE = "Write the results"


@stage_task
def publish_encoding(
    run: Run,
    plan: EncodingPlan,
    models: Mapping[str, Mapping[str, Model]],
    scores: Mapping[str, Stored],
) -> None:
    study = plan.study
    attrs = study.model_dump(mode="json", include={"kind", "name", "synthetic"}) | {
        "study": study.model_dump(mode="json"),
        "notes": plan.notes,
        "features": {name: space.describe() for name, space in study.features.items()},
    }
    facts = {one.name: _facts(plan, one, models[one.name]) for one in plan.subjects}
    key = digest([__version__, attrs, scores, facts, [one.regions for one in plan.subjects]])

    def write(folder: Path) -> None:
        from pftools.report.publish import write_outputs

        nodes = read_nodes(*(stored.folder for stored in scores.values()))
        for subject in plan.subjects:
            node = f"encoding/{subject.name}"
            nodes[node] = _with_regions(nodes[node], subject).assign_attrs(facts[subject.name])
            nodes[f"space/{subject.name}"] = subject.space.to_dataset()
            for name, model in models[subject.name].items():
                spaces = {band: each.space for band, each in model.features.items()}
                home = folder / "models" / subject.name / name
                save_model(home, model.fit, spaces, subject.train[0].grid.tr, key)
        versions = {package: version(package) for package in _PACKAGES}
        write_results(folder, nodes, attrs | {"versions": versions}, key)
        write_outputs(open_results(folder), folder)

    if is_published(study.output, key):
        run.report_cached(_TITLE)
    else:
        with run.reporting(_TITLE):
            publish(study.output, write, key)


def _facts(plan: EncodingPlan, subject: Subject, models: Mapping[str, Model]) -> dict[str, Any]:
    design, ridge = next(iter(models.values())).fit.design, plan.study.ridge
    return {
        "tr": subject.train[0].grid.tr,
        "training_stories": [each.story.name for each in subject.train],
        "training_volumes": sum(each.grid.volumes for each in subject.train),
        "test_volumes": sum(each.grid.volumes for each in subject.test),
        "delays": design.info["delays"],
        "folds": design.info["folds"],
        "fold_by": "story" if ridge.folds_by_story(len(subject.train)) else "chunk",
        "alphas": ridge.penalties.tolist(),
        "axes_reversed": subject.axes_reversed,
    }


def _with_regions(node: xr.Dataset, subject: Subject) -> xr.Dataset:
    if not subject.regions:
        return node
    flags = ("roi", "voxel"), np.stack(list(subject.regions.values()))
    return node.assign(in_roi=flags).assign_coords(roi=list(subject.regions))
