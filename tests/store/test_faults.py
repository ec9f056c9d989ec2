"""One study through several real faults. `benchmarks/faults.py` has each of them alone."""

import signal

import pytest

from tests.commands import shared_home, shared_ui, start_pftools  # noqa: F401
from tests.store.rig import rig, undisturbed  # noqa: F401
from tests.store.test_store import flip_a_bit

pytestmark = pytest.mark.slow


def test_a_study_that_meets_fault_after_fault_ends_as_an_undisturbed_one(rig):  # noqa: F811
    rig.stop("cache/finetune/*/scratch/*", signal.SIGKILL)
    rig.assert_no_results()
    chunks = sorted(rig.output.glob("cache/series/*/*/c.1.0"))
    chunks[0].unlink()
    flip_a_bit(chunks[1])

    run = rig.start()
    rig.wait_for(run, "cache/tallies/*/*/manifest.json")
    rig.kill_a_busy_worker()
    rig.wait_for(run, "cache/group_encoding/*/part-*")
    run.terminate()
    assert "damaged" in rig.finish(run, 128 + signal.SIGTERM)
    rig.assert_no_process_is_left()
    rig.assert_no_results()

    for run in [rig.start(), rig.start()]:
        assert "Select voxels by ISC: cached" in rig.finish(run)
    rig.assert_undisturbed()
    rig.assert_no_process_is_left()
