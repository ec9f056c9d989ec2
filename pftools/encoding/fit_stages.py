"""Ridge fits in the cache: a stage per block of voxels, so that memory does not grow with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from pftools.compute.arrays import on_device, to_numpy
from pftools.compute.fanout import VOXEL_CHUNK
from pftools.encoding.design_stages import map_array, open_form, open_spectrum, spectrum_name
from pftools.encoding.kernels.forms import Dual, dual_weights
from pftools.encoding.kernels.ridge import RidgeSearch
from pftools.encoding.kernels.scores import has_data
from pftools.encoding.kernels.spectrum import Spectrum
from pftools.encoding.responses import JoinedSeries
from pftools.store.stages import Cache, Jobs, Stage, Stored, digest

BLOCK_VOXELS = 4 * VOXEL_CHUNK  # 220 MB of 27,000 volumes


@dataclass(frozen=True, eq=False)
class Fitting:
    """One design against one person's training stories. It knows no test response."""

    design: Stored
    responses: Sequence[Stored]
    alphas: np.ndarray
    gammas: np.ndarray
    refit: bool = True  # or only cross-validate, to choose between designs

    def stages(self, cache: Cache) -> dict[str, Stage]:
        inputs = digest([self.design, self.responses, self.alphas, self.gammas, self.refit])
        starts = range(0, self.responses[0].info["shape"][0], BLOCK_VOXELS)
        names = "the design, the responses or the penalties", "", ""
        return {
            str(at): cache.stage("ridge", 1, [inputs, at, BLOCK_VOXELS], names=names)
            for at in starts
        }

    def jobs(self, cache: Cache, spectra: Mapping[str, Stored], device: Any = None) -> Jobs:
        return {
            start: (stage, partial(self._fit_block, int(start), spectra, device))
            for start, stage in self.stages(cache).items()
        }

    def _fit_block(
        self, start: int, spectra: Mapping[str, Stored], device: Any, folder: Path
    ) -> dict[str, Any]:
        def spectrum(candidate: int, fold: int | None) -> Spectrum:
            return open_spectrum(spectra[spectrum_name(candidate, fold)])

        y = np.asarray(JoinedSeries.of(self.responses)[start : start + BLOCK_VOXELS]).T
        form = open_form(self.design)
        search = RidgeSearch(form, on_device(y, device), self.alphas, self.gammas, spectrum)
        choice = search.choose()
        gammas = self.gammas[choice.candidate]
        results = {
            "cv_r2": choice.score,
            "alpha": choice.alpha,
            "band_alpha": choice.alpha[:, None] / gammas,
        }
        if self.refit:
            weights = search.refit(choice)
            if isinstance(form, Dual):
                weights = dual_weights(form.x, form.widths, weights, gammas.T)
            results["weights"] = to_numpy(weights).T
            results["predicted"] = results["weights"] @ map_array(self.design, "test").T
        missing = ~has_data(y, 0)
        for name, values in results.items():
            values[missing] = np.nan
            np.save(folder / f"{name}.npy", values)
        return {"voxels": y.shape[1]}


@dataclass(frozen=True)
class Fit:
    design: Stored
    blocks: Sequence[Stored]

    def __getitem__(self, name: str) -> BlockedArray:
        """`cv_r2`, `alpha`, `band_alpha`, `weights` or `predicted`, with the voxels first."""
        voxels = sum(block.info["voxels"] for block in self.blocks)
        return BlockedArray(self.blocks, name, range(voxels))

    @property
    def mean_score(self) -> float:
        scores = np.asarray(self["cv_r2"])
        return float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan


@dataclass(frozen=True)
class BlockedArray:
    """Pickles as a location, and reads when converted to NumPy."""

    blocks: Sequence[Stored]
    name: str
    voxels: range | np.ndarray
    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        first = self.blocks[self.voxels[0] // BLOCK_VOXELS if len(self.voxels) else 0]
        return len(self.voxels), *map_array(first, self.name).shape[1:]

    def __getitem__(self, voxels: slice | np.ndarray) -> Self:
        rows = self.voxels[voxels] if isinstance(voxels, slice) else np.take(self.voxels, voxels)
        return replace(self, voxels=rows)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        values = np.empty(self.shape, dtype or self.dtype)
        block_of, row_of = np.divmod(np.asarray(self.voxels, dtype=int), BLOCK_VOXELS)
        for at in np.unique(block_of):
            values[block_of == at] = map_array(self.blocks[at], self.name)[row_of[block_of == at]]
        return values
