"""Choose each voxel's penalty on held-out rows, then refit on all of them."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cache

import numpy as np
import scipy

from pftools.compute.arrays import Array, beside, namespace, sum_squares, to_numpy
from pftools.encoding.kernels.forms import Form, Primal, rows_of
from pftools.encoding.kernels.spectrum import HeldOutGain, Spectrum

# Three to a decade. A penalty costs next to nothing, so the grid is too wide to need extending.
DEFAULT_ALPHAS = np.logspace(0, 10, 31)
_VOXELS_AT_ONCE = 2048
_SLAB_VALUES = 2**27
_DECADES = 4  # between the heaviest and the lightest band of a candidate

# The spectrum of a candidate, by its number, for a fold or for all rows.
Spectra = Callable[[int, int | None], Spectrum]


@dataclass(frozen=True)
class Choice:
    """Per voxel."""

    alpha: np.ndarray
    candidate: np.ndarray
    score: np.ndarray  # R² of the held-out predictions, pooled over the folds


class RidgeSearch:
    """Minimises ‖y − Xw‖² + α·Σ ‖w_band‖²/γ_band for each column of finite (row, voxel) `y`.

    `gammas` is (candidate, band). Without `spectra`, each is computed when it is needed.
    """

    def __init__(
        self,
        form: Form,
        y: Array,
        alphas: np.ndarray,
        gammas: np.ndarray,
        spectra: Spectra | None = None,
    ) -> None:
        # Descending, so that a tie goes to the stronger penalty.
        self.form, self.y, self.alphas = form, y, np.sort(alphas)[::-1]
        self.candidates = len(gammas)
        self.spectra = spectra or (lambda at, fold: form.decompose(gammas[at], fold, alphas.min()))
        starts = range(0, y.shape[1], _VOXELS_AT_ONCE)
        self.chunks = [slice(start, start + _VOXELS_AT_ONCE) for start in starts]
        self.summaries = [form.summarise(y[:, chunk]) for chunk in self.chunks]

    def choose(self) -> Choice:
        voxels = self.y.shape[1]
        best, alpha, candidate = np.full(voxels, -np.inf), np.zeros(voxels), np.zeros(voxels, int)
        for at in range(self.candidates):
            gain = sum(self._gain(at, fold) for fold in range(len(self.form.folds)))
            highest = np.max(gain, axis=0)
            better = highest > best
            best[better], candidate[better] = highest[better], at
            alpha[better] = self.alphas[np.argmax(gain, axis=0)[better]]
        power = np.concatenate([self._held_out_power(self.y[:, chunk]) for chunk in self.chunks])
        return Choice(alpha, candidate, best / np.where(power > 0, power, np.inf))

    def refit(self, choice: Choice) -> Array:
        """The weights (column, voxel) of the primal form, or the dual form's (row, voxel)."""
        shape = (len(self.summaries[0][-1]), self.y.shape[1])
        solution = namespace(self.y).zeros(shape, dtype=self.y.dtype, device=self.y.device)
        for at in np.unique(choice.candidate):
            spectrum = self.spectra(int(at), None)
            vectors = beside(spectrum.vectors, self.y)
            for chunk, summary in zip(self.chunks, self.summaries, strict=True):
                own = np.flatnonzero(choice.candidate[chunk] == at)
                alpha = choice.alpha[chunk][own].astype(spectrum.values.dtype)
                voxels = slice(None) if len(own) == summary[-1].shape[1] else beside(own, self.y)
                rotated = vectors.T @ summary[-1][:, voxels]
                rotated /= beside(spectrum.values[:, None] + alpha, self.y)
                solution[:, chunk][:, voxels] = vectors @ rotated
        return solution

    def _gain(self, candidate: int, fold: int) -> np.ndarray:
        gain = HeldOutGain(self.spectra(candidate, fold), self.alphas, self.y)
        parts = [
            to_numpy(gain(*self.form.targets(self.y[:, chunk], summary, fold)))
            for chunk, summary in zip(self.chunks, self.summaries, strict=True)
        ]
        return np.concatenate(parts, axis=1, dtype=np.float64)

    def _held_out_power(self, y: Array) -> np.ndarray:
        power = np.zeros(y.shape[1])
        for at, fold in enumerate(self.form.folds):
            held = rows_of(y, fold.test)
            held = held - self.form.training_mean(y, at) if self.form.centre else held
            power += to_numpy(sum_squares(held, 0))
        return power


def fit_in_slabs(
    form: Form, y: Array, alphas: np.ndarray, gammas: np.ndarray
) -> tuple[Choice, np.ndarray]:
    """A search and its refit, for any number of voxels.

    A search keeps each fold's products with all its voxels. Where those would outweigh the
    spectra, the spectra are kept instead, and the voxels take turns.
    """
    columns, voxels = form.x.shape[1], y.shape[1]
    width = max(_SLAB_VALUES // (columns * (len(form.folds) + 1)), 2 * columns * len(gammas))
    if not isinstance(form, Primal) or voxels <= 2 * width:
        return _fit(RidgeSearch(form, y, alphas, gammas))
    spectra = cache(lambda at, fold: form.decompose(gammas[at], fold, alphas.min()))
    choices, weights = [], np.empty((columns, voxels), form.x.dtype)
    for slab in (slice(start, start + width) for start in range(0, voxels, width)):
        choice, weights[:, slab] = _fit(RidgeSearch(form, y[:, slab], alphas, gammas, spectra))
        choices.append(astuple(choice))
    return Choice(*map(np.concatenate, zip(*choices, strict=True))), weights


def _fit(search: RidgeSearch) -> tuple[Choice, np.ndarray]:
    choice = search.choose()
    return choice, to_numpy(search.refit(choice))


def band_candidates(bands: int, count: int | None = None) -> np.ndarray:
    """(candidate, band) weights that sum to 1: equal ones, then an even spread of their ratios."""
    if bands == 1:
        return np.ones((1, 1))
    count = count or 9 + 16 * (bands - 2)
    if bands == 2:
        ratios = np.linspace(-_DECADES, _DECADES, count + 2)[1:-1]
        exponents = np.column_stack([ratios[np.argsort(np.abs(ratios))], np.zeros(count)])
    else:
        exponents = _DECADES * scipy.stats.qmc.Halton(bands, seed=0).random(count)
    exponents[0] = 0
    return 10**exponents / np.sum(10**exponents, axis=1, keepdims=True)
