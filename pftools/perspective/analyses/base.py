"""What an analysis supplies to a study."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.listeners import Listeners
from pftools.perspective.study import Comparison, StudyTests, labelled

Test = Callable[[StudyTests, Listeners, Execution], xr.Dataset]  # returns its node


@dataclass(frozen=True)
class Analysis:
    test: Test
    title: str
    statistic: str
    question: str
    claim: str  # what a cluster shows
    method: str  # for the report's methods
    rank: int = 1  # the study's highest map with a cluster stands beside the findings
    as_percent: bool = False
    compares: bool = True  # models, and so needs variants and is repeated for the controls
    version: int = 1  # raise it when results change, or the cache will serve the old ones


def by_pairs_of_groups(
    test: Callable[[StudyTests, Listeners, list[Comparison], Execution], xr.Dataset],
) -> Test:
    """`test` gets two groups' listeners, with all the pairs of models that are tested on them."""

    def of_all(tests: StudyTests, listeners: Listeners, execution: Execution) -> xr.Dataset:
        group_pairs, results = list(combinations(tests.groups, 2)), []
        for at, groups in enumerate(group_pairs):
            pairs = [pair for pair in tests.pairwise if pair.groups == groups]
            share = execution.share(at, len(group_pairs))
            results.append(labelled(test(tests, listeners.in_groups(groups), pairs, share), pairs))
        return xr.concat(results, "pair").sel(pair=[pair.label for pair in tests.pairwise])

    return of_all
