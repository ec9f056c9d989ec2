"""What the `voxel` axis means: a place in a volume or on a surface, or a named region."""

from typing import TYPE_CHECKING

from pftools.spaces.base import Space
from pftools.spaces.grayordinates import GrayordinateSpace
from pftools.spaces.parcels import ParcelSpace
from pftools.spaces.surface import SurfaceSpace
from pftools.spaces.volume import VolumeSpace

if TYPE_CHECKING:
    import xarray as xr

__all__ = [
    "GrayordinateSpace",
    "ParcelSpace",
    "Space",
    "SurfaceSpace",
    "VolumeSpace",
    "restore_space",
]


def restore_space(stored: xr.Dataset) -> Space:
    """Rebuild a space from the `space` node of the results."""
    kinds: list[type[Space]] = [VolumeSpace, SurfaceSpace, GrayordinateSpace, ParcelSpace]
    return {kind.kind: kind for kind in kinds}[stored.attrs["kind"]].from_dataset(stored)
