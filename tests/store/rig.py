"""A tiny study with a tiny random model, and real faults to run it into."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
import xarray as xr
import yaml

import pftools
from pftools.inputs.locations import as_path, is_url, matching
from pftools.simulate.demo import demo_segments
from pftools.simulate.texts import demo_corpus

_MARK = "PFTOOLS_TEST_RUN"  # a variable that all of a run's processes inherit


def write_study(folder):
    segments, corpus = demo_segments()[:40], demo_corpus()
    segments.to_csv(folder / "segments.tsv", sep="\t", index=False)
    corpus.to_csv(folder / "corpus.csv", index=False)
    _save_model(folder / "tiny", [*segments["text"], *corpus["text"]])
    random = np.random.default_rng(0)
    story = random.standard_normal((130, 1100)) * (np.arange(1100) % 50 == 0)
    for number in range(9):
        np.save(folder / f"s{number}.npy", story + random.standard_normal(story.shape))
    list_subjects(folder, 8)
    task = {"corpus": "corpus.csv", "negative": "other", "max_per_label": 14}
    study = {
        "kind": "perspective",
        "name": "tiny",
        "output": "results",
        "bold": {"participants": "people.csv", "tr": 1.5},
        "story": {"segments": "segments.tsv"},
        "models": {
            "base": "tiny",
            "components": 4,
            "training": {"trained_layers": 1, "max_epochs": 3, "window": 64, "overlap": 0},
            "variants": {name: task | {"positive": name} for name in ("haunting", "burglary")},
        },
        "groups": {"a": "haunting", "b": "burglary"},
        "statistics": {"permutations": 9999, "max_selection_permutations": 9999},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def list_subjects(folder, count):
    rows = [(f"s{number}", "ab"[number % 2], f"s{number}.npy") for number in range(count)]
    table = pd.DataFrame(rows, columns=["participant_id", "group", "path"])
    table.to_csv(folder / "people.csv", index=False)


def _save_model(folder, texts):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted(set(re.findall(r"\w+", " ".join(texts).lower())))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: at for at, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), hidden_size=32, **sizes)).save_pretrained(folder)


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
