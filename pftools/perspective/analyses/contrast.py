"""Two groups at a time, by their listeners' differences in R²."""

import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.analyses.base import Analysis, by_pairs_of_groups
from pftools.perspective.classification import contrast
from pftools.perspective.listeners import Listeners
from pftools.perspective.study import Comparison, StudyTests


def _test(
    tests: StudyTests, listeners: Listeners, pairs: list[Comparison], execution: Execution
) -> xr.Dataset:
    models = [pair.components for pair in pairs]
    arguments = (tests.segments, pairs[0].groups, models, tests.permutations, tests.seed)
    return contrast(listeners, *arguments, execution=execution)


ANALYSIS = Analysis(
    by_pairs_of_groups(_test),
    title="R² contrast",
    statistic="t",
    question="Where does each group lean towards its own model, more than the other group does? "
    "Unlike accuracy, this still shows when one model fits everybody better.",
    claim="each group leans towards its own model",
    method="The R² contrast is the two-sample t of the listeners' differences in R² between two "
    "models, tested against shuffled group labels. The null of both is that the groups are "
    "alike; whether a difference is particular to these models rests on the controls.",
    rank=3,
)
