"""Each group's mean response against its own model."""

import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.analyses.base import Analysis
from pftools.perspective.group_encoding import group_encoding
from pftools.perspective.listeners import Listeners
from pftools.perspective.study import StudyTests


def _test(tests: StudyTests, listeners: Listeners, execution: Execution) -> xr.Dataset:
    own = tests.whole[0]
    per_group = [
        group_encoding(
            listeners.in_groups([group]),
            tests.segments,
            components,
            permutations=tests.permutations,
            seed=tests.seed,
            execution=execution.share(at, len(own.groups)),
        ).assign(group_model=tests.groups[group], **components.attrs)
        for at, (group, components) in enumerate(zip(own.groups, own.components, strict=True))
    ]
    return xr.concat(per_group, "group").assign_coords(group=list(own.groups))


ANALYSIS = Analysis(
    _test,
    title="Group encoding",
    statistic="adjusted R²",
    question="Where does a group's model explain the group's mean response? Autocorrelation alone "
    "lifts adjusted R² above zero, so read it against its null mean.",
    claim="the model explains the group's response",
    method="Group encoding is the adjusted R² of each group's mean response on its model's "
    "components, tested against phase surrogates of that mean, which keep the story's opening.",
    rank=2,
    compares=False,
)
