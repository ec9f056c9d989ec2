"""A tiny study with a tiny random model, and real faults to run it into."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import xarray as xr

import pftools
from pftools.inputs.locations import as_path, is_url, matching
from tests.flows.tiny import list_subjects, perspective_options, save_study

_MARK = "PFTOOLS_TEST_RUN"  # a variable that all of a run's processes inherit


def write_study(folder):
    study, random = perspective_options(folder), np.random.default_rng(0)
    story = random.standard_normal((130, 1100)) * (np.arange(1100) % 50 == 0)
    for number in range(9):
        np.save(folder / f"s{number}.npy", story + random.standard_normal(story.shape))
    list_subjects(folder, "xy" * 4)
    study["models"]["training"] |= {"max_epochs": 3, "window": 64, "overlap": 0}
    study["statistics"] = {"permutations": 9999, "max_selection_permutations": 9999}
    save_study(folder, study | {"name": "tiny"})


class Rig:
    """Runs the study in a folder or at a URL, and judges the outcome."""

    def __init__(self, folder, start_pftools, expected=None):
        self.folder, self.start_pftools, self.expected = as_path(folder), start_pftools, expected
        self.output = self.folder / "results"
        self.mark = os.urandom(8).hex()

    def start(self, **environment):
        settings = {_MARK: self.mark, "PFTOOLS_WORKERS": 2, "OMP_NUM_THREADS": 1} | environment
        return self.start_pftools("run", self.folder / "study.yaml", **settings)

    def finish(self, run, code=0):
        """What it printed."""
        printed = "".join(run.communicate(timeout=380))
        assert run.returncode == code, printed[-3000:]
        assert "Traceback" not in printed, printed[-3000:]
        return printed

    def run(self, **environment):
        return self.finish(self.start(**environment))

    def wait_for(self, run, pattern):
        """Until a new file or folder of the output matches."""
        above, star, below = pattern.partition("/*")
        folder, pattern = (self.output / above, f"*{below}") if star else (self.output, pattern)
        before = set(matching(folder, pattern))
        while set(matching(folder, pattern)) <= before:
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.5 if is_url(self.output) else 0.003)
                pytest.fail(f"It ended before {pattern}: {''.join(run.communicate())[-3000:]}")

    def stop(self, stage, how, **environment):
        """Start a run and signal it in a stage. Only Ctrl-C goes to the whole group."""
        run = self.start(**environment)
        self.wait_for(run, stage if "/" in stage else f"cache/{stage}/*/part-*")
        (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
        run.wait(60)
        self.assert_no_process_is_left()
        if how == signal.SIGKILL:
            run.communicate()
        else:
            self.finish(run, 128 + how)

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (process.environ().get(_MARK) == self.mark)
        return found

    def kill_a_busy_worker(self):
        def is_busy(process):
            is_worker = "--multiprocessing-fork" in process.cmdline()
            return is_worker and process.status() == psutil.STATUS_RUNNING

        deadline = time.monotonic() + 30
        while not (busy := list(filter(is_busy, self.processes()))):
            assert time.monotonic() < deadline
        busy[0].kill()

    def assert_no_process_is_left(self):
        deadline = time.monotonic() + 15
        while (left := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert not [process.cmdline() for process in left]

    def assert_no_results(self):
        with pytest.raises((pftools.InputError, pftools.StoreError)):
            pftools.open_results(self.output)

    def assert_undisturbed(self):
        found = pftools.open_results(self.output)
        assert set(found.children) == set(self.expected.children)
        for name, node in self.expected.children.items():
            xr.testing.assert_allclose(found[name].to_dataset(), node.to_dataset(), 1e-5, 1e-6)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, start_pftools):
    write_study(folder := tmp_path_factory.mktemp("undisturbed"))
    Rig(folder, start_pftools).run()
    assert pftools.open_results(folder / "results")["isc"]["selected"].sum() >= 20
    return folder


@pytest.fixture
def rig(undisturbed, tmp_path, start_pftools):
    """A copy of the study that has not run."""
    shutil.copytree(undisturbed, tmp_path / "study", ignore=shutil.ignore_patterns("results"))
    rig = Rig(tmp_path / "study", start_pftools, pftools.open_results(undisturbed / "results"))
    yield rig
    for process in rig.processes():
        process.kill()
