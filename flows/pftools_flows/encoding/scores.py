"""The task that scores a person's models. No fit or choice reads the test stories' responses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.encoding.responses import JoinedSeries, read_ceiling, repeat_jobs
from pftools.encoding.scoring import compare_predictions, partition_variance, score_predictions
from pftools.encoding.stories import Subject
from pftools.errors import InputError
from pftools.progress import Progress
from pftools.store.nodes import write_tree
from pftools.store.stages import Stored
from pftools_flows.encoding.fitting import Model
from pftools_flows.encoding.study import EncodingStudy
from pftools_flows.run import Run, stage_task

_STANDARD_ERRORS = 3  # of a cross-validated r, above which a voxel counts as promising


@stage_task
def score_subject(
    run: Run,
    study: EncodingStudy,
    subject: Subject,
    models: Mapping[str, Model],
    test: Sequence[Stored],
) -> Stored:
    volumes = {each.story.name: each.grid.volumes for each in subject.test}
    jobs = repeat_jobs(run.cache, subject)
    shares = list(run.stages(f"{subject.name}: noise ceiling", jobs).values()) if jobs else []
    options = study.statistics.model_dump(include={"permutations", "seed"})
    options["tr"] = subject.test[0].grid.tr
    finer = options | study.statistics.model_dump(include={"alpha", "max_permutations"})

    def build(folder: Path, progress: Progress) -> None:
        predictions = {name: model.fit["predicted"] for name, model in models.items()}
        series, execution = (JoinedSeries.of(test), predictions, volumes), run.fanned_out(progress)
        node = score_predictions(*series, execution=execution.share(0, 2), **finer)
        if node["r"].isnull().all():
            raise InputError(
                f"No voxel of {subject.name} has data in both its training and its test stories. "
                "Check the responses."
            )
        node.update(_training(models))
        if study.pairs:
            chance = _STANDARD_ERRORS**2 / sum(each.grid.volumes for each in subject.train)
            promising = dict(zip(models, node["cv_r2"].values > chance, strict=True))
            paired = compare_predictions(
                *series,
                study.pairs,
                promising=promising,
                execution=execution.share(1, 2),
                **options,
            )
            node.update(paired)
        node.update(partition_variance(node["r2"], study.models))
        if shares:
            ceiling = xr.DataArray(read_ceiling(shares, list(volumes.values())), dims="voxel")
            node["ceiling"] = ceiling.where(node["r"].notnull().any("features"))
            node["r_normalised"] = node["r"] / node["ceiling"]
        write_tree(folder, {f"encoding/{subject.name}": node})

    fits = {name: [model.fit.blocks, model.layer_scores] for name, model in models.items()}
    inputs = [subject.name, volumes, test, shares, fits, study.models, study.pairs, finer]
    names = "subject", "", "the test responses", "the repeats", "the fits", "", "comparisons", ""
    stage = run.cache.stage("encoding", 8, inputs, names=names)
    return run.stage(f"{subject.name}: scores", stage, build)


def _training(models: Mapping[str, Model]) -> xr.Dataset:
    """What cross-validation on the training stories found."""
    variables: dict[str, Any] = {
        name: (("features", "voxel"), [np.asarray(model.fit[name]) for model in models.values()])
        for name in ("cv_r2", "alpha")
    }
    widths = [sum(model.fit.design.info["widths"]) for model in models.values()]
    chosen = [
        model.features[name].space.layers[0] if model.layer_scores else -1
        for name, model in models.items()
    ]
    variables |= {"columns": ("features", widths), "chosen_layer": ("features", chosen)}
    node = xr.Dataset(variables, {"features": list(models)})
    curves = pd.DataFrame([model.layer_scores for model in models.values()]).sort_index(axis=1)
    if curves.size:
        node["layer_cv_r2"] = ("features", "layer"), curves.to_numpy()
        node = node.assign_coords(layer=list(curves.columns))
    return node
