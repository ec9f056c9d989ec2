"""What an analysis supplies to the fan-out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from pftools.compute.arrays import Array


@dataclass
class Prepared:
    """What a statistic keeps of some voxels."""

    data: tuple[Array, ...]  # the arguments of `evaluate`, after the draws
    valid: Array  # (voxel,): false where the statistic is undefined
    extras: dict[str, Array] = field(default_factory=dict)  # (..., voxel), passed to the caller


class Statistic(ABC):
    """A voxelwise statistic and its null, as array code that runs on NumPy or torch.

    Permutation 0 is the identity, so the observed value takes the null's own code path.
    """

    voxel_tile = 2048  # voxels evaluated at once on a CPU
    floats_per_cell: int  # temporary values per voxel and permutation; this sizes a batch

    @abstractmethod
    def prepare(self, series: Array) -> Prepared:
        """Do all that is the same for every permutation. `series` is (subject, voxel, time)."""

    @abstractmethod
    def draw(self, permutations: range) -> np.ndarray:
        """The random part of these permutations, which all voxels share."""

    @abstractmethod
    def evaluate(self, draws: Array, *data: Array) -> Array:
        """The statistic, (permutation, map, voxel); larger is stronger evidence."""
