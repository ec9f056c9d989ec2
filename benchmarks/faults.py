"""Each fault alone, for real, against the results of an undisturbed run.

pytest benchmarks/faults.py; it needs SeaweedFS's `weed` on PATH, and root for the full disk.
"""

# ruff: noqa: F401, F811
import os
import shutil
import signal
import subprocess
import time

import pytest

from pftools.inputs.locations import as_path, files_under, matching
from pftools.store import objects
from tests.commands import shared_home, shared_ui, start_pftools
from tests.flows.tiny import list_subjects
from tests.store.rig import Rig, rig, undisturbed
from tests.store.s3 import SECRET, s3
from tests.store.test_store import flip_a_bit

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture
def remote(rig, s3):
    """The study file, its inputs and its model are on S3 too."""
    url = s3.holding(rig.folder)
    shutil.rmtree(rig.folder)
    moved = Rig(url, rig.start_pftools, rig.expected)
    moved.mark = rig.mark
    return moved


def test_kill_9_of_the_flow_in_each_stage(rig, undisturbed):
    cache = undisturbed / "results/cache"
    manifests = sorted(cache.glob("*/*/manifest.json"), key=lambda path: path.stat().st_mtime)
    for stage in dict.fromkeys(path.parents[1].name for path in manifests):
        if any(rig.output.glob(f"cache/{stage}/*/part-*")):
            print(stage, "had begun at the last kill")
            continue
        rig.stop(stage, signal.SIGKILL)
        whole = [
            len(list(at.glob(f"{stage}/*/manifest.json"))) for at in (rig.output / "cache", cache)
        ]
        print("killed in {}, with {} of {} finished".format(stage, *whole))
        rig.assert_no_results()
    rig.stop(".pftools/staging/results.zarr", signal.SIGKILL)
    rig.assert_no_results()
    rig.run()
    rig.assert_undisturbed()


def test_kill_9_of_a_worker(rig):
    run = rig.start()
    for stage in ("series", "isc", "distance"):
        rig.wait_for(run, f"cache/{stage}/*/part-*")
        rig.kill_a_busy_worker()
    rig.finish(run)
    rig.assert_undisturbed()


def test_sigterm_and_ctrl_c(rig):
    for stage, how in [
        ("finetune", signal.SIGINT),
        ("isc", signal.SIGTERM),
        ("distance", signal.SIGINT),
        (".pftools/staging", signal.SIGTERM),
    ]:
        rig.stop(stage, how)
        rig.assert_no_results()
    rig.run()
    rig.assert_undisturbed()


def test_a_full_disk(rig):
    rig.output.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", rig.output], check=True)
    try:
        for megabytes in (9, 200):  # it fills up in reading the scans, and then much later
            assert "The disk is full" in rig.finish(rig.start(), 1)
            rig.assert_no_results()
            subprocess.run(["mount", "-o", f"remount,size={megabytes}m", rig.output], check=True)
        rig.run()
        rig.assert_undisturbed()
    finally:
        subprocess.run(["umount", "-l", rig.output], check=True)


def test_deleted_chunks_and_flipped_bits(rig):
    rig.run()
    for damage, pattern in [
        (flip_a_bit, "cache/series/*/*/c.0.0"),
        (flip_a_bit, "cache/selected-series/*/*/c.0.0"),
        (flip_a_bit, "cache/finetune/*/*/model.safetensors"),
        (os.remove, "cache/isc/*/*/isc/isc/c/0/0"),
        (flip_a_bit, "cache/distance/*/*/distance/r/c/0/0"),
        (os.remove, "results.zarr/distance/r/c/0/0"),
    ]:
        damage(next(rig.output.glob(pattern)))
    shutil.rmtree(rig.output / "cache/tallies")  # so that the series are read again
    rig.assert_no_results()
    assert "because: damaged" in rig.run()
    rig.assert_undisturbed()


def test_two_runs_at_once(rig):
    for run in [rig.start(), rig.start()]:
        rig.finish(run)
    rig.assert_undisturbed()


def test_s3_away_for_30_seconds(remote, s3):
    run = remote.start()
    remote.wait_for(run, "cache/embeddings/*")
    s3.stop()
    time.sleep(30)
    s3.start()
    assert SECRET not in remote.finish(run)
    remote.assert_undisturbed()
    for name in files_under(remote.output):
        assert SECRET.encode() not in objects.read(remote.output / name)


def test_two_machines_at_once_on_s3_after_a_kill_and_damage(remote, tmp_path):
    remote.stop("cache/selected-series/*", signal.SIGKILL)
    chunks = matching(remote.output, "cache/series/*/*/c.0.0")
    objects.remove(chunks[0])
    flip_a_bit(chunks[1])
    for run in [remote.start(PFTOOLS_COPIES=tmp_path / name) for name in "ab"]:
        remote.finish(run)
    remote.assert_undisturbed()


def test_a_new_subject_and_more_permutations(rig):
    file = rig.folder / "study.yaml"
    list_subjects(rig.folder, "xyxyxyx")
    file.write_text((whole := file.read_text()).replace("permutations: 9999", "permutations: 5000"))
    rig.run()
    list_subjects(rig.folder, "xyxyxyxy")
    printed = rig.run()
    for line in ("s7: new", "subject s7", "Fine-tune the models: cached", "the story: cached"):
        assert line in printed
    file.write_text(whole)
    assert "permutations changed from 5000 to 9999" in rig.run()
    rig.assert_undisturbed()
