"""The synthetic study of questions: three regions follow a question each, and three are decoys."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pftools.encoding.features.base import Events
from pftools.progress import Progress
from pftools.simulate.encoding_demo import responses_to, write_scans, write_study

SPACE = "questions"
# By region: its question, and its centres in MNI space, in mm.
PLANTED = {
    "temporal": ("Is this about astronomy?", [(-54, -20, 0), (54, -20, 0)]),
    "parietal": ("Is this about football?", [(-44, -62, 36), (44, -62, 36)]),
    "frontal": ("Is this about a crime?", [(0, 50, 16)]),
}
DECOYS = ["Does this mention food?", "Is this about a ghost?", "Does this mention a time?"]
_REGIONS = {region: centres for region, (_, centres) in PLANTED.items()}


def write_demo_study(folder: Path) -> Path:
    questions = {
        "type": "questions",
        "model": "google/flan-t5-small",
        "questions": [*(question for question, _ in PLANTED.values()), *DECOYS],
        "distillation": {"spans": 160, "max_epochs": 2},
        "select": {"components": 10},  # half an hour of scans holds few that are not noise
    }
    baseline = {"type": "language", "model": "distilbert/distilgpt2", "layer": 1, "components": 32}
    return write_study(folder, _REGIONS, {"features": {SPACE: questions, "gpt2": baseline}})


def write_responses(
    folder: Path, answers: Mapping[str, Events], seed: int, progress: Progress
) -> None:
    planted = {
        story: [Events(events.values[:, : len(PLANTED)], events.times)]
        for story, events in answers.items()
    }
    write_scans(folder, _REGIONS, responses_to(planted), _tuning, seed, progress)


def _tuning(inside: Mapping[str, np.ndarray], random: np.random.Generator) -> np.ndarray:
    flags = np.column_stack([inside[region] for region in PLANTED])
    return flags * random.uniform(0.7, 1.3, flags.shape)
