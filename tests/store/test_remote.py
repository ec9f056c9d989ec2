"""The store on a real S3 server."""

import json
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

from pftools import InputError, StoreError, open_results
from pftools.errors import DamagedStage, Unreachable
from pftools.inputs import copies
from pftools.inputs.files import local_file, read_text
from pftools.inputs.locations import as_path, files_under, is_there
from pftools.store import objects, output, results, turns
from pftools.store.output import check_output, is_published, publish, withdraw
from pftools.store.results import write_results
from pftools.store.series import StoredSeries, write_series
from pftools.store.stages import Cache
from tests.store.s3 import SECRET, s3  # noqa: F401
from tests.store.test_store import VALUES, files, flip_a_bit
from tests.store.test_upkeep import check_pruning

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(s3):  # noqa: F811
    return as_path(s3.url())


@pytest.fixture
def another_machine(monkeypatch, tmp_path_factory):
    return lambda: monkeypatch.setenv("PFTOOLS_COPIES", str(tmp_path_factory.mktemp("copies")))


def study_of(value):
    def write(staging):
        story = xr.Dataset({name: ("segment", [value] * 3) for name in ("onset", "offset")})
        write_results(staging, {"story": story}, {"value": value}, str(value))
        files(**{"shared": str(value), f"own-{value}": ""})(staging)

    return write


def test_a_stage_is_read_on_another_machine_a_file_at_a_time(folder, another_machine):
    stored = Cache(folder).stage("step", 1, []).ensure(files(a="1", b="2"))
    another_machine()
    assert SECRET.encode() not in (sent := pickle.dumps(stored))
    assert pickle.loads(sent).file("maps/a").read_text() == "1"
    assert not list(copies.copies_folder().rglob("b"))
    flip_a_bit(stored.folder / "maps/b")  # this machine's copy
    assert (stored.folder / "maps/b").read_text() == "2"


def test_the_loser_of_a_race_goes_on_with_the_winners_stage(folder, another_machine):
    stage = Cache(folder).stage("step", 1, [])

    def slowly(part):
        another_machine()
        stage.ensure(files(a="winner"))
        files(a="loser")(part)

    assert (stage.ensure(slowly).folder / "maps/a").read_text() == "winner"
    assert len(files_under(folder)) == 2


@pytest.mark.parametrize("damage", [flip_a_bit, objects.remove])
def test_a_damaged_chunk_is_neither_found_nor_read(folder, damage):
    stage = Cache(folder).stage("series", 1, [], bulk=True)
    stored = stage.ensure(lambda part: write_series(part, VALUES))
    damage(stored.root / stored.part / "c.1.0")
    assert stage.find() is None
    series = StoredSeries.of(stored)
    np.testing.assert_array_equal(series[:512], VALUES[:512])  # it needs no other chunk
    with pytest.raises(DamagedStage):
        np.asarray(series)
    again = stage.ensure(lambda part: write_series(part, VALUES))
    np.testing.assert_array_equal(StoredSeries.of(again), VALUES)


def test_unfinished_work_follows_a_stage_to_another_machine(folder, another_machine):
    stage = Cache(folder).stage("step", 1, [])

    def crash(_):
        stage.scratch.mkdir()
        (stage.scratch / "epoch").write_text("3")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stage.ensure(crash)
    another_machine()
    resumed = stage.ensure(lambda _: {"epoch": (stage.scratch / "epoch").read_text()})
    assert resumed.info == {"epoch": "3"}
    assert list(files_under(stage.root)) == ["manifest.json"]


@pytest.mark.parametrize("is_remote", [True, False])
def test_readers_see_one_run_or_another_while_several_publish(folder, tmp_path, is_remote):
    folder = folder if is_remote else tmp_path
    publish(folder, study_of(0), "0")
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(publish, folder, study_of(n), str(n)) for n in (1, 2, 3)]
        while not all(run.done() for run in runs):
            tree = open_results(str(folder))
            values = tree["story"].to_dataset().to_dataarray().values
            assert set(values.flat) == {tree.attrs["value"]}
        [run.result() for run in runs]
    last = open_results(folder).attrs["value"]
    assert is_published(folder, str(last))
    assert sorted(files_under(folder / "maps")) == [f"own-{last}", "shared"]
    assert xr.open_datatree(f"{folder}/results.zarr").attrs["value"] == last


