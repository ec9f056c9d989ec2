"""The last task: the results, the saved models, the exports and the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pftools.encoding.model import load_encoding_model, save_model
from pftools.encoding.questions.published import model_node, publish_answers, published_space
from pftools.encoding.stories import Subject
from pftools.store.nodes import read_nodes
from pftools.store.stages import Stored
from pftools_flows.encoding.fitting import Model
from pftools_flows.encoding.plan import EncodingPlan
from pftools_flows.encoding.questions import QuestionModels
from pftools_flows.publishing import publish_study
from pftools_flows.run import Run, stage_task


@stage_task
def publish_encoding(
    run: Run,
    plan: EncodingPlan,
    models: Mapping[str, Mapping[str, Model]],
    scores: Mapping[str, Stored],
    questions: Mapping[str, QuestionModels],
) -> None:
    study = plan.study
    attrs = {
        "notes": plan.notes,
        "features": {name: space.describe() for name, space in study.features.items()},
    }
    facts = {one.name: _facts(plan, one, models[one.name]) for one in plan.subjects}

    def collect(folder: Path, key: str) -> dict[str, xr.Dataset]:
        nodes = read_nodes(*(stored.folder for stored in scores.values()))
        grids = {each.story.name: each.grid for one in plan.subjects for each in one.recordings}
        for name, own in questions.items():
            nodes[f"answers/{name}"] = publish_answers(own.answered, grids, folder, name, key)
        for subject in plan.subjects:
            node = f"encoding/{subject.name}"
            nodes[node] = _with_regions(nodes[node], subject).assign_attrs(facts[subject.name])
            nodes[f"space/{subject.name}"] = subject.space.to_dataset()
            for name, model in models[subject.name].items():
                spaces = {band: each.space for band, each in model.features.items()}
                for band in spaces.keys() & questions.keys():
                    spaces[band] = published_space(spaces[band], folder, band)
                home = folder / "models" / subject.name / name
                save_model(home, model.fit, spaces, subject.train[0].grid.tr, key)
                if asked := questions.get(name):
                    nodes[f"questions/{name}/{subject.name}"] = model_node(
                        load_encoding_model(home).weights(name),
                        asked.answered.answering.questions,
                        asked.selected.get(subject.name),
                        asked.curves.get(subject.name, {}),
                    )
        return nodes

    inputs = [scores, facts, [[one.regions, one.space.region_names] for one in plan.subjects]]
    inputs += [own.answered.stories for own in questions.values()]
    publish_study(run, attrs, inputs, collect)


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
        "preparation": subject.steps,
    }


def _with_regions(node: xr.Dataset, subject: Subject) -> xr.Dataset:
    if not subject.regions:
        return node
    flags = ("roi", "voxel"), np.stack(list(subject.regions.values()))
    return node.assign(in_roi=flags).assign_coords(roi=list(subject.regions))
