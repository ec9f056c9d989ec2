"""`pftools cache`."""

import errno
import os
import shutil

import pytest
from filelock import FileLock

from pftools import InputError, StoreError
from pftools.store import objects, usage
from pftools.store.stages import Cache
from pftools.store.upkeep import list_stages, prune
from pftools.store.usage import using_cache
from pftools_flows.commands import cache as command
from tests.store.test_store import files, flip_a_bit


def run(root, output, *names, fail=False):
    with using_cache(root, output) as cache:
        for name in names:
            cache.stage(name, 1, []).ensure(files(a="x" * 1000))
        if fail:
            raise KeyboardInterrupt
        objects.write(output / "results.zarr/zarr.json", b"")


def kept(root):
    return [entry.name for entry in list_stages(root)]


def check_pruning(folder):
    """Two studies share a cache."""
    root = folder / "cache"
    run(root, folder / "one", "shared", "old", "answers")
    run(root, folder / "two", "shared", "second")
    run(root, folder / "one", "shared", "new")
    with pytest.raises(KeyboardInterrupt):
        run(root, folder / "one", "halfway", fail=True)
    shared = Cache(root).stage("shared", 1, [])
    objects.write(shared.root / "part-abandoned/a", b"left")
    objects.write(root / "notes/mine.txt", b"mine")

    assert [entry.name for entry in prune(root, dry_run=True)] == ["old", "shared"]
    assert "old" in kept(root)
    assert prune(root)[1].files == {"part-abandoned/a": 4}
    assert kept(root) == ["answers", "halfway", "new", "second", "shared"]
    objects.remove_folder(folder / "two")
    prune(root, unfinished=True)
    assert kept(root) == ["answers", "new", "shared"]
    assert [entry.name for entry in prune(root, unfinished=True, answers=True)] == ["answers"]
    assert shared.find()
    assert objects.read(root / "notes/mine.txt") == b"mine"


def test_pruning_keeps_what_any_result_or_unfinished_run_uses(tmp_path):
    check_pruning(tmp_path)


@pytest.mark.parametrize("fault", [errno.ESTALE, errno.EACCES])
def test_runs_that_cannot_be_listed_do_not_count_as_none(tmp_path, monkeypatch, fault):
    def listdir(folder, usual=os.listdir):
        if folder == tmp_path / "cache" / usage.BOOKS / "runs":
            raise OSError(fault, os.strerror(fault))
        return usual(folder)

    run(tmp_path / "cache", tmp_path / "one", "model")
    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", listdir)
        with pytest.raises(OSError, match=os.strerror(fault)):
            prune(tmp_path / "cache")
    assert kept(tmp_path / "cache") == ["model"]


def test_a_stage_that_cannot_be_listed_whole_is_not_sealed(tmp_path, monkeypatch):
    def scandir(folder, usual=os.scandir):
        if str(folder).endswith("inner"):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return usual(folder)

    stage = Cache(tmp_path).stage("model", 1, [])
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        with pytest.raises(OSError, match=os.strerror(errno.EIO)):
            stage.ensure(lambda folder: objects.write(folder / "inner/weights", b"1"))
    assert stage.find() is None


def test_what_a_used_stage_was_built_with_stays(tmp_path):
    for _ in range(2):  # the second run finds the outer stage, and never asks for the inner
        with using_cache(tmp_path / "cache", tmp_path) as cache:
            cache.stage("isc", 1, []).ensure(
                lambda _: cache.stage("tallies", 1, []).ensure(files()).info
            )
            objects.write(tmp_path / "results.zarr/zarr.json", b"")
    assert not prune(tmp_path / "cache")


def test_an_output_that_is_moved_with_its_cache_still_uses_it(tmp_path):
    run(tmp_path / "old/cache", tmp_path / "old", "step")
    assert not prune((tmp_path / "old").rename(tmp_path / "new") / "cache")


def test_pruning_spares_work_in_progress_and_outputs_that_it_cannot_see(tmp_path, monkeypatch):
    root = tmp_path / "cache"
    with pytest.raises(InputError, match="No run has used"):
        prune(root)
    run(root, tmp_path / "laptop/results", "theirs")
    shutil.rmtree(tmp_path / "laptop")
    stage = Cache(root).stage("notebook", 1, [])
    stage.ensure(files(a="1"))
    with FileLock(stage.root / "lock"):
        assert not prune(root)
    with using_cache(root, tmp_path / "results"):
        with pytest.raises(StoreError, match="is using"):
            prune(root)
        monkeypatch.setattr(usage, "SILENT_SECONDS", 0)
        prune(root)
    assert kept(root) == ["theirs"]


def test_the_command_lists_sizes_and_finds_a_flipped_bit(tmp_path, capsys):
    run(tmp_path / "cache", tmp_path, "old")
    run(tmp_path / "cache", tmp_path, "series")
    command.list_(str(tmp_path))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [(row[0], row[1], row[4]) for row in rows[2:]] == [
        ("old", "1", "1"),
        ("series", "1", "0"),
        ("all", "2", "1"),
    ]
    command.verify(str(tmp_path))
    flip_a_bit(victim := next(tmp_path.glob("cache/series/*/*/maps/a")))
    with pytest.raises(StoreError, match="Damaged stages: 1"):
        command.verify(str(tmp_path / "cache"))
    assert str(victim) in capsys.readouterr().out
    with pytest.raises(InputError, match="does not exist"):
        command.list_(str(tmp_path / "mistyped"))
