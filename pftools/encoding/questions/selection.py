"""Rank questions by multi-task elastic net, and keep as many as cross-validation can use."""

import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pftools.encoding.folds import CHUNK
from pftools.encoding.kernels.forms import Fold, form_for
from pftools.encoding.kernels.ridge import DEFAULT_ALPHAS, RidgeSearch
from pftools.encoding.settings import Selection
from pftools.errors import InputError

L1_SHARE = 0.9
GOOD_ENOUGH = 0.99  # of the best cross-validated R²
_STRENGTHS = np.logspace(0, -3, 46)  # as shares of the least that selects nothing
_EVERY_SIZE_UNTIL = 40


@dataclass(frozen=True, eq=False)
class Listener:
    """One person's training stories, end to end."""

    design: np.ndarray  # (volume, delay, question), z-scored
    components: np.ndarray  # (volume, component), z-scored
    volumes: Mapping[str, int]  # by story
    folds: Sequence[Fold]


@dataclass(frozen=True)
class Selected:
    order: list[int]  # all questions, in the order in which they enter
    strength: list[float]  # by question: the highest at which it is selected, or 0
    cv_r2: dict[int, float]  # on the components, by how many of `order` are used
    count: int

    def first(self, count: int | None = None) -> list[int]:
        """The kept questions, or another number of the best, in their own order."""
        return sorted(self.order[: count or self.count])


def select_questions(listeners: Sequence[Listener], settings: Selection, seed: int = 0) -> Selected:
    whole = _moments(listeners, [slice(None)] * len(listeners))
    strengths = np.linalg.norm(whole[1], axis=1).max() / L1_SHARE * _STRENGTHS
    if not strengths.any():
        raise InputError("No question's answers vary in the training stories. Ask other questions.")
    if settings.strength:
        strengths = np.append(strengths[strengths > settings.strength], settings.strength)
    samples = [whole]
    if settings.method == "stability":
        samples = [
            _moments(listeners, [_half(each.volumes, [seed, draw]) for each in listeners])
            for draw in range(settings.half_samples)
        ]
    questions = listeners[0].design.shape[2]
    # A question counts only as far as it does in every sample.
    sizes = np.min([weight_sizes(*each, strengths, questions) for each in samples], axis=0)
    entry = (sizes > 0).argmax(axis=0)
    strength = np.where(sizes.any(axis=0), strengths[entry], 0)
    eligible = sizes[-1] > 0 if settings.strength else strength > 0
    if not eligible.any():
        raise InputError("No question was selected. Lower `select.strength`, or add stories.")
    order = np.lexsort([-sizes[entry, np.arange(questions)], -strength, ~eligible]).tolist()

    most = min(int(eligible.sum()), settings.at_most or questions)
    counts = sorted({*_set_sizes(questions), most})
    cv_r2 = {count: _cross_validated(listeners, order[:count]) for count in counts}
    best = max(score for count, score in cv_r2.items() if count <= most)
    enough = next(count for count in counts if cv_r2[count] >= min(GOOD_ENOUGH * best, best))
    return Selected(order, strength.tolist(), cv_r2, most if settings.strength else enough)


def weight_sizes(
    gram: np.ndarray, cross: np.ndarray, strengths: np.ndarray, questions: int
) -> np.ndarray:
    """(strength, question): the norm of the elastic net's weights, over delays and components.

    The loss depends on the data only through XᵀX/n and XᵀY/n, so it is minimised on a square
    root of those, which has as few rows as X has columns.
    """
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-7 * values[-1]
    sizes = np.zeros((len(strengths), questions))
    if not kept.any():
        return sizes
    root, rotated = np.sqrt(values[kept])[:, None], np.sqrt(kept.sum()) * vectors[:, kept].T
    x, y = np.asfortranarray(root * rotated), rotated @ cross / root
    if y.shape[1] > len(y):  # nor does the penalty change when the components are rotated
        y = np.linalg.qr(y.T).R.T
    from sklearn.exceptions import ConvergenceWarning  # slow to import
    from sklearn.linear_model import MultiTaskElasticNet

    net = MultiTaskElasticNet(l1_ratio=L1_SHARE, fit_intercept=False, warm_start=True)
    varies = np.diag(gram).reshape(-1, questions).any(axis=0)
    for at, strength in enumerate(strengths):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # near-duplicates trade weight
            weights = net.set_params(alpha=strength).fit(x, y).coef_
        sizes[at:] = np.linalg.norm(weights.reshape(-1, questions), axis=0)
        if sizes[at, varies].all():
            break
    return sizes


def _moments(
    listeners: Sequence[Listener], rows: Sequence[np.ndarray | slice]
) -> tuple[np.ndarray, np.ndarray]:
    """XᵀX/n, and XᵀY/n with everybody's components side by side.

    People who heard different stories get their mean XᵀX.
    """
    grams, crosses = [], []
    for listener, own in zip(listeners, rows, strict=True):
        x = listener.design[own].reshape(-1, listener.design[0].size)
        grams.append(x.T @ x / len(x))
        crosses.append(x.T @ listener.components[own] / len(x))
    return np.mean(grams, axis=0, dtype=float), np.hstack(crosses, dtype=float)


def _half(volumes: Mapping[str, int], seed: list[int]) -> np.ndarray:
    """Flags half of the chunks. Everybody who heard a story gives the same part of it."""
    flags = []
    for story, length in volumes.items():
        random = np.random.default_rng([*seed, zlib.crc32(story.encode())])
        chunks = max(2 * round(length / CHUNK / 2), 2)
        flags.append((random.permutation(chunks) % 2 == 0)[np.arange(length) * chunks // length])
    return np.concatenate(flags)


def _set_sizes(questions: int) -> list[int]:
    sizes = [1]
    while sizes[-1] < questions:
        step = 1 if sizes[-1] < _EVERY_SIZE_UNTIL else sizes[-1] // 6
        sizes.append(min(sizes[-1] + step, questions))
    return sizes


def _cross_validated(listeners: Sequence[Listener], questions: Sequence[int]) -> float:
    scores = []
    for listener in listeners:
        x = listener.design[:, :, questions].reshape(len(listener.design), -1)
        form = form_for(x.shape[1], listener.folds)(x, [x.shape[1]], listener.folds, False)
        search = RidgeSearch(form, listener.components, DEFAULT_ALPHAS, np.ones((1, 1)))
        scores.append(search.choose().score.mean())
    return float(np.mean(scores))
