"""What the tests of a whole study compare: the study's own models, and every control."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from pftools.perspective.embeddings import model_distance, reduce_embeddings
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

    def ratings(self, ratings: pd.DataFrame) -> xr.Dataset:
        distances = model_distances(self.pairwise)
        result = ratings_correlation(
            ratings, self.segments, distances, permutations=self.permutations, seed=self.seed
        )
        return labelled(result, self.pairwise)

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


def on_full_axis(node: xr.Dataset, voxels: int) -> xr.Dataset:
    """Put maps of the selected voxels on the axis of all voxels."""
    return node.reindex(voxel=np.arange(voxels), fill_value={"predicted": np.int8(-1)})


def model_distances(pairs: Sequence[Comparison]) -> xr.DataArray:
    return xr.concat([model_distance(*pair.components) for pair in pairs], "pair")


def labelled(result: xr.Dataset, comparisons: Sequence[Comparison]) -> xr.Dataset:
    return result.assign_coords(pair=[comparison.label for comparison in comparisons]).assign(
        role=("pair", [comparison.role for comparison in comparisons]),
        groups=("pair", [" vs ".join(comparison.groups) for comparison in comparisons]),
    )
