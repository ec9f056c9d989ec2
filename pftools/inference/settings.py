"""The options that every permutation test has."""

import math

from pydantic import Field, ValidationInfo, field_validator

from pftools.inputs.options import Level, Options, Seed

MAX_PERMUTATIONS = 1_000_000


class PermutationSettings(Options):
    alpha: Level = 0.05
    """The level of the thresholded maps and of the report's counts"""
    permutations: int = Field(1000, ge=1, le=MAX_PERMUTATIONS, validate_default=True)
    """Of each test; at least 1 / `alpha`"""
    seed: Seed = 0
    """Seeds the permutations"""

    @field_validator("permutations")
    @classmethod
    def _enough_for_alpha(cls, permutations: int, info: ValidationInfo) -> int:
        alpha = info.data.get("alpha", 1)
        if 1 / (1 + permutations) >= alpha:
            raise ValueError(
                f"with {permutations}, no p can fall below alpha ({alpha:g}). "
                f"Use at least {math.floor(1 / alpha)}"
            )
        return permutations
