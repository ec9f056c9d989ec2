"""Whether the study's two models do better than a control's two.

That one is significant and the other is not would be no test of their difference.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.classification import designs
from pftools.perspective.distance import distance_correlation
from pftools.perspective.embeddings import model_distance
from pftools.perspective.kernels.classification import ContrastAdvantage
from pftools.perspective.kernels.leaning import LeaningAdvantage
from pftools.perspective.listeners import Listeners, as_listeners
from pftools.perspective.maps import DEFAULT_EXECUTION, corrected_maps, run_test
from pftools.perspective.ratings import net_of_timing, ratings_correlation
from pftools.perspective.study import StudyTests

_SAME = 1e-4  # unit series that differ by less are one


def advantage(
    bold: xr.DataArray | Listeners,
    segments: pd.DataFrame,
    groups: Sequence[str],
    model_sets: Sequence[Sequence[xr.DataArray]],
    ratings: pd.DataFrame | None = None,
    *,
    permutations: int = 1000,
    seed: int = 0,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """Test the first of `model_sets`, each an embedding per group, against each of the others.

    Returns along `pair` the R² contrast of the difference (`t`), the difference in the distance
    analysis's r (`r`) and in the ratings' partial r (`ratings_r`), with their p and their nulls.
    The contrast's p is also that of `leaning`, the same difference in the groups' means.
    """
    listeners = as_listeners(bold)
    fits = _test_contrast(listeners, segments, groups, model_sets, permutations, seed, execution)
    last = execution.share(2, 3)
    distances = np.array([model_distance(*models).values for models in model_sets])
    centred = distances - distances.mean(axis=1, keepdims=True)
    maps = _test_differences(
        centred / np.linalg.norm(centred, axis=1, keepdims=True),
        lambda series: distance_correlation(
            listeners, segments, series, permutations=permutations, seed=seed, execution=last
        ),
        ["r", "null_max", "null_max_labels"],
        "p_fwer",
    )
    parts = [
        fits,
        maps.rename(p_fwer="r_p_fwer", null_max="r_null_max", null_max_labels="r_null_max_labels"),
    ]
    if ratings is not None:
        rated = _test_differences(
            net_of_timing(distances, segments),
            lambda series: ratings_correlation(
                ratings, segments, series, permutations=permutations, seed=seed
            ),
            ["partial_r", "null_r"],
            "p",
        )
        parts.append(rated.rename(partial_r="ratings_r", p="ratings_p", null_r="ratings_null"))
    return xr.merge(parts, compat="no_conflicts", join="exact")


def advantage_node(
    tests: StudyTests, listeners: Listeners, ratings: pd.DataFrame | None, execution: Execution
) -> xr.Dataset:
    """Every control against the study's own models of the same two groups."""
    group_pairs, results = list(combinations(tests.groups, 2)), []
    for at, groups in enumerate(group_pairs):
        own, *controls = (pair for pair in tests.pairwise if pair.groups == groups)
        if controls:
            result = advantage(
                listeners.in_groups(groups),
                tests.segments,
                groups,
                [pair.components for pair in (own, *controls)],
                ratings,
                permutations=tests.permutations,
                seed=tests.seed,
                execution=execution.share(at, len(group_pairs)),
            )
            result = result.assign_coords(pair=[pair.label for pair in controls])
            results.append(result.assign(study_pair=("pair", [own.label] * len(controls))))
    return xr.concat(results, "pair") if results else xr.Dataset()


def _test_contrast(
    listeners: Listeners,
    segments: pd.DataFrame,
    groups: Sequence[str],
    model_sets: Sequence[Sequence[xr.DataArray]],
    permutations: int,
    seed: int,
    execution: Execution,
) -> xr.Dataset:
    """Shuffled labels alone would not do. Whatever a group shares fits some models better by
    chance, and all its listeners repeat that accident."""
    arguments = listeners.as_groups(groups, True), *designs(listeners, segments, model_sets), seed
    by_labels = run_test(
        ContrastAdvantage(*arguments), listeners, permutations, execution.share(0, 3)
    )
    by_phases = run_test(
        LeaningAdvantage(*arguments), listeners, permutations, execution.share(1, 3)
    )
    labels = corrected_maps("t", by_labels, listeners)
    phases = corrected_maps("leaning", by_phases, listeners)
    return xr.Dataset(
        {
            "t": labels["t"],
            "t_p_fwer": np.maximum(labels["p_fwer"], phases["p_fwer"]),
            "t_null_max": labels["null_max"],
            "leaning": phases["leaning"],
            "leaning_null_max": phases["null_max"],
        }
    )


def _test_differences(
    unit: np.ndarray, test: Callable[[np.ndarray], xr.Dataset], correlations: list[str], p: str
) -> xr.Dataset:
    """For u and v of unit norm, r(x, u) − r(x, v) = ‖u − v‖ r(x, u − v).

    So the analysis's own nulls serve for the difference. `unit` is (pair, segment). A control with
    the study's own distance, such as its models swapped, gets NaN.
    """
    differences = unit[0] - unit[1:]
    size = xr.DataArray(np.linalg.norm(differences, axis=1), dims="pair")
    distinct = size > _SAME
    placeholder = np.arange(unit.shape[1]) % 2
    tested = test(np.where(distinct.values[:, None], differences, placeholder).T)
    return (tested[correlations] * size).assign({p: tested[p]}).where(distinct)
