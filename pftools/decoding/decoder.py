"""A trained decoder: all that it takes to turn one person's new responses into words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from pftools.decoding.familiarity import Familiarity
from pftools.decoding.settings import RATE_REGIONS, SearchOptions
from pftools.decoding.vocabulary import Vocabulary
from pftools.decoding.word_rate import RateModel, spread_words
from pftools.encoding.datasets.checks import MIN_VOLUMES
from pftools.encoding.design import Scaling
from pftools.encoding.features.language import Language
from pftools.encoding.kernels.scores import MIN_COVERAGE, has_data, z_scored
from pftools.encoding.stories import Grid, Intake
from pftools.errors import InputError
from pftools.inputs.problems import suggest


@dataclass(frozen=True, eq=False)
class Meaning:
    """The side of a decoder that knows words and features, and no voxel."""

    language: Language
    identity: str  # of the language model
    scaling: Scaling
    mean_word: np.ndarray  # (unit,) in the model's own units
    vocabulary: Vocabulary
    delays: list[int]
    curvature: np.ndarray  # WPWᵀ
    is_tuned: bool  # whether the study made the language model, which is then saved too


@dataclass(frozen=True, eq=False)
class Decoder:
    """`load_decoder` reads one from `OUTPUT/models/SUBJECT/decoder`."""

    subject: str
    tr: float
    size: int  # the person's voxels, read or not
    layout: str | None  # a digest of their places, where they have any
    voxels: np.ndarray
    filter: np.ndarray  # (voxel, column): PWᵀ
    rates: dict[str, RateModel]  # by region
    meaning: Meaning
    familiarity: Familiarity
    intake: Intake
    reference: str | None = None  # the person whose decoder this one was converted from

    def decode(
        self,
        responses: Any,
        *,
        task: str = "heard",
        start: float | None = None,
        device: str | None = None,
        on_text: Callable[[str], None] | None = None,
        **search: Any,
    ) -> pd.DataFrame:
        """The `word`s of one run's (volume, voxel) responses, and their `time`s in seconds.

        The first volume is centred at `start`, by default half a TR. `on_text` gets the text as
        it settles. Other keywords are those of a study's `search`, such as `beam`.
        """
        from pftools.decoding.searching import Searcher  # torch is slow to import

        if task not in RATE_REGIONS:
            raise InputError(f"{task!r} is not a task. {suggest(str(task), RATE_REGIONS)}")
        try:
            options = SearchOptions(**search)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            raise InputError(f"{fault['loc'][0]}: {fault['msg']}. See `search`.") from None
        scores = self.accept(responses)
        grid = Grid(self.tr / 2 if start is None else start, self.tr, len(scores))
        times = spread_words(self.word_rate(scores, task), grid)
        searcher = Searcher(self.meaning, device)
        words = searcher.decode(self.evidence(scores), times, grid, options, on_text=on_text)
        return pd.DataFrame({"word": words, "time": times})

    def accept(self, responses: Any, name: str = "This run") -> np.ndarray:
        """As z-scores, unless these are not this person's voxels or were in training."""
        responses = np.asarray(responses)
        if responses.ndim != 2 or responses.dtype.kind not in "iuf" or len(responses) < MIN_VOLUMES:
            raise InputError(
                f"{name} has the shape {responses.shape}. Give a matrix of numbers with a row for "
                f"each of at least {MIN_VOLUMES} volumes, and a column for each voxel."
            )
        check_voxels(name, responses.shape[1], None, self.subject, self.size, None)
        scores = z_scored(responses)
        if (present := has_data(scores[:, self.voxels], 0).mean()) < MIN_COVERAGE:
            raise InputError(
                f"{name} lacks data in {1 - present:.0%} of the voxels that the decoder of "
                f"{self.subject} reads. Give responses in the space that it was trained in."
            )
        edge = len(scores) // 4 * (len(scores) >= 40)  # training drops volumes around the audio
        if story := self.familiarity.story_recorded(z_scored(scores[edge : len(scores) - edge])):
            raise InputError(
                f"{name} was in training, as {story}, so its text would prove nothing. Decode "
                "another run, or train without that story."
            )
        return scores

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, self.voxels] @ self.filter

    def word_rate(self, scores: np.ndarray, task: str) -> np.ndarray:
        return self.rates[RATE_REGIONS[task]].predict(scores, self.meaning.delays)


def check_voxels(
    name: str, size: int, layout: str | None, subject: str, trained: int, trained_layout: str | None
) -> None:
    if size != trained:
        fault = f"has {size:,} voxels, but the decoder of {subject} takes {trained:,}"
    elif layout and trained_layout and layout != trained_layout:
        fault = f"has its voxels in other places than the decoder of {subject}"
    else:
        return
    raise InputError(
        f"{name} {fault}. Give that person's responses, a row per volume, with the same mask."
    )
