"""From a fitted encoding model to a decoder: voxels, noise, word rate and vocabulary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pftools.decoding.decoder import Decoder, Meaning
from pftools.decoding.familiarity import Familiarity
from pftools.decoding.layouts import layout_of
from pftools.decoding.noise import left_out_residuals, noise_covariance, whiten
from pftools.decoding.regression import leading, relatedness
from pftools.decoding.settings import RATE_REGIONS, TrainingOptions
from pftools.decoding.vocabulary import Vocabulary, feature_changes
from pftools.decoding.word_rate import RateModel, word_rate
from pftools.encoding.design import delayed
from pftools.encoding.design_stages import map_array, read_scaling
from pftools.encoding.feature_stages import read_events
from pftools.encoding.features.language import Language
from pftools.encoding.fit_stages import Fit
from pftools.encoding.kernels.forms import band_slices
from pftools.encoding.kernels.spectrum import Spectrum
from pftools.encoding.stories import Story, Subject
from pftools.inputs.words.overlap import phrases_of
from pftools.inputs.words.segmenting import join_clitics
from pftools.store.series import StoredSeries
from pftools.store.stages import Stored


@dataclass(frozen=True, eq=False)
class Listening:
    """A person's training stories, with the stage of their responses to each."""

    subject: Subject
    responses: Mapping[str, Stored]

    def read(self, story: str, voxels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(voxel, volume) z-scores."""
        return np.asarray(StoredSeries.of(self.responses[story])[voxels])

    @property
    def texts(self) -> dict[str, Sequence[str]]:
        told = (each.story for each in self.subject.train)
        return {story.name: words_of(story) for story in told if story.name in self.responses}

    def familiarity(self, voxels: np.ndarray, other_phrases: np.ndarray) -> Familiarity:
        witnesses = Familiarity.witnesses(voxels)
        traces = {story: self.read(story, witnesses) for story in self.texts}
        heard = phrases_of(
            each.story.text for each in self.subject.train if each.story.name in traces
        )
        return Familiarity.of(traces, witnesses, np.union1d(heard, other_phrases))


def words_of(story: Story) -> list[str]:
    """As a language model reads them."""
    return list(join_clitics(story.words)["word"])


def train_decoder(
    person: Listening,
    language: Language,
    features: Mapping[str, Stored],
    fit: Fit,
    spectrum: Spectrum,
    options: TrainingOptions,
    tuning_texts: Sequence[str] = (),
) -> Decoder:
    """`spectrum` is that of all rows of the fit's design."""
    subject, delays, texts = person.subject, fit.design.info["delays"], person.texts
    score = np.asarray(fit["cv_r2"])
    voxels = leading(score, options.voxels)
    weights = _rows(fit, "weights", voxels)
    residuals = _left_out(person, fit, spectrum, voxels, weights)
    whitened, curvature = whiten(weights, noise_covariance(residuals, len(voxels)))

    scaling = read_scaling(fit.design, 0)
    total = sum(read_events(features[story]).values.sum(axis=0, dtype=float) for story in texts)
    mean_word = np.asarray(total / sum(map(len, texts.values())), np.float32)

    def changes() -> Iterator[tuple[Sequence[str], np.ndarray]]:
        for story, words in texts.items():
            yield words, feature_changes(scaling, mean_word, read_events(features[story]).values)

    vocabulary = Vocabulary.fit(list(texts.values()), changes, options.min_count)
    return Decoder(
        subject=subject.name,
        tr=subject.train[0].grid.tr,
        size=subject.space.size,
        layout=layout_of(subject.space),
        voxels=voxels,
        filter=whitened,
        rates=_rate_models(person, delays, np.isfinite(score), options.rate_voxels),
        meaning=Meaning(
            language,
            language.identity(),
            scaling,
            mean_word,
            vocabulary,
            delays,
            curvature,
            bool(tuning_texts),
        ),
        familiarity=person.familiarity(voxels, phrases_of(tuning_texts)),
        intake=subject.intake,
    )


def rate_regions(subject: Subject) -> dict[str, np.ndarray]:
    """Those of a person's regions that tell when words come, in whatever letter case."""
    named = {name.casefold(): flags for name, flags in subject.regions.items()}
    return {name: named[name] for name in sorted(named.keys() & RATE_REGIONS.values())}


def _rows(fit: Fit, name: str, voxels: np.ndarray) -> np.ndarray:
    blocks = band_slices([block.info["voxels"] for block in fit.blocks])
    return np.concatenate(
        [
            map_array(block, name)[voxels[(voxels >= at.start) & (voxels < at.stop)] - at.start]
            for block, at in zip(fit.blocks, blocks, strict=True)
        ]
    )


def _left_out(
    person: Listening, fit: Fit, spectrum: Spectrum, voxels: np.ndarray, weights: np.ndarray
) -> Iterator[np.ndarray]:
    """Story by story. A single story is left out fold by fold."""
    x, alphas = map_array(fit.design, "train"), _rows(fit, "alpha", voxels)
    stories, fold_of = person.subject.train, map_array(fit.design, "fold_of")
    for each, rows in zip(stories, band_slices([s.grid.volumes for s in stories]), strict=True):
        residuals = person.read(each.story.name, voxels).T - x[rows] @ weights.T
        if fit.design.info["form"] == "Primal":
            scores = x[rows] @ spectrum.vectors
        else:
            scores = spectrum.vectors[rows] * np.sqrt(spectrum.values)
        parts = [slice(None)] if len(stories) > 1 else [fold_of == at for at in set(fold_of)]
        for part in parts:
            yield left_out_residuals(residuals[part], scores[part], spectrum.values, alphas)


def _rate_models(
    person: Listening, delays: Sequence[int], is_usable: np.ndarray, count: int
) -> dict[str, RateModel]:
    """Each from its region, or else from anywhere; but nothing is heard in silence."""
    stories, regions = person.subject.train, rate_regions(person.subject)
    rates = {each.story.name: word_rate(each.story.word_times, each.grid) for each in stories}
    related = relatedness(
        (person.read(story), delayed(rate[:, None] - rate.mean(), delays))
        for story, rate in rates.items()
    )

    def fit(allowed: np.ndarray) -> RateModel:
        voxels = leading(np.where(allowed & is_usable, related, np.nan), count)
        responses = [person.read(story, voxels).T for story in rates]
        return RateModel.fit(voxels, responses, list(rates.values()), delays)

    auditory = regions.get("auditory", is_usable)
    speech = regions.get("speech", ~auditory if "auditory" in regions else is_usable)
    heard = fit(auditory)
    is_apart = (speech & is_usable).any() and (speech != auditory).any()
    return {"auditory": heard, "speech": fit(speech) if is_apart else heard}
