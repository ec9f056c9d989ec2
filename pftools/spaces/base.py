"""What every kind of space provides."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

if TYPE_CHECKING:
    import xarray as xr


class Space(ABC):
    kind: ClassVar[str]

    @property
    @abstractmethod
    def size(self) -> int:
        """The length of the `voxel` axis."""

    @abstractmethod
    def to_dataset(self) -> "xr.Dataset":
        """The `space` node of the results."""

    @classmethod
    @abstractmethod
    def from_dataset(cls, stored: "xr.Dataset") -> Self:
        """The inverse of `to_dataset`."""
