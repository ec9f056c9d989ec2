"""All groups at once, told apart by their models."""

import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.analyses.base import Analysis
from pftools.perspective.classification import classify
from pftools.perspective.listeners import Listeners
from pftools.perspective.study import StudyTests, labelled


def _test(tests: StudyTests, listeners: Listeners, execution: Execution) -> xr.Dataset:
    models = [comparison.components for comparison in tests.whole]
    arguments = (tests.segments, list(tests.groups), models, tests.permutations, tests.seed)
    result = labelled(classify(listeners, *arguments, execution=execution), tests.whole)
    return result.assign(variance_kept=("pair", [m[0].attrs["variance_kept"] for m in models]))


ANALYSIS = Analysis(
    _test,
    title="Classification",
    statistic="balanced accuracy",
    question="Where can a listener's group be told from the model that fits their response best?",
    claim="the model that fits best tells a listener's group",
    method="For classification each listener was assigned the group whose model had the highest "
    "adjusted R²; balanced accuracy was tested against shuffled group labels.",
    rank=5,
    as_percent=True,
)
