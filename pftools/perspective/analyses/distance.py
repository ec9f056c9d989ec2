"""Two groups at a time, against the distance of their models."""

import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.analyses.base import Analysis, by_pairs_of_groups
from pftools.perspective.distance import distance_correlation
from pftools.perspective.listeners import Listeners
from pftools.perspective.study import Comparison, StudyTests, model_distances


def _test(
    tests: StudyTests, listeners: Listeners, pairs: list[Comparison], execution: Execution
) -> xr.Dataset:
    distances = model_distances(pairs)
    maps = distance_correlation(
        listeners,
        tests.segments,
        distances,
        permutations=tests.permutations,
        seed=tests.seed,
        execution=execution,
    )
    likeness = xr.corr(distances, distances[0], "segment")
    return maps.assign(model_distance=distances, r_with_study=likeness)


ANALYSIS = Analysis(
    by_pairs_of_groups(_test),
    title="Distance",
    statistic="r",
    question="Where do the groups' responses part at the moments when their models do? "
    "A result must pass two nulls.",
    claim="the groups part when the models do",
    method="The models' cosine distance per segment was correlated with the absolute difference of "
    "the group means, and tested against both phase surrogates and shuffled group labels; "
    "the larger p is given.",
    rank=4,
)
