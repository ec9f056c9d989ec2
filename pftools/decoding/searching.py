"""Searches with one decoder's language model: for a run's text, and for null sequences."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from pftools.decoding.decoder import Meaning
from pftools.decoding.prior.model import Prior, shared_product
from pftools.decoding.search.beam import Beam
from pftools.decoding.search.judges import Chance, Responses
from pftools.decoding.search.likelihood import Likelihood
from pftools.decoding.search.proposals import Proposer
from pftools.decoding.settings import SearchOptions
from pftools.decoding.vocabulary import feature_changes
from pftools.decoding.word_rate import word_rate
from pftools.encoding.stories import Grid
from pftools.errors import InputError
from pftools.progress import Progress, silent

_WORDS_PER_REPORT = 16


class Searcher:
    """`cores` limits the threads, where other searches run beside this one."""

    def __init__(self, meaning: Meaning, device: str | None, cores: int | None = None) -> None:
        self.meaning, self.cores = meaning, cores
        language, vocabulary = meaning.language, meaning.vocabulary
        # The folder of a hub model is named after its revision.
        if meaning.identity not in (language.identity(), Path(language.model).name):
            raise InputError(
                f"'{language.model}' has changed since the decoder was trained. Train it again, or "
                "give `load_decoder` a folder with the old one as `model`."
            )
        words = list(vocabulary.words)
        self.prior = Prior(language.model, language.layers[0], words, vocabulary.openers, device)

    def decode(
        self,
        evidence: np.ndarray,
        times: np.ndarray,
        grid: Grid,
        options: SearchOptions,
        progress: Progress = silent,
        on_text: Callable[[str], None] | None = None,
    ) -> np.ndarray:
        """A word for each of `times`."""
        words, shown = self.meaning.vocabulary.words, 0
        with self.prior.in_use(self.cores):
            beam = self.beam_for(evidence, times, grid, options)
            for done in range(1, len(times) + 1):
                beam.step()
                progress(done, len(times))
                if on_text and not done % _WORDS_PER_REPORT and len(new := beam.settled(shown)):
                    on_text(" ".join(words[new]))
                    shown += len(new)
        text = words[beam.texts()[0]]
        if on_text and shown < len(text):
            on_text(" ".join(text[shown:]))
        return text

    def beam_for(
        self, evidence: np.ndarray, times: np.ndarray, grid: Grid, options: SearchOptions
    ) -> Beam:
        meaning = self.meaning
        resting = meaning.scaling.apply(np.outer(word_rate(times, grid), meaning.mean_word))
        model = meaning.curvature, resting, meaning.delays
        likelihood = Likelihood(evidence, *model, times, grid, shared_product)
        to_changes = partial(feature_changes, meaning.scaling, meaning.mean_word)
        judge = Responses(likelihood, meaning.vocabulary, to_changes)
        return Beam(self.prior, self._proposer(options), judge, times, self._context)

    def nulls(
        self,
        times: np.ndarray,
        count: int,
        options: SearchOptions,
        random: np.random.Generator,
        progress: Progress = silent,
    ) -> np.ndarray:
        """(sequence, word): the same search at the same times, with chance as its judge."""
        proposer = self._proposer(options)
        judge = Chance(random, proposer.log_share)
        beam = Beam(self.prior, proposer, judge, times, self._context, count)
        with self.prior.in_use(self.cores):
            for done in range(1, len(times) + 1):
                beam.step()
                progress(done, len(times))
        return self.meaning.vocabulary.words[beam.texts()]

    @property
    def _context(self) -> int:
        assert self.meaning.language.context
        return self.meaning.language.context

    def _proposer(self, options: SearchOptions) -> Proposer:
        return Proposer(self.meaning.vocabulary, self.prior.spelling, options)
