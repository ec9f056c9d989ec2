"""A decoder's training, against refits and inverses in voxel space."""

import dataclasses

import numpy as np
import pytest

from pftools.decoding.prior.tuning import tune_prior
from pftools.decoding.saving import load_decoder, save_decoder
from pftools.decoding.settings import PriorTuning, TrainingOptions
from pftools.decoding.training import Listening, train_decoder
from pftools.decoding.vocabulary import count_words
from pftools.encoding.datasets.lebel import Lebel
from pftools.encoding.design_stages import (
    Band,
    design_job,
    map_array,
    open_spectrum,
    spectrum_jobs,
    spectrum_name,
)
from pftools.encoding.feature_stages import plan_extraction
from pftools.encoding.features.language import Language
from pftools.encoding.fit_stages import Fit, Fitting
from pftools.encoding.responses import response_jobs
from pftools.encoding.settings import RidgeSettings
from pftools.simulate.decoding import REGIONS, SUBJECT, Scene, simulate_person
from pftools.store.stages import Cache


def built(jobs):
    return {name: stage.ensure(build) for name, (stage, build) in jobs.items()}


def train(folder, model, lengths):
    space, cache = Language(model=model, layer=[1], context=8), Cache(folder / "cache")
    scenes = {f"story{at}": Scene(volumes) for at, volumes in enumerate([50, *lengths])}
    simulate_person(folder, space, scenes=scenes)
    regions = {SUBJECT: {"auditory": folder / "auditory.txt"}}
    (subject,), _ = Lebel(root=folder / "stories", test_stories=["story0"], regions=regions).open()
    subject, ridge, gammas = dataclasses.replace(subject, test=[]), RidgeSettings(), np.ones((1, 1))
    responses = built(response_jobs(cache, subject))
    told = (each.story for each in subject.train)
    events = built({story.name: plan_extraction(cache, space, story).job() for story in told})
    band = Band({story: [stored] for story, stored in events.items()})
    design = built({0: design_job(cache, subject, [band], ridge)})[0]
    spectra = built(spectrum_jobs(cache, design, gammas, 1.0))
    fitting = Fitting(design, list(responses.values()), ridge.penalties, gammas)
    fit = Fit(design, list(built(fitting.jobs(cache, spectra)).values()))
    person, options = Listening(subject, responses), TrainingOptions(voxels=12, rate_voxels=20)
    spectrum = open_spectrum(spectra[spectrum_name(0, None)])
    return train_decoder(person, space, events, fit, spectrum, options), person, fit


@pytest.mark.parametrize(
    ("lengths", "form"), [([90, 80, 70], "Primal"), ([50, 40], "Dual"), ([100], "Dual")]
)
def test_the_saved_decoder_holds_the_weights_whitened_by_left_out_noise(
    tmp_path, tiny_model, lengths, form
):
    trained, person, fit = train(tmp_path, tiny_model(), lengths)
    save_decoder(tmp_path / "decoder", trained, "key")
    decoder, scores = load_decoder(tmp_path / "decoder"), np.asarray(fit["cv_r2"])
    assert fit.design.info["form"] == form
    assert sorted(decoder.voxels) == sorted(np.argsort(-scores)[:12])

    x = map_array(fit.design, "train").astype(float)
    y = np.hstack([person.read(story, decoder.voxels) for story in person.responses]).T
    alphas = np.asarray(fit["alpha"])[decoder.voxels]

    def weights(rows):
        gram, penalty = x[rows].T @ x[rows], alphas[:, None, None] * np.eye(x.shape[1])
        return np.linalg.solve(gram + penalty, (y[rows].T @ x[rows])[..., None])[..., 0]

    part_of = np.repeat(range(len(lengths)), lengths)
    part_of = part_of if len(lengths) > 1 else map_array(fit.design, "fold_of")
    held = [part_of == part for part in set(part_of)]
    each = [np.cov((y[rows] - x[rows] @ weights(~rows).T).T) for rows in held]
    sigma = np.mean([cov / cov.diagonal().mean() for cov in each], axis=0)
    expected = np.linalg.solve(sigma / 3 + 2 * np.eye(12) / 3, weights(slice(None)))
    np.testing.assert_allclose(decoder.filter, expected, atol=1e-3 * np.abs(expected).max())

    assert decoder.rates["auditory"].voxels.max() < REGIONS["auditory"].stop
    assert decoder.rates["speech"].voxels.min() >= REGIONS["auditory"].stop


def test_the_vocabulary_has_repeated_words_and_no_rare_letters():
    text = [*(f"word{at % 10}" for at in range(1000)), *"aaaaaaaarr", "once", "雨", "雨"]
    assert set(count_words([text], 2)) == {*(f"word{at}" for at in range(10)), "a", "雨"}


def test_fine_tuning_teaches_the_prior_its_corpus(tmp_path, tiny_model):
    options = PriorTuning(epochs=3, learning_rate=1e-2, batch_size=4)
    corpus = ["the dog ran home and the cat saw it " * 40]
    perplexity = tune_prior(tiny_model(), corpus, 8, options, tmp_path / "tuned")
    assert perplexity[-1] < min(perplexity[0] / 5, 20)
    again = options.model_copy(update={"epochs": 1, "learning_rate": 1e-9, "trained_layers": 1})
    kept = tune_prior(str(tmp_path / "tuned"), corpus, 8, again, tmp_path / "again")
    assert kept[0] == pytest.approx(min(perplexity), rel=1e-2)
