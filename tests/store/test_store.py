import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
import zarr
from hypothesis import given
from hypothesis import strategies as st

from pftools import InputError, StoreError, open_results
from pftools.store.nodes import conform
from pftools.store.output import is_published, publish
from pftools.store.results import write_results
from pftools.store.series import StoredSeries, write_series
from pftools.store.stages import Cache
from pftools_schema.dimensions import DIMENSIONS
from pftools_schema.variables import NODES

VALUES = np.random.default_rng(0).standard_normal((1100, 12), dtype=np.float32)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def files(**contents):
    def write(folder):
        for name, text in contents.items():
            (folder / "maps").mkdir(exist_ok=True)
            (folder / "maps" / name).write_text(text)

    return write


def test_a_stage_is_built_once_however_many_ask(tmp_path):
    built = []
    stage = Cache(tmp_path).stage("step", 1, {"seed": 0})
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(stage.ensure, [built.append] * 8))
    assert len(built) == 1
    assert all(result == stage.find() for result in results)


@pytest.mark.parametrize("other", [("step", 2, [0]), ("step", 1, [1]), ("next", 1, [0])])
def test_name_version_and_inputs_are_all_in_the_key(tmp_path, other):
    Cache(tmp_path).stage("step", 1, [0]).ensure(files(a="1"))
    assert Cache(tmp_path).stage(*other).find() is None


def test_a_crash_leaves_nothing_readable_but_keeps_the_scratch_work(tmp_path):
    stage = Cache(tmp_path).stage("step", 1, [])

    def crash(folder):
        files(half="1")(folder)
        stage.scratch.mkdir()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stage.ensure(crash)
    assert stage.find() is None
    stage.ensure(lambda _: {"resumed": stage.scratch.exists()})
    assert stage.find().info == {"resumed": True}
    assert not list(tmp_path.rglob("half"))


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove])
@pytest.mark.parametrize("victim", ["a", "manifest.json"])
def test_a_damaged_stage_is_built_again(tmp_path, damage, victim):
    stage = Cache(tmp_path).stage("step", 1, [])
    first = stage.ensure(files(a="content"))
    damage(next(tmp_path.rglob(victim)))
    again = stage.ensure(files(a="content"))
    assert (again.folder / "maps" / "a").read_text() == "content"
    assert again.digest == first.digest


def test_no_flipped_bit_of_a_manifest_changes_what_is_found(tmp_path):
    stage = Cache(tmp_path).stage("step", 1, [])
    stored, path = stage.ensure(lambda _: {"accuracy": 0.75}), stage.root / "manifest.json"
    sound = path.read_bytes()
    for at in range(len(sound)):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        assert stage.find() in (None, stored)


def test_a_file_is_known_by_its_content(tmp_path):
    cache, file, copy = Cache(tmp_path / "cache"), tmp_path / "file", tmp_path / "copy"
    file.write_text("one")
    copy.write_text("one")
    assert cache.file_digest(file) == cache.file_digest(copy)
    before = file.stat()
    file.write_text("two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache.file_digest(file) != cache.file_digest(copy)


def stored_series(folder):
    stage = Cache(folder).stage("series", 1, [], bulk=True)
    return stage, StoredSeries.of(stage.ensure(lambda part: write_series(part, VALUES)))


@given(st.lists(st.integers(0, 999), max_size=30), st.integers(0, 100), st.integers(0, 11))
def test_stored_series_index_like_arrays(tmp_path_factory, rows, first_row, first_volume):
    _, series = stored_series(tmp_path_factory.getbasetemp() / "series")
    picked = [
        np.asarray(one[first_row:][:, first_volume:][np.array(rows, dtype=int)][1:])
        for one in (series, VALUES)
    ]
    np.testing.assert_array_equal(*picked)


def test_stored_series_are_plain_zarr(tmp_path):
    np.testing.assert_array_equal(zarr.open_array(stored_series(tmp_path)[1].stage.folder), VALUES)


def test_a_stage_that_is_damaged_after_it_was_found_is_not_read(tmp_path):
    stored = Cache(tmp_path).stage("step", 1, []).ensure(files(a="1"))
    (stored.folder / "maps" / "a").unlink()
    with pytest.raises(StoreError, match="Run again"):
        _ = stored.folder


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove])
def test_a_damaged_chunk_is_never_read_as_data(tmp_path, damage):
    stage, series = stored_series(tmp_path)
    damage(series.stage.folder / "c.1.0")
    with pytest.raises(StoreError, match="Run again"):
        np.asarray(series)
    assert stage.find() is None
    np.testing.assert_array_equal(stored_series(tmp_path)[1], VALUES)


@pytest.fixture
def output(tmp_path):
    story = xr.Dataset({"text": ("segment", ["=1+1", "naïve\n"]), "onset": ("segment", [0, 0])})
    subjects = xr.Dataset({"included": ("subject", [True])}, {"subject": ["01"]})
    write_results(tmp_path, {"story": story, "subjects": subjects}, {"kind": "perspective"}, "key")
    return tmp_path


@pytest.mark.filterwarnings("error")
def test_results_open_with_xarray_alone(output):
    plain = xr.open_datatree(output / "results.zarr")
    assert list(plain["story"]["text"].values) == ["=1+1", "naïve\n"]
    assert plain["subjects"]["included"].sel(subject="01")
    assert plain.attrs["format_version"] == open_results(output).attrs["format_version"] == 1


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove])
def test_damaged_results_are_refused(output, damage):
    damage(output / "results.zarr" / "story" / "onset" / "c" / "0")
    with pytest.raises(StoreError, match="onset"):
        open_results(output)


def test_results_of_a_later_format_and_other_folders_are_refused(output):
    manifest = output / "results.zarr" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(StoreError, match="Upgrade"):
        open_results(output)
    with pytest.raises(InputError, match="finished run"):
        open_results(output / "elsewhere")


@pytest.mark.parametrize("variables", [{"onset": ("voxel", [0.0])}, {"new": ("segment", [0.0])}])
def test_undeclared_variables_are_refused(variables):
    with pytest.raises(StoreError, match="not in the schema"):
        conform("story", xr.Dataset(variables))


def test_every_dimension_is_declared():
    used = {dim for node in NODES.values() for variable in node.values() for dim in variable.dims}
    assert used <= DIMENSIONS.keys()


def test_publishing_replaces_its_own_files_and_keeps_the_users(tmp_path):
    publish(tmp_path, files(old="1", both="1"), "first")
    (tmp_path / "maps" / "mine").write_text("mine")
    publish(tmp_path, files(both="2"), "second")
    found = {path.name: path.read_text() for path in (tmp_path / "maps").iterdir()}
    assert found == {"both": "2", "mine": "mine"}
    assert is_published(tmp_path, "second")
    assert not is_published(tmp_path, "first")
    (tmp_path / "maps" / "both").unlink()
    assert not is_published(tmp_path, "second")


def test_a_failed_publication_leaves_the_last_one(tmp_path):
    publish(tmp_path, files(a="1"), "first")
    with pytest.raises(ZeroDivisionError):
        publish(tmp_path, lambda folder: files(a="2")(folder) or 1 / 0, "second")
    assert is_published(tmp_path, "first")


@pytest.mark.parametrize("own", ["models", "results.zarr"])
def test_a_folder_with_the_users_own_work_is_refused(tmp_path, own):
    (tmp_path / own).mkdir()
    with pytest.raises(InputError, match="could overwrite"):
        publish(tmp_path, files(a="1"), "key")
