"""The study file of the synthetic decoding study."""

from pathlib import Path
from typing import Any

from pftools.simulate.decoding import SUBJECT, TEST_STORY
from pftools.simulate.study_file import write_study_file

STUDY: dict[str, Any] = {
    "kind": "decoding",
    "name": "demo",
    "synthetic": True,
    "output": "results",
    "dataset": {
        "layout": "lebel",
        "root": "stories",
        "test_stories": [TEST_STORY],
        "regions": {SUBJECT: {"auditory": "auditory.txt", "speech": "speech.txt"}},
    },
    "experiments": {"root": "experiments"},
    "language_model": {
        "model": "distilbert/distilgpt2",
        "layer": 2,
        "context": 16,
        "components": 64,
    },
    # The generated sentences jump between topics, which a model that was not tuned finds unlikely.
    "search": {"beam": 6, "ratio": 0.001, "mass": 1.0},
    "evaluation": {"nulls": 5},
}


def write_demo_study(folder: Path) -> Path:
    return write_study_file(folder, STUDY)