def test_an_interrupted_upload_is_not_read_and_is_cleared_up(folder, monkeypatch):
    publish(folder, study_of(1), "1")
    upload = objects.upload

    def die(*arguments):
        upload(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(output.objects, "upload", die)
        publish(folder, study_of(2), "2")
    monkeypatch.setattr(results, "PUBLICATION_SECONDS", 0)
    with pytest.raises(StoreError, match="was stopped"):
        open_results(folder)
    with pytest.raises((FileNotFoundError, ValueError)):
        xr.open_datatree(f"{folder}/results.zarr")
    publish(folder, study_of(1), "1")
    assert sorted(files_under(folder / "maps")) == ["own-1", "shared"]
    flip_a_bit(folder / "results.zarr/story/onset/c/0")
    assert not is_published(folder, "1")
    with pytest.raises(StoreError, match="checksum"):
        open_results(folder)
    withdraw(folder)
    assert not files_under(folder)


def test_a_turn_passes_on_only_from_a_holder_that_has_gone_silent(folder, monkeypatch):
    monkeypatch.setattr(turns, "LEASE_SECONDS", 1.5)
    monkeypatch.setattr(turns, "BEAT_SECONDS", 0.1)
    taken = threading.Event()

    def wait_in_line():
        with turns.taking_turns(folder):
            taken.set()

    with ThreadPoolExecutor() as pool, turns.taking_turns(folder):
        pool.submit(wait_in_line)
        assert not taken.wait(2.5)
    assert taken.is_set()
    monkeypatch.setattr(turns, "BEAT_SECONDS", 100)
    with turns.taking_turns(folder) as confirm:
        wait_in_line()
        with pytest.raises(ConnectionError, match="took over"):
            confirm()


def test_copies_follow_a_changed_file_and_stay_within_their_limit(
    folder, another_machine, monkeypatch
):
    another_machine()
    monkeypatch.setenv("PFTOOLS_COPIES_GB", str(2500 / 2**30))
    monkeypatch.setattr(copies, "IN_USE_SECONDS", 0)
    cache, digests = Cache(folder / "cache"), set()
    for letter in "abcd":
        (folder / "scan #1?.txt").write_text(letter * 1000)
        assert local_file(folder / "scan #1?.txt").read_text() == letter * 1000
        digests.add(cache.file_digest(folder / "scan #1?.txt"))
        time.sleep(0.02)
    assert len(digests) == 4
    kept = sorted(file.read_text()[0] for file in copies.copies_folder().rglob("*.txt"))
    assert kept == ["c", "d"]


def test_pruning(folder):
    check_pruning(folder)


def test_mistakes_are_bad_input(folder):
    (folder / "models/mine.json").write_text(json.dumps({}))
    with pytest.raises(InputError, match="could overwrite"):
        check_output(folder)
    with pytest.raises(InputError, match="bucket"):
        check_output(as_path("s3://mistyped/results"))
    with pytest.raises(InputError, match=r"Did you mean 'mine\.json'"):
        read_text(folder / "models/mime.json")
    with pytest.raises(InputError, match="credentials") as refused:
        is_there(type(folder)(str(folder), key="dummy-key", secret="dummy-wrong"))
    assert "dummy-wrong" not in str(refused.value)


def test_an_outage_is_taken_neither_for_damage_nor_for_bad_input(folder, s3):  # noqa: F811
    """It ends the server, so it comes last."""
    hasty = {"config_kwargs": {"retries": {"total_max_attempts": 1}}, "use_listings_cache": False}
    folder = type(folder)(str(folder), **hasty)
    folder.fs.retries = 1
    stage = Cache(folder).stage("series", 1, [], bulk=True)
    series = StoredSeries.of(stage.ensure(lambda part: write_series(part, VALUES)))
    s3.stop()
    for attempt in (
        stage.find,
        series.__array__,
        lambda: read_text(folder / "a.tsv"),
        lambda: check_output(folder),
        lambda: open_results(folder),
    ):
        with pytest.raises(Unreachable):
            attempt()
