"""Score, test and compare the predictions of held-out stories."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from pftools.compute.fanout import Execution, Tally, fan_out
from pftools.encoding.kernels.significance import USUAL_TR, PairedTest, PredictionTest
from pftools.inference.pvalues import benjamini_hochberg, familywise_p, permutation_p, tie_floor
from pftools.inference.refinement import MOST_PERMUTATIONS, refined
from pftools.progress import silent

_DEFAULT_EXECUTION = Execution()


def score_predictions(
    responses: Any,
    predictions: Mapping[str, Any],
    volumes: Mapping[str, int],
    *,
    tr: float = USUAL_TR,
    permutations: int = 1000,
    max_permutations: int = MOST_PERMUTATIONS,
    alpha: float = 0.05,
    seed: int = 0,
    execution: Execution = _DEFAULT_EXECUTION,
) -> xr.Dataset:
    """`r`, `r2` and their significance, by model and voxel.

    All series are (voxel, time), with the stories of `volumes` end to end. While the least possible
    p keeps a q above `alpha`, the voxels in doubt get more permutations, up to `max_permutations`.
    """
    drawn = range(1, permutations + 1)
    series = [responses, *predictions.values()]
    test = PredictionTest(volumes, tr, seed)
    tally = fan_out(test, series, drawn, execution)
    scores = {name: _where_tested(values, tally) for name, values in tally.extras.items()}
    maps = {"r": scores["r"], "r2": scores["r2"], **_p_values(tally)}

    def count_more(predicted: Any, voxels: np.ndarray, more: range) -> np.ndarray:
        quietly = replace(execution, progress=silent)
        return fan_out(test, [responses[voxels], predicted[voxels]], more, quietly).exceedances[0]

    finer = [
        refined(p, permutations, alpha, max_permutations, partial(count_more, predicted))
        for p, predicted in zip(maps["p"], predictions.values(), strict=True)
    ]
    maps |= {name: np.stack([of_model[name] for of_model in finer]) for name in finer[0]}
    return xr.Dataset(
        {
            **{name: (("features", "voxel"), values) for name, values in maps.items()},
            "story_r": (("features", "story", "voxel"), scores["story_r"]),
            "tested_max": ("features", np.fmax.reduce(tally.observed, axis=1)),
            "null_max": (("features", "permutation"), tally.null_max),
        },
        coords={"features": list(predictions), "story": list(volumes), "permutation": drawn},
    )


def compare_predictions(
    responses: Any,
    predictions: Mapping[str, Any],
    volumes: Mapping[str, int],
    pairs: Sequence[Sequence[str]],
    *,
    promising: Mapping[str, np.ndarray] | None = None,
    tr: float = USUAL_TR,
    permutations: int = 1000,
    seed: int = 0,
    execution: Execution = _DEFAULT_EXECUTION,
) -> xr.Dataset:
    """The first model's r less the second's, tested two-sided: by voxel, and on their mean.

    A test story has few blocks, so no p is small enough to stand out among a whole brain's. q is
    therefore taken among the voxels that are `promising` for either model, on other data.
    """
    drawn, names = range(1, permutations + 1), list(predictions)
    test = PairedTest(volumes, [(names.index(a), names.index(b)) for a, b in pairs], tr, seed)
    tally = fan_out(test, [responses, *predictions.values()], drawn, execution)
    parts = tally.extras["parts"]  # (map, block, voxel), and 0 where a voxel is not tested
    mean = parts.sum(axis=-1, dtype=float) / max(np.isfinite(tally.observed[0]).sum(), 1)
    null = np.abs(test.draw(drawn) @ mean.T)
    exceedances = np.sum(null >= tie_floor(np.abs(mean.sum(axis=1))), axis=0)
    sums, tested = parts.sum(axis=1), _p_values(tally)
    p, p_fwer = (_of_both(tested[name], sums) for name in ("p", "p_fwer"))
    mean_p = _of_both(permutation_p(exceedances, permutations), mean.sum(axis=1))
    screened = p
    if promising is not None:
        screened = np.where([promising[a] | promising[b] for a, b in pairs], p, np.nan)
    maps = {
        "difference": _where_tested(sums[: len(pairs)], tally),
        "difference_p": p,
        "difference_q": np.stack([benjamini_hochberg(of_pair) for of_pair in screened]),
        "difference_p_fwer": p_fwer,
    }
    return xr.Dataset(
        {
            **{name: (("comparison", "voxel"), values) for name, values in maps.items()},
            "mean_difference_p": ("comparison", mean_p),
        },
        coords={"comparison": [" vs ".join(pair) for pair in pairs]},
    )


def partition_variance(r2: xr.DataArray, spaces: Mapping[str, Sequence[str]]) -> xr.Dataset:
    """Split each joint model's R² wherever two other models divide its spaces between them."""
    parts = {}
    for joint, one, other in _halves(spaces):
        both, first, second = (r2.sel(features=name).values for name in (joint, one, other))
        parts[f"{joint}: only {one}"] = both - second
        parts[f"{joint}: only {other}"] = both - first
        parts[f"{joint}: {one} and {other} share"] = first + second - both
    if not parts:
        return xr.Dataset()
    variance = (("part", "voxel"), np.stack(list(parts.values())))
    return xr.Dataset({"variance": variance}, coords={"part": list(parts)})


def _halves(spaces: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str, str]]:
    names = list(spaces)
    for joint in names:
        for at, one in enumerate(names):
            for other in names[at + 1 :]:
                if sorted([*spaces[one], *spaces[other]]) == sorted(spaces[joint]):
                    yield joint, one, other


def _of_both(p: np.ndarray, differences: np.ndarray) -> np.ndarray:
    """The larger p of each pair's two maps, or 1 where they favour different models."""
    is_contrary = np.multiply(*np.split(differences, 2)) < 0
    return np.where(is_contrary, 1, np.maximum(*np.split(p, 2)))


def _where_tested(values: np.ndarray, tally: Tally) -> np.ndarray:
    return np.where(np.isnan(tally.observed[0]), np.nan, values)


def _p_values(tally: Tally) -> dict[str, np.ndarray]:
    return {
        "p": permutation_p(tally.exceedances, tally.null_max.shape[1]),
        "p_fwer": familywise_p(tally.observed, tally.null_max),
    }
