"""What must not change a result, and what must be refused."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import pftools
from pftools import Execution, InputError
from pftools.compute import blocks
from pftools.compute.devices import choose_device
from pftools.inference.surrogates import PHASES, phase_steps, shuffled_labels
from pftools.perspective.maps import per_segment
from pftools_flows.cluster import connect
from pftools_flows.settings import Settings
from tests.perspective.oracles import make_study

BOLD, SEGMENTS, EMBEDDINGS = make_study(sizes=(5, 10), voxels=30)
DISTANCE = pftools.model_distance(*EMBEDDINGS.values())


def analyse(bold, **options):
    options = {"permutations": 49, "seed": 1} | options
    classified = pftools.classify_perspective(bold, SEGMENTS, EMBEDDINGS, **options)
    return [
        pftools.isc(bold, **options),
        pftools.group_encoding(bold, SEGMENTS, EMBEDDINGS["a"], **options),
        classified.sortby("subject"),
        pftools.distance_correlation(bold, SEGMENTS, DISTANCE, **options),
    ]


def assert_same(results, expected):
    for result, reference in zip(results, expected, strict=True):
        xr.testing.assert_allclose(result, reference, atol=2e-5)


@pytest.fixture(scope="module")
def reference():
    return analyse(BOLD)


@settings(max_examples=8)
@given(st.integers(1, 40), st.integers(7, 60), st.permutations(range(len(BOLD))))
def test_blocks_and_subject_order_change_nothing(reference, voxels, permutations, order):
    execution = Execution(block_voxels=voxels, block_permutations=permutations)
    assert_same(analyse(BOLD[order], execution=execution), reference)


@pytest.mark.parametrize("workers", [1, 3])
def test_dask_workers_change_nothing(reference, workers):
    with connect(Settings(workers=workers)) as client:
        results = analyse(BOLD, execution=Execution(block_voxels=8, block_permutations=20))
        assert client.cluster.scheduler.n_tasks >= 6 * 12
        assert_same(results, reference)
        assert_same(analyse(BOLD.chunk(voxel=7)), reference)


def test_torch_gives_numpy_results(reference):
    assert_same(analyse(BOLD, execution=Execution(device=choose_device())), reference)


def test_axis_order_level_and_integer_types_change_nothing(reference):
    assert_same(analyse(BOLD.transpose("time", "subject", "voxel") + 1e7), reference)
    counts = (1000 * BOLD + 10_000).round()
    assert_same(analyse(counts.astype("int16")), analyse(counts))


def test_labels_and_units_are_honoured(reference):
    options = {"permutations": 49, "seed": 1}
    backwards = EMBEDDINGS["a"].assign_coords(segment=SEGMENTS.index)[::-1]
    timed = BOLD.assign_coords(time=(1000 * BOLD["time"].values).astype("timedelta64[ms]"))
    assert_same([pftools.group_encoding(timed, SEGMENTS, backwards, **options)], [reference[1]])
    numbered = BOLD.assign_coords(group=(BOLD["group"] == "b").astype(int))
    embeddings = dict(enumerate(EMBEDDINGS.values()))
    predicted = pftools.classify_perspective(numbered, SEGMENTS, embeddings, **options)["predicted"]
    assert ((predicted == 1) == (reference[2]["predicted"] == "b")).all()


def test_ratings_that_only_follow_position_find_nothing():
    result = pftools.ratings_correlation(np.arange(len(SEGMENTS)), SEGMENTS, DISTANCE)
    assert (result["partial_r"], result["p"]) == (0, 1)


def test_more_permutations_keep_the_earlier_ones_and_another_seed_does_not(reference):
    longer, reseeded = analyse(BOLD, permutations=80), analyse(BOLD, seed=2)
    for first, more, other in zip(reference, longer, reseeded, strict=True):
        np.testing.assert_allclose(more["null_max"][:49], first["null_max"], atol=2e-5)
        assert not np.allclose(other["null_max"], first["null_max"])


def test_a_voxel_without_enough_subjects_is_nan_and_moves_no_other():
    bold = BOLD.copy()
    bold[:4, 29], bold[:, 28] = np.nan, 3.0
    results = analyse(bold)
    assert_same([result.isel(voxel=slice(28)) for result in results], analyse(BOLD[:, :28]))
    for result, name in zip(results, ["p", "p_fwer", "p_fwer", "p_fwer"], strict=True):
        assert result[name][28:].isnull().all()


def test_a_voxel_needs_four_fifths_of_every_group():
    bold, small_group = BOLD.copy(), np.flatnonzero(BOLD["group"] == "a")
    bold[small_group[:1], 0], bold[small_group[:2], 1] = np.nan, np.nan
    r = pftools.distance_correlation(bold, SEGMENTS, DISTANCE, permutations=9)["r"]
    assert list(r[:3].isnull()) == [False, True, False]


def test_a_subject_without_data_is_left_out():
    bold = BOLD.copy()
    bold[0] = 0
    results, expected = analyse(bold), analyse(BOLD[1:])
    assert (results[2]["predicted"][0] == "").all()
    results[2] = results[2].isel(subject=slice(1, None))
    assert_same(results, expected)


def test_ties_count_against_a_perfect_classification():
    """With 2 + 2 subjects, one relabelling in six is the true one."""
    bold, segments, embeddings = make_study(sizes=(2, 2), voxels=1)
    result = pftools.classify_perspective(bold, segments, embeddings, permutations=3000)
    assert result["p_fwer"].item() > 0.14
    assert result["t_p_fwer"].item() > 0.14


def test_selection_draws_more_permutations_only_while_the_floor_limits_it():
    bold = make_study(sizes=(6, 6), voxels=200, volumes=120)[0]
    bold[:, 3:] = np.random.default_rng(0).standard_normal(bold[:, 3:].shape)
    options = {"permutations": 200, "skip": 10}
    assert not pftools.select_voxels(bold, max_permutations=200, **options)["selected"].any()
    result = pftools.select_voxels(bold, max_permutations=20_000, **options)
    assert list(np.flatnonzero(result["selected"])) == [0, 1, 2]
    assert (result["permutations"][:, :3] == 20_000).all()
    assert (result["permutations"] == 200).mean() > 0.8
    assert (pftools.select_voxels(bold[:, :3], **options)["permutations"] == 200).all()


@given(st.integers(8, 70), st.integers(0, 10**6))
def test_a_surrogate_keeps_the_mean_and_the_amplitudes(volumes, k):
    series = np.random.default_rng(k).standard_normal(volumes)
    phases = PHASES[phase_steps(0, "any", "name", range(k, k + 1), volumes)[0]]
    shifted = np.fft.irfft(np.fft.rfft(series) * phases, volumes)
    np.testing.assert_allclose(abs(np.fft.rfft(shifted)), abs(np.fft.rfft(series)), atol=1e-5)
    assert shifted.mean() == pytest.approx(series.mean(), abs=1e-6)


def test_every_relabelling_is_equally_likely():
    labels = shuffled_labels(0, "any", list("wxyz"), np.arange(4), range(1, 24_001))
    counts = np.unique(labels, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert abs(counts - 1000).max() < 130


@given(st.integers(2, 500), st.integers(1, 10**6), st.integers(8, 5000), st.integers(1, 10**5))
def test_a_block_stays_within_the_memory_budget(subjects, voxels, volumes, permutations):
    width, _ = blocks.block_shape((subjects, voxels, volumes), permutations, workers=2)
    assert 0 < 4 * subjects * width * volumes <= blocks.BLOCK_BYTES


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pftools.isc(BOLD.values), "must be a DataArray"),
        (lambda: pftools.isc(BOLD[:1]), "two subjects"),
        (lambda: pftools.isc(BOLD[[0, 0, 1]]), "repeated: s00"),
        (lambda: pftools.isc(BOLD, permutations=0), "whole number"),
        (lambda: pftools.isc(BOLD.drop_isel(time=[20])), "equal steps"),
        (lambda: pftools.group_encoding(BOLD, SEGMENTS + 30, EMBEDDINGS["a"]), "overlap no volume"),
        (lambda: pftools.group_encoding(BOLD, SEGMENTS[1:], EMBEDDINGS["a"]), "row for each"),
        (lambda: pftools.group_encoding(BOLD, SEGMENTS, np.eye(22)), "Reduce it"),
        (lambda: pftools.classify_perspective(BOLD, SEGMENTS, {"a": np.eye(22, 2)}), "two or more"),
        (
            lambda: pftools.distance_correlation(BOLD.drop_vars("group"), SEGMENTS, DISTANCE),
            "group",
        ),
        (lambda: pftools.distance_correlation(BOLD, SEGMENTS, np.ones(22)), "must vary"),
        (lambda: pftools.isc(BOLD, seed=None), "seed must"),
        (lambda: pftools.select_voxels(BOLD, skip=88), "Skip less"),
        (lambda: pftools.select_voxels(BOLD.assign_coords(group=np.nan)), "no group"),
        (lambda: pftools.reduce_embeddings({"a": np.eye(22)}), "must be a DataArray"),
        (
            lambda: pftools.ratings_correlation(np.c_[DISTANCE, -DISTANCE], SEGMENTS, DISTANCE),
            "cancel",
        ),
        (lambda: pftools.ratings_correlation(DISTANCE, -SEGMENTS, DISTANCE), "end after"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_kernels_import_without_the_stack():
    blocked = "import sys; sys.modules.update(dict.fromkeys(['prefect', 'dask', 'zarr', 'xarray']))"
    kernels = (
        "from pftools.perspective.kernels import classification, distance, group_encoding, isc"
    )
    command = [sys.executable, "-c", f"{blocked}; {kernels}; import pftools.compute.fanout"]
    assert subprocess.run(command).returncode == 0


def test_reducing_an_embedding_without_labels_keeps_its_rows_in_place():
    segments = pd.DataFrame({"onset": [0, 2, 4, 6], "offset": [2, 4, 6, 8]}, index=[2, 0, 3, 1])
    embedding = xr.DataArray(np.arange(4.0)[:, None], dims=("segment", "component"))
    reduced = pftools.reduce_embeddings({"own": embedding}, 1)["own"]
    np.testing.assert_allclose(per_segment(reduced, segments, "It")[:, 0], np.arange(4) - 1.5)
