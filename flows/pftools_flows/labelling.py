"""From a folder of raw stories to a model-labelled corpus, with a sample for the user to check."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.encoding.questions.answering import ledger_of
from pftools.errors import InputError
from pftools.inputs.locations import is_there, lies_within
from pftools.inputs.participants import name_key
from pftools.inputs.problems import listing
from pftools.language.questions import bank
from pftools.language.questions.answers import answer_all
from pftools.language.questions.labelling import OTHER, assign_labels, read_stories, sample_to_check
from pftools.language.questions.source import Source
from pftools.language.questions.table import read_answer_table
from pftools.progress import Progress
from pftools.report.tables import as_tsv
from pftools.store import objects
from pftools.store.output import check_writable
from pftools.store.stages import Cache

CORPUS, TO_CHECK, ANSWERS, ABOUT = "model-labelled.tsv", "to-check.tsv", "answers.tsv", "README.txt"


@dataclass(frozen=True)
class Labelling:
    source: Source
    asked: Sequence[str]  # each as LABEL=QUESTION
    words: int
    certainty: float
    checked: int  # stories of each label
    seed: int

    @cached_property
    def questions(self) -> dict[str, str]:
        """By label."""
        questions: dict[str, str] = {}
        for written in self.asked:
            label, _, question = (part.strip() for part in written.partition("="))
            if not label[:1].isalnum() or not question:
                raise InputError(f'Write --ask as "LABEL=QUESTION"; got {written[:80]!r}.')
            if name_key(label) in map(name_key, [OTHER, *questions]):
                raise InputError(f"The label {label!r} is taken. Choose another.")
            (questions[label],) = bank.checked([question], "--ask")
        return questions

    def run(self, folder: Path, output: Path, device: str | None, progress: Progress) -> str:
        """Writes the files, and returns what their README says."""
        check_writable(output)
        if taken := [
            name for name in (CORPUS, TO_CHECK, ANSWERS, ABOUT) if is_there(output / name)
        ]:
            raise InputError(
                f"{output} already holds {listing(taken)}. Name another --output, or move those "
                "files away, which keeps the stored answers."
            )
        if lies_within(output, folder):
            raise InputError(f"{output} lies among the stories. Name another --output.")
        questions, stories = self.questions, read_stories(folder)
        yes = self._answers(list(stories["text"]), Cache(output / "cache"), device, progress)
        stories = stories.join(assign_labels(yes, questions, self.certainty))
        labelled = stories[stories["label"] != ""].drop(columns="left_out")
        about = self._about(stories)
        odds = pd.DataFrame(yes, columns=[f"yes: {label}" for label in questions])
        sample = sample_to_check(labelled, self.checked, self.seed)
        sample = sample.rename(columns={"label": "model_label"}).assign(your_label="")
        tables = {
            ANSWERS: stories.drop(columns="text").join(odds),
            CORPUS: labelled.assign(labelled_by=self.source.describe()),
            TO_CHECK: sample[["file", "your_label", "text", "model_label"]],
        }
        for name, table in tables.items():
            objects.write(output / name, as_tsv(table))
        objects.write(output / ABOUT, about.encode())
        return about

    def _answers(
        self, stories: list[str], cache: Cache, device: str | None, progress: Progress
    ) -> np.ndarray:
        questions = list(self.questions.values())
        if self.source.table:
            table = read_answer_table(self.source.table)
            if not table.texts or not set(questions) <= set(table.questions):
                raise InputError(f"{table.path} needs the columns text, {listing(questions)}")
            return answer_all(table, stories, questions)
        openings = [" ".join(story.split()[: self.words]) for story in stories]
        ledger = ledger_of(cache, self.source)
        ledger.complete(partial(self.source.answerer, device), openings, questions, progress)
        return ledger.values(openings, questions)

    def _about(self, stories: pd.DataFrame) -> str:
        sizes, left_out = (stories[column].value_counts() for column in ("label", "left_out"))
        read = "" if self.source.table else f", from each story's first {self.words} words"
        lines = [
            f"This corpus is model-labelled, by {self.source.describe()}{read}.",
            *(f"  {name}: {sizes.get(name, 0):,} ({q})" for name, q in self.questions.items()),
            f"  {OTHER}: {sizes.get(OTHER, 0):,} (no to every question)",
            *(f"  left out, {reason}: {size:,}" for reason, size in left_out.items() if reason),
            f"Nobody has checked these labels. Fill in `your_label` in {TO_CHECK}, which holds up",
            f"to {self.checked} stories of each, and report how often you agree.",
            f"In a perspective study, name {CORPUS} as a variant's `corpus`.",
        ]
        return "\n".join(lines) + "\n"
