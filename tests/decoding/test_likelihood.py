"""The likelihood and the noise model, against their definitions in voxel space."""

import numpy as np
import pytest

from pftools.decoding.noise import left_out_residuals, noise_covariance, whiten
from pftools.decoding.search.likelihood import Likelihood
from pftools.decoding.word_rate import RateModel, spread_words, word_rate
from pftools.encoding.stories import Grid

UNITS, VOXELS = 5, 30


def direct(vectors, times, grid, delays, weights, precision, responses):
    """−½ Σₜ (Wᵀxₜ − rₜ)ᵀ P (Wᵀxₜ − rₜ), with nothing of the library's."""
    u = (grid.times[:, None] - times) / grid.tr
    features = (np.sinc(u) * np.sinc(u / 3) * (np.abs(u) <= 3)) @ vectors
    total = 0
    for t in range(grid.volumes):
        x = np.concatenate([features[t - d] if t >= d else np.zeros(UNITS) for d in delays])
        total -= (weights @ x - responses[t]) @ precision @ (weights @ x - responses[t]) / 2
    return total


@pytest.mark.parametrize("delays", [[1, 2, 3, 4], [0, 3, 7], [2]])
def test_the_fast_likelihood_is_the_direct_one_from_the_first_word_to_the_last(random, delays):
    grid = Grid(11.0, 2.0, 30)
    times = spread_words(random.choice([0, 0, 1, 3], 30) * (np.arange(30) // 10 != 1) + 0.0, grid)
    times = np.sort([10.2, *times, 69.9])
    weights = random.standard_normal((VOXELS, len(delays) * UNITS))
    root = random.standard_normal((VOXELS, VOXELS))
    precision, responses = root @ root.T / VOXELS, random.standard_normal((30, VOXELS))
    mean_word = random.standard_normal(UNITS)
    resting = np.outer(word_rate(times, grid), mean_word)
    fast = Likelihood(
        responses @ precision @ weights,
        weights.T @ precision @ weights,
        resting,
        delays,
        times,
        grid,
    )
    beam = np.tile(mean_word, (1, len(times), 1))
    problem = times, grid, delays, weights, precision, responses
    start = direct(beam[0], *problem)
    for word in range(len(times)):
        parents, changes = random.integers(len(beam), size=3), random.standard_normal((3, UNITS))
        fast.begin(word)
        scores = fast.score(parents, changes)
        by_parent, chosen = random.standard_normal((len(beam), UNITS)), np.array([2, 0, 2])
        np.testing.assert_allclose(
            fast.score_sums(parents, by_parent, chosen, changes),
            fast.score(parents, by_parent[parents] + changes[chosen]),
            rtol=1e-6,
        )
        beam = beam[parents]
        beam[:, word] += changes
        expected = [direct(vectors, *problem) for vectors in beam]
        np.testing.assert_allclose(start + scores, expected, rtol=1e-6)
        fast.advance(parents, changes, scores)


def test_left_out_residuals_are_those_of_a_refit(random):
    x, y = random.standard_normal((90, 12)), random.standard_normal((90, 4))
    alphas, story, others = np.array([1.0, 30, 1, 900]), slice(0, 25), slice(25, None)

    def residuals(rows):
        gram = x[rows].T @ x[rows]
        solved = [np.linalg.solve(gram + a * np.eye(12), x[rows].T @ y[rows]) for a in alphas]
        return y[story] - x[story] @ np.array([w[:, at] for at, w in enumerate(solved)]).T

    values, vectors = np.linalg.eigh(x.T @ x)
    found = left_out_residuals(residuals(slice(None)), x[story] @ vectors, values, alphas)
    np.testing.assert_allclose(found, residuals(others), atol=1e-10)


def test_the_precision_is_the_papers(random):
    mixing = random.standard_normal((8, 8))
    stories = [(random.standard_normal((n, 8)) @ mixing * n + 1).astype("f4") for n in (20, 50)]
    each = [np.cov(story.T) for story in stories]
    sigma = np.mean([cov / cov.diagonal().mean() for cov in each], axis=0)
    precision = np.linalg.inv(sigma / 3 + 2 * np.eye(8) / 3)
    weights = random.standard_normal((8, 3), np.float32)
    whitened, curvature = whiten(weights, noise_covariance(stories, 8))
    np.testing.assert_allclose(whitened, precision @ weights, atol=1e-5)
    np.testing.assert_allclose(curvature, weights.T @ precision @ weights, atol=1e-4)


def test_words_are_spread_evenly_over_their_volume():
    times = spread_words(np.array([2.2, -3, 0.4, 0.6, 4]), Grid(11, 2, 5))
    np.testing.assert_allclose(times, [10.5, 11.5, 17, 18.25, 18.75, 19.25, 19.75])


def test_the_word_rate_is_read_from_later_volumes(random):
    rates = random.poisson(5, (3, 200)).astype(float)
    stories = [np.column_stack([np.roll(r - 5, 2), random.standard_normal(200)]) for r in rates]
    model = RateModel.fit(np.array([0, 1]), stories[:2], rates[:2], [1, 2, 3])
    np.testing.assert_allclose(model.predict(stories[2], [1, 2, 3])[:-2], rates[2, :-2], atol=0.5)
