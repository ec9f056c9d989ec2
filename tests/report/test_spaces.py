"""Clusters, maps and plots of surfaces, CIFTI and HDF5."""

import h5py
import nibabel as nib
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy.spatial import ConvexHull

from pftools.inference.clusters import cluster_table, geometry_of
from pftools.inputs.scans.hemispheres import find_mesh
from pftools.report.map_files import write_map
from pftools.report.plots.brains import plot_map
from pftools.spaces import GrayordinateSpace, ParcelSpace, SurfaceSpace
from tests.inputs.made_up import brain_models, save_mesh

VERTICES = 60


@pytest.fixture(scope="module")
def mesh(tmp_path_factory):
    path = save_mesh(tmp_path_factory.mktemp("mesh"), VERTICES)
    return find_mesh(path, path, [VERTICES] * 2)[0]


def clusters(space, significant, min_extent=0, min_area=0):
    dims = ("pair", "voxel")
    maps = {"r": (dims, [1.0 * significant]), "p_fwer": (dims, [1.0 - significant])}
    nodes = {"distance": xr.Dataset(maps, {"pair": ["a vs b"]})}
    table = cluster_table(nodes, space, 0.05, min_extent, min_area)
    return list(zip(*(table[n].values for n in ("region", "hemisphere", "voxels")), strict=True))


@given(states=st.lists(st.sampled_from("sn-"), min_size=2 * VERTICES, max_size=2 * VERTICES))
def test_clusters_equal_a_flood_fill_over_the_faces(mesh, states):
    states = np.array(states)  # significant, not significant, or masked
    inside = np.flatnonzero(states != "-")
    merged = [{vertex} for vertex in np.flatnonzero(states == "s")]
    for face in map(set, mesh.faces):
        if touched := [each for each in merged if each & face]:
            merged = [each for each in merged if each not in touched] + [set().union(*touched)]
    space = SurfaceSpace(states != "-", VERTICES, mesh)
    numbers = geometry_of(space).components(states[inside] == "s")
    found = {frozenset(inside[numbers == number]) for number in set(numbers) - {0}}
    assert found == set(map(frozenset, merged))


def test_a_hemisphere_is_one_cluster_of_its_own_area(mesh):
    regions = np.repeat(["insula", "cuneus"], VERTICES)
    space = SurfaceSpace(np.ones(2 * VERTICES, bool), VERTICES, mesh, regions)
    area, everywhere = ConvexHull(mesh.coordinates[:VERTICES]).area, np.ones(space.size, bool)
    rows = clusters(space, everywhere, min_extent=1e9, min_area=area - 1)
    assert rows == [("insula", "left", VERTICES), ("cuneus", "right", VERTICES)]
    assert clusters(space, everywhere, min_area=area + 1) == []


def test_cortex_and_subcortex_each_have_their_own_threshold(mesh):
    space = GrayordinateSpace(brain_models(VERTICES, (2, 2, 2)), mesh)
    significant = np.arange(space.size) >= VERTICES - 2
    cortex, thalamus = ("cortex_right", "right", VERTICES - 2), ("thalamus_left", "left", 8)
    assert clusters(space, significant, min_extent=8 * 64) == [cortex, thalamus]
    assert clusters(space, significant, min_extent=8 * 64 + 1) == [cortex]
    assert clusters(space, significant, min_area=1e6) == [thalamus]
    assert space.coordinates[-1].tolist() == [-20, -16, 4]
    assert len(plot_map(1.0 * significant, significant, space, "r")) == 2


def test_maps_go_out_in_the_format_that_came_in(tmp_path):
    def written(space):
        values = np.arange(space.size, dtype=float)
        return [tmp_path / file for file in write_map(space, {"r": values}, tmp_path, space.kind)]

    left, right = map(nib.load, written(SurfaceSpace(np.array([1, 0, 1, 1, 0], bool), 2)))
    np.testing.assert_array_equal(left.agg_data(), [0, np.nan])
    np.testing.assert_array_equal(right.agg_data(), [1, 2, np.nan])
    assert right.meta["AnatomicalStructurePrimary"] == "CortexRight"

    places = brain_models(4, (2, 1, 1))
    (dense,) = map(nib.load, written(GrayordinateSpace(places)))
    assert dense.header.get_axis(1) == places
    assert dense.get_fdata().tolist() == [[0, 1, 2, 3, 4, 5]]

    named = nib.cifti2.ParcelsAxis.from_brain_models([("a", places[:2]), ("b", places[2:])])
    (parcellated,) = map(nib.load, written(ParcelSpace.of_cifti(named)))
    assert parcellated.header.get_axis(1) == named
    assert parcellated.get_fdata().tolist() == [[0, 1]]

    with h5py.File(*written(ParcelSpace(("a", "b"), "hdf5"))) as file:
        assert file["r"][:].tolist() == [0, 1]


def test_a_left_frontal_patch_is_drawn_at_the_front_of_the_left_lateral_view(mesh):
    space = SurfaceSpace(np.arange(2 * VERTICES) != 0, VERTICES, mesh)
    away = np.linalg.norm(space.coordinates - (-58, -2, 8), axis=1)
    ((figure, _),) = plot_map(-away, away == away.min(), space, "r")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[: canvas.get_width_height()[1] * 2 // 3, :, :3]
    columns = np.nonzero(np.ptp(pixels, axis=2) > 40)[1] / pixels.shape[1]
    assert 0 < np.median(columns) < 1 / 8
    assert np.mean(columns < 1 / 4) > 0.9
