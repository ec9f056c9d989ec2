"""The options that every permutation test has."""

import math

from pydantic import Field

from pftools.inputs.options import Level, Options, Seed
from pftools.inputs.problems import Problems

MAX_PERMUTATIONS = 1_000_000


class PermutationSettings(Options):
    alpha: Level = 0.05
    """The level of the thresholded maps and of the report's counts"""
    permutations: int = Field(1000, ge=1, le=MAX_PERMUTATIONS)
    """Of each test; at least 1 / `alpha`"""
    seed: Seed = 0
    """Seeds the permutations"""

    def check(self, problems: Problems) -> None:
        if 1 / (1 + self.permutations) >= self.alpha:
            problems.add(
                f"with {self.permutations}, no p can fall below alpha ({self.alpha:g}). "
                f"Use at least {math.floor(1 / self.alpha)}.",
                "statistics.permutations",
            )
