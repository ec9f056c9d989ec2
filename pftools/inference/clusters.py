"""Clusters of significant voxels, and their table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np
import scipy
import xarray as xr

from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace
from pftools_schema.perspective import statistic_of
from pftools_schema.variables import NODES

# Affines and statistics are stored as float32, whose rounding must decide nothing.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Geometry:
    """All that clustering needs to know of a space. Arrays run along the voxel axis."""

    components: Callable[[np.ndarray], np.ndarray]  # flags -> cluster numbers, 0 where false
    extents: np.ndarray  # NaN where size has no meaning
    coordinates: np.ndarray  # (voxel, 3) in mm, NaN where there are none
    regions: np.ndarray
    on_surface: np.ndarray  # where extents are areas
    sides: np.ndarray  # negative on the left, NaN where unknown


@singledispatch
def geometry_of(space: Space) -> Geometry:
    raise TypeError(f"Clusters are not defined for a {type(space).__name__}.")


@geometry_of.register
def _volume_geometry(space: VolumeSpace) -> Geometry:
    def face_neighbours(flags: np.ndarray) -> np.ndarray:
        grid = np.zeros(space.mask.shape, dtype=bool)
        grid[space.mask] = flags
        return scipy.ndimage.label(grid)[0][space.mask]

    volume = abs(np.linalg.det(space.affine[:3, :3]))
    coordinates = space.coordinates
    return Geometry(
        face_neighbours,
        np.full(space.size, volume),
        coordinates,
        space.region_names,
        np.zeros(space.size, dtype=bool),
        coordinates[:, 0],
    )


@geometry_of.register
def _surface_geometry(space: SurfaceSpace) -> Geometry:
    mesh, vertices = space.mesh, np.flatnonzero(space.mask)
    if mesh is None:
        raise TypeError("Clusters on a surface need its mesh.")

    def edge_neighbours(flags: np.ndarray) -> np.ndarray:
        numbers, chosen = np.zeros(space.size, dtype=int), vertices[flags]
        edges = mesh.neighbours[chosen][:, chosen]
        numbers[flags] = scipy.sparse.csgraph.connected_components(edges, False)[1] + 1
        return numbers

    return Geometry(
        edge_neighbours,
        mesh.vertex_areas[vertices],
        space.coordinates,
        space.region_names,
        np.ones(space.size, dtype=bool),
        np.where(vertices < space.left_vertices, -1.0, 1.0),
    )


@geometry_of.register
def _grayordinate_geometry(space: GrayordinateSpace) -> Geometry:
    parts = [(geometry_of(part), index) for part, index in space.parts()]
    extents, sides = np.empty(space.size), np.empty(space.size)
    for geometry, index in parts:
        extents[index], sides[index] = geometry.extents, geometry.sides

    def within_parts(flags: np.ndarray) -> np.ndarray:
        numbers = np.zeros(space.size, dtype=int)
        for geometry, index in parts:
            numbers[index] = (geometry.components(flags[index]) + numbers.max()) * flags[index]
        return numbers

    structures = np.char.lower(np.char.replace(space.axis.name, "CIFTI_STRUCTURE_", ""))
    regions = np.where(space.region_names == "", structures, space.region_names)
    on_surface = space.axis.surface_mask
    return Geometry(within_parts, extents, space.coordinates, regions, on_surface, sides)


@geometry_of.register
def _parcel_geometry(space: ParcelSpace) -> Geometry:
    unknown = np.full(space.size, np.nan)
    return Geometry(
        lambda flags: np.cumsum(flags) * flags,
        unknown,
        space.coordinates,
        space.region_names,
        np.zeros(space.size, dtype=bool),
        unknown,
    )


def cluster_table(
    nodes: Mapping[str, xr.Dataset],
    space: Space,
    alpha: float,
    min_extent: float,
    min_area: float = 0,
) -> xr.Dataset:
    """The `clusters` node: a row per cluster of voxels with p < `alpha`, in these nodes' maps.

    Clusters under `min_extent` (mm³), or `min_area` (mm²) on a surface, are left out; regions
    have no size, and all stay.
    Rows follow the analyses and their maps, with the largest cluster of each map first.
    """
    geometry = geometry_of(space)
    smallest = np.where(geometry.on_surface, min_area, min_extent) * (1 - _ROUNDING)
    rows = []
    for analysis, node in nodes.items():
        maps, statistic = node["p_fwer"].dims[0], statistic_of(analysis)
        for label in node[maps].values:
            one_map = node.sel({maps: label})
            found = _clusters(one_map[statistic].values, one_map["p_fwer"].values, geometry, alpha)
            rows += [
                {"analysis": analysis, "map": str(label), **row}
                for row in sorted(found, key=lambda row: (-row["voxels"], -row["peak"]))
                if np.isnan(row["extent"]) or row["extent"] >= smallest[row["peak_voxel"]]
            ]
    table = xr.Dataset()
    for name, variable in NODES["clusters"].items():
        dtype = np.dtypes.StringDType() if variable.dtype == "str" else np.dtype(variable.dtype)
        table[name] = variable.dims, np.array([row[name] for row in rows], dtype=dtype)
    return table


def _clusters(
    values: np.ndarray, p: np.ndarray, geometry: Geometry, alpha: float
) -> Iterator[dict[str, Any]]:
    numbers = geometry.components(p < alpha)
    for (members,) in scipy.ndimage.value_indices(numbers, ignore_value=0).values():
        places = geometry.coordinates[members]
        peak = members[_central_peak(values[members], places)]
        yield {
            "region": geometry.regions[peak],
            "hemisphere": _hemisphere(geometry.sides[members]),
            "voxels": len(members),
            "extent": geometry.extents[members].sum().round(6),
            "peak": values[peak],
            "peak_p_fwer": p[peak],
            "peak_voxel": peak,
            **dict(zip("xyz", geometry.coordinates[peak], strict=True)),
        }


def _central_peak(values: np.ndarray, places: np.ndarray) -> int:
    """Of the highest voxels, the nearest to the cluster's centre."""
    tied = np.flatnonzero(np.isclose(values, values.max(), rtol=_ROUNDING, atol=0))
    off_centre = np.linalg.norm(places[tied] - places.mean(axis=0), axis=1)
    # World coordinates settle what is left, so that the file's voxel order does not.
    keys = np.vstack([places[tied].T[::-1], off_centre]).round(3)
    return int(tied[np.lexsort(keys)[0]])


def _hemisphere(x: np.ndarray) -> str:
    if np.isnan(x).all():
        return ""
    left, right = (x.round(3) < 0).any(), (x.round(3) > 0).any()
    if left == right:
        return "both"
    return "left" if left else "right"
