"""Selection against scikit-learn on the raw rows, and against planted questions."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.stats import zscore
from sklearn.linear_model import MultiTaskElasticNet

from pftools.encoding.design import delayed
from pftools.encoding.folds import folds_by_group
from pftools.encoding.questions.components import principal_components
from pftools.encoding.questions.selection import Listener, select_questions, weight_sizes
from pftools.encoding.settings import Selection
from pftools.errors import InputError

QUESTIONS, VOLUMES, VOXELS = 24, 200, 150
PLANTED = [1, 4, 9, 16, 20]


def answers(story):
    """Slow, rare and correlated: each planted question has a decoy that shares half its cause."""
    random = np.random.default_rng([7, story])
    causes = zscore(gaussian_filter1d(random.standard_normal((VOLUMES, QUESTIONS)), 1, axis=0))
    causes[:, np.add(PLANTED, 1)] += causes[:, PLANTED]
    rows = zscore(1 / (1 + np.exp(1 - 2 * zscore(causes))))
    rows[:, 0] = 0  # nobody ever says yes
    return rows


def listener(seed, planted=PLANTED, stories=range(8)):
    random = np.random.default_rng(seed)
    design = np.vstack([delayed(answers(story), [1, 2, 3]) for story in stories])
    design = design.reshape(-1, 3, QUESTIONS).astype(np.float32)
    drive = np.einsum("tdq,d->tq", design[:, :, planted], [0.3, 0.6, 0.2])
    tuning = random.standard_normal((len(planted), VOXELS)) * (random.random(VOXELS) < 0.4)
    noise = zscore(gaussian_filter1d(random.standard_normal((len(design), VOXELS)), 0.7, axis=0))
    responses = zscore(0.12 * drive @ tuning + noise).astype(np.float32)
    folds = folds_by_group(np.repeat(stories, VOLUMES), 4)
    volumes = {str(story): VOLUMES for story in stories}
    return Listener(design, principal_components(responses.T, 20), volumes, folds)


@pytest.mark.parametrize("seed", range(2))
def test_one_elastic_net_finds_the_planted_questions_and_at_most_a_look_alike(seed):
    kept = set(select_questions([listener(seed)], Selection(method="elastic_net")).first())
    assert kept >= set(PLANTED)
    assert kept - set(PLANTED) in [set(), *({planted + 1} for planted in PLANTED)]


@pytest.mark.parametrize("seed", range(3))
def test_stability_keeps_the_planted_questions_and_rejects_every_decoy(seed):
    selected = select_questions([listener(seed)], Selection(), seed)
    assert selected.first() == PLANTED
    assert selected.order[-1] == 0
    assert selected.cv_r2[1] < selected.cv_r2[3] < selected.cv_r2[5] > selected.cv_r2[QUESTIONS]


def test_across_people_with_other_stories_it_keeps_what_either_follows():
    people = [listener(0, PLANTED[:3]), listener(1, PLANTED[2:], range(3, 12))]
    assert select_questions(people, Selection()).first() == PLANTED
    assert select_questions(people[1:], Selection()).first() == PLANTED[2:]


def test_a_limit_is_kept():
    selected = select_questions([listener(0)], Selection(method="elastic_net", at_most=2))
    assert selected.count == 2
    assert set(selected.first()) < set(PLANTED)
    with pytest.raises(InputError, match="Lower"):
        select_questions([listener(0)], Selection(strength=50))


@pytest.mark.parametrize("strength", [0.3, 0.125])
def test_a_fixed_strength_keeps_what_scikit_learn_keeps_on_the_joined_rows(strength):
    people = [listener(0), listener(1)]
    x = people[0].design.reshape(len(people[0].design), -1).astype(float)
    y = np.hstack([each.components for each in people]).astype(float)
    net = MultiTaskElasticNet(strength, l1_ratio=0.9, fit_intercept=False, tol=1e-8).fit(x, y)
    expected = np.linalg.norm(net.coef_.reshape(-1, QUESTIONS), axis=0)
    found = weight_sizes(x.T @ x / len(x), x.T @ y / len(x), np.array([strength]), QUESTIONS)[0]
    np.testing.assert_allclose(found, expected, atol=2e-3)
    settings = Selection(method="elastic_net", strength=strength)
    assert select_questions(people, settings).first() == list(np.flatnonzero(expected))


def test_more_components_than_columns_change_nothing():
    one = listener(0)
    x, y = one.design[:, 1, 1:7].astype(float), one.components.astype(float)
    net = MultiTaskElasticNet(0.15, l1_ratio=0.9, fit_intercept=False, tol=1e-8).fit(x, y)
    found = weight_sizes(x.T @ x / len(x), x.T @ y / len(x), np.array([0.15]), 6)[0]
    assert found.any()
    np.testing.assert_allclose(found, np.linalg.norm(net.coef_, axis=0), atol=2e-3)


def test_components_are_those_of_the_svd_across_blocks_of_voxels():
    random = np.random.default_rng(0)
    signal = (
        random.standard_normal((2500, 6)) * np.arange(6, 0, -1) @ random.standard_normal((6, 90))
    )
    responses = zscore(signal + 3 * random.standard_normal(signal.shape), axis=1)
    expected = np.linalg.svd(responses, full_matrices=False)[2][:4].T * np.sqrt(90)
    found = principal_components(responses.astype(np.float32), 4)
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-2)
    assert principal_components(responses[:3].astype(np.float32), 100).shape == (90, 3)
