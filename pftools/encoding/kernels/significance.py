"""Tests of held-out predictions. Their series are the responses, then each model's predictions."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pftools.compute.arrays import Array, beside, namespace, rfft
from pftools.compute.statistic import Prepared, Statistic
from pftools.encoding.kernels.forms import band_slices
from pftools.encoding.kernels.scores import (
    correlation,
    has_data,
    r_squared,
    unit_norm,
    without_trend,
)
from pftools.inference.surrogates import PHASES, phase_steps

# Each is as long as at this TR, on which the tests were validated, and has no fewer volumes.
USUAL_TR = 2.0
SKIPPED_VOLUMES = 20  # any story's start moves the signal, whatever its words are
SWAPPED_VOLUMES = 30  # shorter blocks depend on each other, and give too many false positives
GAP_SECONDS = 4.0  # left out at a block's start, which follows on from the last one's end
TREND_DEGREE = 3
_SLOW_COSINES = TREND_DEGREE + 1  # the trend takes nearly all of these
_FLAT = 1e-6  # of a prediction's variance: a block with less holds only rounding


class _OnTestStories(Statistic):
    floats_per_cell = 8

    def __init__(self, volumes: Mapping[str, int], tr: float, seed: int) -> None:
        self.volumes, self.tr, self.seed = volumes, tr, seed
        self.stories = band_slices(list(volumes.values()))

    def centred(self, series: Array) -> tuple[Array, Array]:
        """Each story less its mean, with zeros for the voxels that cannot be scored, and which."""
        xp = namespace(series)
        valid = has_data(series[0], -1) & xp.all(xp.isfinite(xp.sum(series, axis=-1)), axis=0)
        series = xp.where(valid[:, None], series, 0)
        return xp.concat([without_trend(series[..., at], 0) for at in self.stories], axis=-1), valid

    def signs(self, analysis: str, counts: Mapping[str, int], permutations: range) -> np.ndarray:
        """(permutation, term), for so many terms of each story."""
        steps = [
            phase_steps(self.seed, analysis, story, permutations, 2 * count + 1)[:, 1:]
            for story, count in counts.items()
        ]
        return np.where(np.hstack(steps) < len(PHASES) // 2, 1, -1).astype(np.float32)

    def weighted_sums(self, draws: Array, terms: Array) -> Array:
        """(permutation, term) with (map, voxel, term), as one matrix product."""
        xp = namespace(terms)
        sums = draws @ xp.reshape(terms, (-1, terms.shape[-1])).T
        return xp.reshape(sums, (len(draws), *terms.shape[:2]))


class PredictionTest(_OnTestStories):
    """Correlation against surrogates of the prediction. The plain scores are extras.

    A surrogate gives each of the prediction's cosines a random sign. Random Fourier phases would
    make the null too narrow: a story's two ends, and what the trend leaves, tie those together.
    """

    def prepare(self, series: Array) -> Prepared:
        xp = namespace(series)
        series, valid = self.centred(series)
        extras = {
            "r": correlation(series[0], series[1:]),
            "r2": r_squared(series[0], series[1:]),
            "story_r": xp.stack(
                [correlation(series[0, :, at], series[1:, :, at]) for at in self.stories], axis=1
            ),
        }
        kept = [
            _cosines(series[..., at.start + self._skipped(at.stop - at.start) : at.stop])
            for at in self.stories
        ]
        unit = unit_norm(xp.concat(kept, axis=-1))
        return Prepared((unit[0] * unit[1:],), valid, extras)

    def draw(self, permutations: range) -> np.ndarray:
        counts = {
            story: volumes - self._skipped(volumes) - _SLOW_COSINES
            for story, volumes in self.volumes.items()
        }
        return self.signs("encoding", counts, permutations)

    def evaluate(self, draws: Array, *data: Array) -> Array:
        return self.weighted_sums(draws, data[0])

    def _skipped(self, volumes: int) -> int:
        return max(SKIPPED_VOLUMES, min(round(SKIPPED_VOLUMES * USUAL_TR / self.tr), volumes // 2))


class PairedTest(_OnTestStories):
    """The size of a difference in r, against swaps of two predictions in blocks.

    A swap turns the sign of that block's part of the difference, so only the parts are kept; they
    are an extra. Each pair has two maps, as neither holds its level alone. The first maps are of
    the whole stories, and the second within the blocks.
    """

    def __init__(
        self, volumes: Mapping[str, int], pairs: Sequence[tuple[int, int]], tr: float, seed: int
    ) -> None:
        super().__init__(volumes, tr, seed)
        self.pairs = pairs
        self.blocks = {story: swapped_blocks(length, tr) for story, length in volumes.items()}

    def prepare(self, series: Array) -> Prepared:
        xp = namespace(series)
        series, valid = self.centred(series)
        unit = unit_norm(series)
        lengths = [
            len(block)
            for story, length in self.volumes.items()
            for block in np.array_split(range(length), self.blocks[story])
        ]
        blocks = [unit[..., at] for at in band_slices(lengths)]
        parts = xp.stack([*self._of_stories(blocks), *self._within(blocks, unit.shape[-1])])
        return Prepared((parts,), valid, {"parts": parts.mT})

    def _of_stories(self, blocks: Sequence[Array]) -> list[Array]:
        """They sum to the difference in r. A swap also moves variance between the predictions,
        which changes both r; the parts include that to first order."""
        xp = namespace(blocks[0])
        products = xp.stack([xp.vecdot(block[0], block[1:]) for block in blocks], axis=-1)
        powers = xp.stack([xp.vecdot(block[1:], block[1:]) for block in blocks], axis=-1)
        r = xp.sum(products, axis=-1, keepdims=True)
        return [
            products[a] - products[b] - (r[a] + r[b]) / 4 * (powers[a] - powers[b])
            for a, b in self.pairs
        ]

    def _within(self, blocks: Sequence[Array], volumes: int) -> list[Array]:
        """Each block of a prediction is z-scored by itself, so that blocks share nothing."""
        xp, fits = namespace(blocks[0]), []
        for block in blocks:
            kept = block[..., min(math.ceil(GAP_SECONDS / self.tr), block.shape[-1] // 4) :]
            centred = without_trend(kept[1:], 0)
            variance = xp.vecdot(centred, centred) * volumes / kept.shape[-1]
            fits.append(xp.vecdot(kept[0], centred) / xp.sqrt(variance + _FLAT))
        stacked = xp.stack(fits, axis=-1)
        return [stacked[a] - stacked[b] for a, b in self.pairs]

    def draw(self, permutations: range) -> np.ndarray:
        return self.signs("comparison", self.blocks, permutations)

    def evaluate(self, draws: Array, *data: Array) -> Array:
        return abs(self.weighted_sums(draws, data[0]))


def _cosines(series: Array) -> Array:
    """The orthonormal DCT-II of the series less its trend, without the slowest terms."""
    xp, volumes = namespace(series), series.shape[-1]
    level, terms = without_trend(series, TREND_DEGREE), np.arange(_SLOW_COSINES, volumes)
    mirrored = rfft(xp.concat([level, xp.flip(level, axis=-1)], axis=-1))
    turns = np.exp(-0.5j * np.pi * terms / volumes) / np.sqrt(2 * volumes)
    return xp.real(mirrored[..., _SLOW_COSINES:volumes] * beside(turns.astype("c8"), series))


def swapped_blocks(volumes: int, tr: float) -> int:
    return max(1, round(volumes / SWAPPED_VOLUMES * min(tr / USUAL_TR, 1)))
