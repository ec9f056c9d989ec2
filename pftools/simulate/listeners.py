"""Two groups of simulated listeners, with effects planted in known regions of a real brain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from pftools.perspective.embeddings import model_distance
from pftools.perspective.kernels.regression import regression_basis
from pftools.perspective.kernels.segments import overlap_weights
from pftools.simulate.noise import SmoothNoise
from pftools.spaces import VolumeSpace

_FWHM = 7.0  # mm


@dataclass(frozen=True)
class Region:
    name: str
    effect: str  # `story`: driven by it, no more; `perspective` or `divergence`: that as well
    centre: tuple[float, float, float]  # MNI, mm
    radius: float


REGIONS = (
    Region("left superior temporal", "story", (-56, -18, 2), 26),
    Region("right superior temporal", "story", (56, -14, 0), 26),
    Region("left inferior frontal", "story", (-46, 28, 12), 18),
    Region("precuneus", "perspective", (0, -56, 38), 14),
    Region("left temporoparietal", "perspective", (-48, -64, 30), 14),
    Region("right temporoparietal", "divergence", (52, -56, 28), 14),
    Region("medial prefrontal", "divergence", (0, 52, 20), 14),
)


def grey_matter(resolution: int = 5) -> VolumeSpace:
    """The grey matter of the MNI ICBM152 template, which ships with nilearn."""
    from nilearn.datasets import load_mni152_gm_mask

    image = load_mni152_gm_mask(resolution=resolution, n_iter=1, threshold=0.35)
    return VolumeSpace(np.asarray(image.dataobj) > 0, image.affine, xform_code=4)


def region_mask(space: VolumeSpace, region: Region) -> np.ndarray:
    return np.linalg.norm(space.coordinates - region.centre, axis=1) <= region.radius


def effect_mask(space: VolumeSpace, *effects: str) -> np.ndarray:
    return np.any([region_mask(space, one) for one in REGIONS if one.effect in effects], axis=0)


@dataclass(frozen=True)
class Effects:
    """What is planted, per segment, at unit variance."""

    perspectives: np.ndarray  # (group, segment): what one model explains and the other does not
    divergence: np.ndarray  # (segment,): how far the groups differ; never negative
    common: np.ndarray  # (segment,): a response that no model explains


def design_effects(study: Sequence[xr.DataArray], control: Sequence[xr.DataArray]) -> Effects:
    """Effects that follow the study's two embeddings, and tell the control's two apart nowhere."""
    first, second, third, fourth = (_projector(one.values) for one in (*study, *control))
    # The penalty steers away from whatever the control's models explain differently.
    penalty = 10 * (third - fourth) @ (third - fourth)
    perspectives = [
        np.linalg.eigh(own - other / 2 - penalty).eigenvectors[:, -1]
        for own, other in ((first, second), (second, first))
    ]
    distance, unrelated = (model_distance(*pair).values for pair in (study, control))
    divergence = distance - np.polyval(np.polyfit(unrelated, distance, 1), unrelated)
    divergence = np.clip(divergence - np.quantile(divergence, 0.1), 0, None)
    segments = len(distance)
    explained = first + second + third + fourth + 1 / segments
    common = np.random.default_rng(0).standard_normal(segments)
    common -= explained @ np.linalg.pinv(explained, rtol=1e-8) @ common
    return Effects(*(_unit(np.array(one)) for one in (perspectives, divergence, common)))


def simulate_listeners(
    space: VolumeSpace,
    segments: pd.DataFrame,
    time: np.ndarray,
    effects: Effects,
    groups: Sequence[int],
    seed: int,
) -> Iterator[np.ndarray]:
    """A (voxel, time) array for each listener, whose group is 0 or 1; the noise has variance 1."""
    random, noise = np.random.default_rng(seed), SmoothNoise(space.coordinates, _FWHM)
    weights = overlap_weights(segments["onset"].to_numpy(), segments["offset"].to_numpy(), time)
    # The gentlest series of volumes whose segment averages are the planted values.
    spread = np.linalg.pinv(weights / weights.sum(axis=1, keepdims=True)).T
    story = 0.6 * noise.draw(random, len(time), 0.6) * effect_mask(space, "story")[:, None]
    signs = random.choice([-1, 1], len(segments))
    signals = []
    for own, side in zip(effects.perspectives, (1, -1), strict=True):
        signal = story.copy()
        signal[effect_mask(space, "perspective")] = 0.7 * own @ spread
        diverging = 0.5 * effects.common + 0.25 * side * signs * effects.divergence
        signal[effect_mask(space, "divergence")] = diverging @ spread
        signals.append(signal)
    for group in groups:
        yield signals[group] + noise.draw(random, len(time), 0.4)


def _projector(components: np.ndarray) -> np.ndarray:
    basis, rank = regression_basis(components)
    return basis[:rank].T @ basis[:rank]


def _unit(series: np.ndarray) -> np.ndarray:
    return series / np.sqrt(np.mean(series**2, axis=-1, keepdims=True))
