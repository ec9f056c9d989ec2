"""Tasks that extract features, read responses and fit models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pftools.encoding.design_stages import Band, design_job, spectrum_jobs
from pftools.encoding.feature_stages import Layers, plan_extraction
from pftools.encoding.features.base import FeatureSpace, loaded
from pftools.encoding.fit_stages import Fit, Fitting
from pftools.encoding.kernels.ridge import band_candidates
from pftools.encoding.responses import response_jobs
from pftools.encoding.settings import RidgeSettings
from pftools.encoding.stories import Story, Subject
from pftools.errors import InputError
from pftools.store.stages import Stored
from pftools_flows.run import Run, stage_task


@dataclass(frozen=True)
class Features:
    """A space, and the events of its layers in each story."""

    space: FeatureSpace
    events: Mapping[str, Layers]
    units: list[int] | None = None  # those that selection kept

    def at(self, layers: list[int]) -> Features:
        is_all = layers == self.space.layers
        space = self.space if is_all else self.space.model_copy(update={"layer": layers})
        return replace(self, space=space)

    def band(self) -> Band:
        layers = self.space.layers
        events = {story: [own[layer] for layer in layers] for story, own in self.events.items()}
        return Band(events, self.space.components, self.units)


@dataclass(frozen=True)
class Model:
    """One person's fit, and the mean cross-validated R² of each layer if there was a choice."""

    features: dict[str, Features]
    fit: Fit
    layer_scores: dict[int, float]


@stage_task
def extract_features(
    run: Run, name: str, space: FeatureSpace, stories: Mapping[str, Story]
) -> Features:
    extractions = {
        story: plan_extraction(run.cache, space, told, run.settings.device)
        for story, told in stories.items()
    }
    found = {story: layers for story, each in extractions.items() if (layers := each.find())}
    jobs = {story: each.job() for story, each in extractions.items() if story not in found}
    try:
        (run.on_devices if space.runs_a_model else run.stages)(f"Features: {name}", jobs)
    finally:
        loaded.cache_clear()
    return Features(space, found | {story: extractions[story].find() or {} for story in jobs})


@stage_task
def read_responses(run: Run, subject: Subject) -> dict[str, Stored]:
    return run.stages(f"{subject.name}: read the responses", response_jobs(run.cache, subject))


@stage_task
def fit_model(
    run: Run,
    subject: Subject,
    name: str,
    features: Mapping[str, Features],
    training: list[Stored],
    ridge: RidgeSettings,
) -> Model:
    """A single space may offer several layers, between which cross-validation decides."""
    chosen, scores, title = dict(features), {}, f"{subject.name}: {name}"
    if name in features and len(choices := features[name].space.choices) > 1:
        for (layer,) in choices:
            tried = {name: features[name].at([layer])}
            fit = fit_ridge(run, subject, f"{title}, layer {layer}", tried, training, ridge, False)
            scores[layer] = fit.mean_score
        chosen[name] = features[name].at([max(scores, key=scores.__getitem__)])
    fit = fit_ridge(run, subject, title, chosen, training, ridge, True)
    if np.isnan(fit.mean_score):
        raise InputError(
            f"No voxel of {subject.name} has data in most of its training volumes. Exclude the "
            "stories whose responses are missing."
        )
    return Model(chosen, fit, scores)


def make_design(
    run: Run, subject: Subject, title: str, bands: list[Band], ridge: RidgeSettings
) -> Stored:
    stage, build = design_job(run.cache, subject, bands, ridge)
    return stage.find() or run.stage(f"{title}, design", stage, lambda folder, _: build(folder))


def fit_ridge(
    run: Run,
    subject: Subject,
    title: str,
    features: Mapping[str, Features],
    training: list[Stored],
    ridge: RidgeSettings,
    refit: bool,
) -> Fit:
    design = make_design(run, subject, title, [each.band() for each in features.values()], ridge)
    gammas = band_candidates(len(features), ridge.candidates)
    fitting = Fitting(design, training, ridge.penalties, gammas, refit)
    spectra = {}
    if not all(block.find() for block in fitting.stages(run.cache).values()):
        jobs = spectrum_jobs(run.cache, design, gammas, float(ridge.penalties.min()))
        spectra = run.stages(f"{title}, decompositions", jobs)
    device = run.settings.statistics_device
    jobs = fitting.jobs(run.cache, spectra, device)
    return Fit(design, list(run.stages(f"{title}, ridge", jobs, device).values()))
