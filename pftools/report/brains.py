"""A brain map as the report shows it."""

from dataclasses import dataclass

import numpy as np

from pftools.report.pictures import Picture, picture
from pftools.report.plots.brains import Limits, plot_map
from pftools.spaces import ParcelSpace, Space


@dataclass(frozen=True, eq=False)
class Layer:
    """Arrays run along the `voxel` axis."""

    name: str
    statistic: str
    values: np.ndarray
    shown: np.ndarray  # the voxels that pass
    p: np.ndarray | None = None
    p_name: str = "corrected p"
    limits: Limits | None = None  # of the colour bar; by default, those of the voxels shown
    peak: int | None = None  # where slices go and the viewer starts; by default, the strongest


def is_nameless(space: Space) -> bool:
    """The columns of an HDF5 file have neither a place nor a name."""
    return isinstance(space, ParcelSpace) and space.file_format == "hdf5"


def brain_pictures(space: Space, layer: Layer, rank: int = 1) -> list[Picture]:
    """The first picture of the highest `rank` stands beside the findings."""
    if is_nameless(space):
        return []
    figures = plot_map(layer.values, layer.shown, space, layer.statistic, layer.limits, layer.peak)
    rank = rank if layer.shown.any() else 0
    title = layer.name if layer.name.endswith((".", "?", "!")) else f"{layer.name}."
    return [
        picture(figure, f"{title} {caption}", f"{layer.name} map", rank)
        for figure, caption in figures
    ]
