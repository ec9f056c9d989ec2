"""The tests of a whole study: the study's own models and every control, as stored nodes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.classification import classify, contrast
from pftools.perspective.distance import distance_correlation
from pftools.perspective.embeddings import model_distance, reduce_embeddings
from pftools.perspective.group_encoding import group_encoding
from pftools.perspective.listeners import Listeners
from pftools.perspective.maps import DEFAULT_EXECUTION
from pftools.perspective.ratings import ratings_correlation


@dataclass(frozen=True)
class Comparison:
    """One model for each of some groups."""

    label: str
    role: str
    groups: tuple[str, ...]
    components: list[xr.DataArray]  # per group, in one basis


@dataclass(frozen=True)
class StudyTests:
    segments: pd.DataFrame
    embeddings: Mapping[str, xr.DataArray]  # by model, before PCA
    groups: Mapping[str, str]  # each group's model
    controls: Sequence[Sequence[str]] = ()  # each a model per group
    components: int = 32
    permutations: int = 1000
    seed: int = 0

    @cached_property
    def whole(self) -> list[Comparison]:
        """The comparisons of all groups at once, the study's own first."""
        return self._comparisons(len(self.groups))

    @cached_property
    def pairwise(self) -> list[Comparison]:
        return self.whole if len(self.groups) == 2 else self._comparisons(2)

    def group_encoding(
        self, listeners: Listeners, execution: Execution = DEFAULT_EXECUTION
    ) -> xr.Dataset:
        own = self.whole[0]
        per_group = [
            group_encoding(
                listeners.in_groups([group]),
                self.segments,
                components,
                permutations=self.permutations,
                seed=self.seed,
                execution=execution.share(at, len(own.groups)),
            ).assign(group_model=self.groups[group], **components.attrs)
            for at, (group, components) in enumerate(zip(own.groups, own.components, strict=True))
        ]
        return xr.concat(per_group, "group").assign_coords(group=list(own.groups))

    def classification(
        self, listeners: Listeners, execution: Execution = DEFAULT_EXECUTION
    ) -> xr.Dataset:
        models = [comparison.components for comparison in self.whole]
        arguments = (self.segments, list(self.groups), models, self.permutations, self.seed)
        result = _labelled(classify(listeners, *arguments, execution=execution), self.whole)
        return result.assign(variance_kept=("pair", [m[0].attrs["variance_kept"] for m in models]))

    def contrast(
        self, listeners: Listeners, execution: Execution = DEFAULT_EXECUTION
    ) -> xr.Dataset:
        def test(members: Listeners, pairs: list[Comparison], share: Execution) -> xr.Dataset:
            models = [pair.components for pair in pairs]
            arguments = (self.segments, pairs[0].groups, models, self.permutations, self.seed)
            return contrast(members, *arguments, execution=share)

        return self._by_pairs_of_groups(test, listeners, execution)

    def distance(
        self, listeners: Listeners, execution: Execution = DEFAULT_EXECUTION
    ) -> xr.Dataset:
        def test(members: Listeners, pairs: list[Comparison], share: Execution) -> xr.Dataset:
            distances = _distances(pairs)
            maps = distance_correlation(
                members,
                self.segments,
                distances,
                permutations=self.permutations,
                seed=self.seed,
                execution=share,
            )
            return maps.assign(
                model_distance=distances,
                r_with_study=xr.corr(distances, distances[0], "segment"),
            )

        return self._by_pairs_of_groups(test, listeners, execution)

    def ratings(self, ratings: pd.DataFrame) -> xr.Dataset:
        distances = _distances(self.pairwise)
        result = ratings_correlation(
            ratings, self.segments, distances, permutations=self.permutations, seed=self.seed
        )
        return _labelled(result, self.pairwise)

    def _comparisons(self, size: int) -> list[Comparison]:
        found: dict[str, Comparison] = {}
        model_sets = [list(self.groups.values()), *self.controls]
        for at, model_set in enumerate(model_sets):
            for chosen in combinations(zip(self.groups, model_set, strict=True), size):
                groups, models = zip(*chosen, strict=True)
                label = " vs ".join(models)
                if size < len(self.groups):
                    label += f" ({' vs '.join(groups)})"
                reduced = reduce_embeddings(
                    {m: self.embeddings[m] for m in models}, self.components
                )
                role = "control" if at else "study"
                found.setdefault(
                    label, Comparison(label, role, groups, [reduced[m] for m in models])
                )
        return list(found.values())

    def _by_pairs_of_groups(
        self,
        test: Callable[[Listeners, list[Comparison], Execution], xr.Dataset],
        listeners: Listeners,
        execution: Execution,
    ) -> xr.Dataset:
        """Read each two groups once, for all the pairs of models that are tested on them."""
        group_pairs, results = list(combinations(self.groups, 2)), []
        for at, groups in enumerate(group_pairs):
            pairs = [pair for pair in self.pairwise if pair.groups == groups]
            share = execution.share(at, len(group_pairs))
            results.append(_labelled(test(listeners.in_groups(groups), pairs, share), pairs))
        return xr.concat(results, "pair").sel(pair=[pair.label for pair in self.pairwise])


def on_full_axis(node: xr.Dataset, voxels: int) -> xr.Dataset:
    """Put maps of the selected voxels on the axis of all voxels."""
    return node.reindex(voxel=np.arange(voxels), fill_value={"predicted": np.int8(-1)})


def _distances(pairs: Sequence[Comparison]) -> xr.DataArray:
    return xr.concat([model_distance(*pair.components) for pair in pairs], "pair")


def _labelled(result: xr.Dataset, comparisons: Sequence[Comparison]) -> xr.Dataset:
    return result.assign_coords(pair=[comparison.label for comparison in comparisons]).assign(
        role=("pair", [comparison.role for comparison in comparisons]),
        groups=("pair", [" vs ".join(comparison.groups) for comparison in comparisons]),
    )
