"""The options of an encoding study."""

from itertools import combinations
from typing import Annotated, Literal

from pydantic import Field

from pftools.encoding.datasets import AnyDataset
from pftools.encoding.features import AnyFeatureSpace
from pftools.encoding.settings import RidgeSettings
from pftools.inference.refinement import MOST_PERMUTATIONS
from pftools.inference.settings import MAX_PERMUTATIONS, PermutationSettings
from pftools.inputs.options import Name
from pftools_flows.study.fields import FolderName, Study

_COMPARED_IN_PAIRS = 4  # with more models than this, the first is compared with each other one

Pair = Annotated[list[Name], Field(min_length=2, max_length=2)]
Members = Annotated[list[Name], Field(min_length=2, max_length=50)]


class Statistics(PermutationSettings):
    max_permutations: int = Field(MOST_PERMUTATIONS, ge=1, le=MAX_PERMUTATIONS)
    """Cap on the permutations drawn when their number limits q"""


class EncodingStudy(Study):
    kind: Literal["encoding"]
    dataset: AnyDataset
    """The [stories and responses](encoding-datasets.md)"""
    features: dict[FolderName, AnyFeatureSpace] = Field(min_length=1, max_length=50)
    """[Feature spaces](encoding-datasets.md#features) by name. Each gets a model."""
    joint: dict[FolderName, Members] = Field(default_factory=dict, max_length=50)
    """Banded-ridge models by name, each a list of spaces"""
    comparisons: list[Pair] | None = Field(None, max_length=200)
    """Pairs of models to test against each other. By default, every pair of up to four models; with
    more, the first joint model, or else the first space, against each other one."""
    ridge: RidgeSettings = RidgeSettings()
    """How each model is [fitted](encoding.md)"""
    statistics: Statistics = Statistics()
    """`alpha` is a false discovery rate."""

    @property
    def models(self) -> dict[str, list[str]]:
        """Every model's feature spaces: each space alone, then the joint models."""
        return {name: [name] for name in self.features} | self.joint

    @property
    def pairs(self) -> list[list[str]]:
        if self.comparisons is not None:
            return self.comparisons
        names = [*self.joint, *self.features]
        pairs = [list(pair) for pair in combinations(names, 2)]
        return pairs if len(names) <= _COMPARED_IN_PAIRS else pairs[: len(names) - 1]
