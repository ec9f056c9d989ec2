"""Narratives' real metadata, from the example's study files to the listeners' series."""

from collections import Counter

import numpy as np
import pytest
import yaml

from pftools.inputs.scans import read_scan
from pftools_flows.perspective.study.description import describe_plan
from pftools_flows.perspective.study.discovery import template_from
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study import load_study
from tests.inputs.made_up import write
from tests.study import narratives

RESPONSE = np.random.default_rng(1).normal(size=narratives.STORY_VOLUMES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, real_data):
    folder = tmp_path_factory.mktemp("narratives")
    narratives.write_scans(narratives.write_metadata(folder, real_data), RESPONSE)
    labels = ("cheating", "paranoia", "other", "sci.space", "sci.med", "sci.crypt")
    rows = [f"{label} {number},{label}" for label in labels for number in range(20)]
    write(folder / "data/stories.csv", "\n".join(["text,label", *rows]))
    for number, row in enumerate(rows):
        part = ("train", "test")[number % 2]
        write(folder / f"data/20news-bydate-{part}" / row.split(",")[1] / str(number), row)
    return folder


def plan_of(folder, text):
    return plan_study(load_study(write(folder / "study.yaml", text)))


def test_the_papers_study_has_19_and_19_listeners(folder):
    plan = plan_of(folder, yaml.safe_dump(narratives.example_study("study.yaml")))
    assert Counter(scan.group for scan in plan.scans) == {"affair": 19, "paranoia": 19}
    assert plan.notes == ["Excluded as listed: sub-038, sub-105."]
    assert (plan.ratings.shape, len(plan.time), len(plan.tasks)) == ((179, 5), 450, 4)


@pytest.mark.parametrize("surface", [False, True])
def test_all_40_follow_the_story_from_their_own_onsets(folder, surface):
    study = narratives.example_study("without-corpus.yaml", surface, everybody=True)
    study["bold"].pop("grey_matter", None)
    plan = plan_of(folder, yaml.safe_dump(study))
    assert Counter(scan.group for scan in plan.scans) == {"affair": 20, "paranoia": 20}
    for scan in plan.scans:
        mean = read_scan(scan, plan.space, plan.time)[narratives.PLANTED].mean(axis=0)
        assert np.corrcoef(mean, RESPONSE)[0, 1] > 0.97, scan.subject
    description = describe_plan(plan)
    for fact in (
        "TR of 1.5 s",
        "sub-038 (15 s), sub-105 (13.5 s)",
        "GB of memory",
        "cover -18.0 to",
    ):
        assert fact in description


def test_the_discovered_study_is_ready(folder):
    plan = plan_of(folder, template_from(folder / "data/narratives", folder / "study.yaml"))
    assert Counter(scan.group for scan in plan.scans) == {"affair": 19, "paranoia": 19}
    assert plan.segments["onset"].min() == 0
    assert not plan.scans[0].preparation.smoothing
