"""Fan-outs that reuse finished blocks, and runs that say why a stage is built."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pftools.compute import fanout
from pftools.compute.blocks import Area, Coverage
from pftools.compute.fanout import Execution, fan_out
from pftools.perspective.kernels.isc import IntersubjectCorrelation
from pftools.perspective.kernels.series import Cohort
from pftools.store.reasons import explain
from pftools.store.series import StoredSeries, write_series
from pftools.store.stages import Cache
from pftools.store.tallies import TallyShelf
from tests.store.test_store import flip_a_bit

BOLD = np.random.default_rng(0).standard_normal((3, 30, 16), dtype=np.float32)
BOLD[:, 7] = 0


def isc(seed=0):
    return IntersubjectCorrelation(Cohort(("a", "b", "c"), np.zeros(3, int)), 16, seed)


@pytest.fixture
def computed(tmp_path, monkeypatch):
    """Runs a test with a shelf, checks it against one without, and counts the cells worked on."""
    cache, cells, tally_block = Cache(tmp_path), [], fanout.tally_block

    def counting(block):
        cells.append(len(block.area.voxels) * len(block.area.permutations))
        return tally_block(block)

    monkeypatch.setattr(fanout, "tally_block", counting)

    def run(permutations, statistic=None, bold=BOLD, **options):
        stages = (
            cache.stage("series", 1, one).ensure(partial(write_series, values=one)) for one in bold
        )
        job = statistic or isc(), list(map(StoredSeries.of, stages)), range(1, permutations + 1)
        expected = fan_out(*job, Execution())
        cells.clear()
        found = fan_out(*job, Execution(shelves=partial(TallyShelf.of, cache), **options))
        np.testing.assert_array_equal(found.exceedances, expected.exceedances)
        np.testing.assert_array_equal(*(t.extras["valid_subjects"] for t in (found, expected)))
        for name in ("observed", "null_max", "null_sum"):
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-5)
        return sum(cells)

    return run


def test_more_permutations_reuse_those_done_however_the_blocks_are_cut(computed):
    assert computed(40, block_voxels=7, block_permutations=10) == 30 * 40
    assert computed(100, block_voxels=11) == 30 * 60
    assert computed(100) == 0
    assert computed(25) == 30 * 5


def test_nothing_is_reused_for_another_seed_or_other_voxels(computed):
    computed(40)
    assert computed(40, isc(seed=1)) == computed(40, bold=BOLD[:, ::-1]) == 30 * 40


def test_an_interrupted_fan_out_resumes(computed):
    def interrupt(done, total):
        if done >= total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        computed(40, block_voxels=5, progress=interrupt)
    assert computed(40, block_voxels=4) == 15 * 40


def test_damaged_blocks_are_computed_again(computed, tmp_path):
    computed(40)
    flip_a_bit(next(tmp_path.rglob("tallies.npz")))
    assert computed(40) == 30 * 40


SIDES = st.builds(lambda at, size: range(at, at + size), st.integers(0, 11), st.integers(1, 8))


@settings(derandomize=True, max_examples=150)
@given(st.lists(st.builds(Area, SIDES, SIDES), max_size=12))
def test_kept_and_remaining_blocks_cover_a_job_exactly_once(offered):
    coverage, times = Coverage(Area(range(12), range(1, 11))), np.zeros((20, 20), int)
    for voxels, permutations in [*filter(coverage.claim, offered), *coverage.remaining()]:
        times[np.ix_(voxels, permutations)] += 1
    assert (times[:12, 1:11] == 1).all()
    assert times.sum() == 120


def test_a_step_says_why_it_runs(tmp_path):
    cache = Cache(tmp_path)

    def step(title, stages, build=True):
        missing = [name for name, stage in stages.items() if not stage.find()]
        why = explain(cache, tmp_path / "output", title, stages, missing)
        return why, {name: stage.ensure(lambda _: None) for name, stage in stages.items() if build}

    def run(scans, build=True, **options):
        stages = {s: cache.stage("series", 1, [s, scans[s]], names=("", "scan")) for s in scans}
        reading, series = step("Read", stages)
        test = cache.stage("isc", 1, [series, options], names=("subject", ""))
        return reading, step("Test", {"": test}, build)[0]

    scans = {"a": "1" * 64, "b": "2" * 64}
    assert run(scans, seed=0) == ("new", "new")
    assert run(scans, seed=0) == ("", "")
    assert run(scans, build=False, seed=1) == ("", "seed changed from 0 to 1")
    assert run(scans, seed=1) == ("", "unfinished or removed")
    assert run(scans | {"c": "3" * 64}, seed=1) == ("c: new", "subject c added")
    scans["b"] = "4" * 64
    assert run(scans, seed=1) == ("b: scan changed", "subject b changed; subject c removed")
    for manifest in tmp_path.glob("isc/*/manifest.json"):
        manifest.write_text("{")
    assert run(scans, seed=1) == ("", "damaged")
