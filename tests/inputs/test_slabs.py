from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pftools.inputs.scans import slabs


@given(st.integers(3, 12), st.integers(1, 60), st.integers(0, 4))
def test_slabs_are_whole_and_in_order_across_the_strips_of_a_file(volumes, voxels, per_strip):
    values = np.random.default_rng(0).normal(1e4, 1, (volumes, voxels))
    sizes = {"HELD_BYTES": 0, "SLAB_VOXELS": 7, "_STRIP_BYTES": 4 * volumes * 7 * per_strip}
    with mock.patch.multiple(slabs, **sizes):
        found = list(slabs.by_voxels(np.array_split(values, 3), volumes, voxels))
    assert {len(slab) for slab in found[:-1]} <= {7}
    np.testing.assert_array_equal(np.vstack(found), (values - values[0]).astype(np.float32).T)
