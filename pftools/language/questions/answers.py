"""What every answerer provides."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

# The questions to ask of each text.
Asked = Mapping[str, Sequence[str]]


class Answer(NamedTuple):
    text: str
    question: str
    yes: float | None  # a probability; None for a refusal or a reply that says neither


class Answerer(Protocol):
    def answer(self, asked: Asked) -> Iterator[list[Answer]]:
        """Every answer once, in any order, each batch as soon as it is known."""


def pairs_of(asked: Asked) -> Iterator[tuple[str, str]]:
    """Each text with each of its questions."""
    return ((text, question) for text, questions in asked.items() for question in questions)


def answer_all(answerer: Answerer, texts: Sequence[str], questions: Sequence[str]) -> np.ndarray:
    """(text, question): the probability of yes, or NaN. Nothing is stored; a `Ledger` does that."""
    batches = answerer.answer(dict.fromkeys(texts, questions))
    found = {(text, question): yes for batch in batches for text, question, yes in batch}
    return np.array([[found[text, each] for each in questions] for text in texts], np.float32)


def fill_prompt(template: str, text: str, question: str) -> str:
    """In one pass, so that braces in a text or a question stay as they are."""
    parts = {"text": text, "question": question}
    return re.sub(r"\{(text|question)\}", lambda found: parts[found[1]], template)
