import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pftools.inference.clusters import cluster_table
from pftools.spaces import ParcelSpace, VolumeSpace
from pftools_schema.variables import NODES

SHAPE = (5, 4, 3)
grids = arrays(bool, SHAPE, fill=st.nothing())


def table(values, p, space, min_extent=0.0):
    maps = {"accuracy": values, "p_fwer": p}
    node = xr.Dataset(
        {name: (("pair", "voxel"), [each]) for name, each in maps.items()}, {"pair": ["a vs b"]}
    )
    return cluster_table({"classification": node}, space, 0.05, min_extent)


def box(shape=SHAPE, steps=(2.0, 3.0, 4.0), origin=(0, 0, 0)):
    affine = np.diag([*steps, 1.0])
    affine[:3, 3] = origin
    return VolumeSpace(np.ones(shape, bool), affine)


def flood_fill(grid):
    unvisited = set(map(tuple, np.argwhere(grid)))
    while unvisited:
        cluster = [unvisited.pop()]
        for cell in cluster:
            touching = {other for other in unvisited if np.abs(np.subtract(cell, other)).sum() == 1}
            unvisited -= touching
            cluster += touching
        yield cluster


@given(significant=grids, mask=grids)
def test_clusters_equal_a_flood_fill(significant, mask):
    mask[0, 0, 0] = True
    space = VolumeSpace(mask, np.diag([-2.0, 3.0, 4.0, 1.0]))
    values = np.random.default_rng(0).permutation(mask.size).reshape(SHAPE).astype(float)

    found = table(values[mask], np.where(significant, 0.01, 0.5)[mask], space)

    expected = []
    for cluster in flood_fill(significant & mask):
        i, j, k = peak = max(cluster, key=values.__getitem__)
        expected.append((len(cluster), values[peak], 24.0 * len(cluster), -2 * i, 3 * j, 4 * k))
    rows = found[["voxels", "peak", "extent", "x", "y", "z"]].to_dataframe()
    assert list(rows.itertuples(index=False, name=None)) == sorted(expected, reverse=True)
    np.testing.assert_array_equal(values[mask][found["peak_voxel"]], found["peak"])


@given(significant=grids, voxels=st.integers(1, 8))
def test_the_extent_only_removes_rows(significant, voxels):
    values, p = np.ones(significant.size), np.where(significant.ravel(), 0.01, 0.5)
    everything = table(values, p, box())

    kept = table(values, p, box(), min_extent=24.0 * voxels)

    xr.testing.assert_equal(kept, everything.isel(cluster=everything["voxels"] >= voxels))


def test_a_float32_affine_does_not_drop_a_cluster_of_exactly_the_extent():
    space = box((1, 1, 1), steps=np.float32([2.3, 2.3, 2.3]))
    assert table([1.0], [0.01], space, min_extent=2.3**3).sizes["cluster"] == 1


@pytest.mark.parametrize(("step", "origin"), [(2, -20), (-2, -10)])
def test_a_tied_peak_is_central_in_either_voxel_order(step, origin):
    space = box((6, 3, 3), (step, 2, 2), (origin, 0, 0))

    (row,) = table(np.ones(54), np.full(54, 0.01), space).to_dataframe().itertuples()

    assert (row.x, row.y, row.z, row.hemisphere) == (-16, 2, 2, "left")


@pytest.mark.parametrize(
    ("origin", "voxels", "side"),
    [(-4, 3, "left"), (0, 3, "right"), (-2, 3, "both"), (0, 1, "both")],
)
def test_hemisphere_follows_world_x(origin, voxels, side):
    space = box((voxels, 1, 1), origin=(origin, 0, 0))
    assert table(np.ones(voxels), np.full(voxels, 0.01), space)["hemisphere"].item() == side


@pytest.mark.parametrize("p", [np.nan, 0.05])
def test_without_significant_voxels_the_table_is_empty_but_typed(p):
    found = table(np.ones(60), np.full(60, p), box())

    assert found.sizes["cluster"] == 0
    assert {name: each.dtype.kind for name, each in found.items()} == {
        name: np.dtype(each.dtype.replace("str", "T")).kind
        for name, each in NODES["clusters"].items()
    }


def test_each_significant_region_is_a_row_whatever_the_extent():
    space = ParcelSpace(("A1", "STS", "TPJ", "V1"))

    found = table([0.8, 0.9, 0.5, np.nan], [0.02, 0.01, 0.7, np.nan], space, min_extent=500)

    assert found["region"].values.tolist() == ["STS", "A1"]
    assert found["peak_p_fwer"].values.tolist() == [0.01, 0.02]
    assert found["hemisphere"].values.tolist() == ["", ""]
    assert found[["extent", "x", "y", "z"]].to_dataarray().isnull().all()
