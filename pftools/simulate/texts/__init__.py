"""The demo's synthetic texts: a story that reads as a haunting or a burglary, and corpora."""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from pftools.simulate.texts.topics import TOPICS

PERSPECTIVES = ("haunting", "burglary")
CONTROLS = ("astronomy", "football")
OTHER = "other"

DEMO_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEMO_TRAINING: dict[str, Any] = {
    "window": 128,
    "overlap": 0,
    "attention_size": 64,
    "dense_size": 32,
    "learning_rate": 3e-4,
    "max_epochs": 2,
}

_DOCUMENTS_PER_LABEL = 80


def demo_story() -> list[str]:
    """The story's sentences, in order. It is model-written."""
    return (files(__name__) / "story.txt").read_text(encoding="utf-8").splitlines()


def demo_corpus(seed: int = 0) -> pd.DataFrame:
    """Generated documents (`text`, `label`) for each perspective, each control and `other`.

    A document has two sentences on its topic and an everyday one, in any order.
    """
    random = np.random.default_rng(seed)
    rows = [
        (" ".join(_sentence(topic, random) for topic in random.permutation(topics)), topics[0])
        for topics in ([label, label, OTHER] for label in TOPICS)
        for _ in range(_DOCUMENTS_PER_LABEL)
    ]
    return pd.DataFrame(rows, columns=["text", "label"])


def _sentence(topic: str, random: np.random.Generator) -> str:
    words = " ".join(random.choice(phrases) for phrases in TOPICS[topic])
    return f"{words[0].upper()}{words[1:]}."
