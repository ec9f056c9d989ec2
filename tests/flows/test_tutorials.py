"""The other two tutorials are the fixtures of test_demo.py and questions/test_flow.py."""

import os

import pandas as pd
import pytest

import pftools
from pftools.simulate.encoding_demo import PLANTED_LAYER
from tests.manual import follow_tutorial

pytestmark = pytest.mark.slow


def test_the_encoding_tutorial_finds_what_was_planted(tmp_path, pftools_command):
    _, names = follow_tutorial("encoding", tmp_path, pftools_command)
    assert names["layer"] == PLANTED_LAYER
    best = names["by_region"].drop("both").idxmax()
    assert best.to_dict() == {"auditory": "rate", "semantic": "gpt2"}
    variance = pd.read_csv(tmp_path / "demo/position/tables/variance.tsv", sep="\t")
    assert "rate" in variance["part"][variance["mean_r2"].idxmax()]


@pytest.mark.skipif("CI" in os.environ, reason="too slow for CI")
def test_the_decoding_tutorial_recovers_the_story(tmp_path, pftools_command):
    _, names = follow_tutorial("decoding", tmp_path, pftools_command)
    assert names["run"]["p"] < 0.05 < 0.8 < names["run"]["rank"]
    assert len(names["words"]) > 30
    again = pftools.open_results(tmp_path / "demo/new")["decoding/sub-01/story9"]
    assert again["text"].equals(names["run"]["text"])
