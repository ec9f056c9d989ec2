"""What the `voxel` axis means: a place in a volume, or a named region."""

from typing import TYPE_CHECKING

from pftools.spaces.base import Space
from pftools.spaces.parcels import ParcelSpace
from pftools.spaces.volume import VolumeSpace

if TYPE_CHECKING:
    import xarray as xr

__all__ = ["ParcelSpace", "Space", "VolumeSpace", "restore_space"]


def restore_space(stored: "xr.Dataset") -> Space:
    """Rebuild a space from the `space` node of the results."""
    kinds: list[type[Space]] = [VolumeSpace, ParcelSpace]
    return {kind.kind: kind for kind in kinds}[stored.attrs["kind"]].from_dataset(stored)
