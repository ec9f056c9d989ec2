"""A contributor adds the statistic of docs/architecture.md, as one file."""

import shutil

import numpy as np
import pandas as pd
import pytest

import pftools
from tests.flows.tiny import list_subjects, perspective_options, save_model, save_study
from tests.manual import ROOT, first_example


@pytest.mark.slow
def test_one_new_file_is_run_stored_exported_and_reported(tmp_path, pftools_command):
    source = first_example("architecture.md")
    shutil.copytree(ROOT / "pftools", tmp_path / "pftools")
    (tmp_path / source.splitlines()[0].removeprefix("# ")).write_text(source)
    study, random = perspective_options(tmp_path), np.random.default_rng(0)
    for seed, name in enumerate(study["models"]["variants"], 1):
        save_model(tmp_path / name, seed)
        study["models"]["variants"][name] = {"model": name}
    story, gap = random.standard_normal((2, 130, 5))
    for number, path in enumerate(list_subjects(tmp_path, "xy" * 6)):
        own = random.standard_normal(story.shape) + (-1) ** number * gap * (np.arange(5) < 2)
        np.save(tmp_path / path, 2 * story + own)

    file = save_study(tmp_path, study | {"controls": [["ghost", "base"]]})
    run = pftools_command("run", file, cwd=tmp_path, PYTHONPATH=tmp_path)
    assert run.returncode == 0, run.stderr[-3000:]
    found = pftools.open_results(tmp_path / "results")["gap"]["p_fwer"] < 0.05
    assert found.values.tolist() == [[True, True, False, False, False]] * 2
    assert "Gap, ghost vs thief: the groups differ in 2 regions" in run.stdout
    assert "The gap was tested" in (tmp_path / "results/report.html").read_text()
    assert "gap" in set(pd.read_csv(tmp_path / "results/maps/index.tsv", sep="\t")["analysis"])
