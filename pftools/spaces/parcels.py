"""Region time series: columns with names and no geometry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from nibabel import cifti2
from nibabel.cifti2.parse_cifti2 import Cifti2Parser

from pftools.spaces.base import Space

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class ParcelSpace(Space):
    kind = "parcels"
    names: tuple[str, ...]
    file_format: str = "table"  # or "hdf5" or "cifti"; the maps are written in it
    cifti_header: str = field(default="", repr=False)  # XML that lists each parcel's places

    @classmethod
    def of_cifti(cls, axis: cifti2.ParcelsAxis) -> Self:
        header = cifti2.Cifti2Header.from_axes((cifti2.ScalarAxis(["map"]), axis))
        return cls(tuple(map(str, axis.name)), "cifti", header.to_xml().decode())

    def to_cifti(self, maps: Mapping[str, np.ndarray]) -> cifti2.Cifti2Image:
        """A `.pscalar.nii` image of named (voxel,) arrays."""
        parser = Cifti2Parser()
        parser.parse(string=self.cifti_header.encode())
        axes = cifti2.ScalarAxis(list(maps)), parser.header.get_axis(1)
        image = cifti2.Cifti2Image(np.array(list(maps.values()), np.float32), axes)
        image.nifti_header.set_intent("ConnParcelScalr")
        return image

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def region_names(self) -> np.ndarray:
        return np.array(self.names)

    def to_dataset(self) -> xr.Dataset:
        import xarray as xr

        attrs = {"kind": self.kind, "file_format": self.file_format}
        if self.cifti_header:
            attrs["cifti_header"] = self.cifti_header
        return xr.Dataset({"region": ("voxel", list(self.names))}, attrs=attrs)

    def as_read(self) -> dict[str, Any]:
        """Columns are found by their names."""
        return self.to_dataset().to_dict()

    @classmethod
    def from_dataset(cls, stored: xr.Dataset) -> Self:
        names = tuple(map(str, stored["region"].values))
        return cls(
            names, stored.attrs.get("file_format", "table"), stored.attrs.get("cifti_header", "")
        )
