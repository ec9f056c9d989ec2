"""The beam against a search by brute force, and the rules of its proposals."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pftools.decoding.decoder import Meaning
from pftools.decoding.prior.spelling import Spelling
from pftools.decoding.search.proposals import Candidates, Proposer
from pftools.decoding.search.ranking import places
from pftools.decoding.searching import Searcher
from pftools.decoding.settings import SearchOptions
from pftools.decoding.vocabulary import NO_STEM, Vocabulary
from pftools.decoding.word_rate import word_rate
from pftools.encoding.design import Scaling, delayed, lanczos_weights
from pftools.encoding.features.language import Language
from pftools.encoding.stories import Grid
from pftools.language.word_states import WordReader

DELAYS, GRID = [1, 2], Grid(1.0, 2.0, 60)
ANYTHING = {"ratio": 1e-9, "mass": 1, "repeat_seconds": 0}


class Listener:
    """Responds, without noise, with the delayed features themselves."""

    def __init__(self, model, words):
        self.reader, random = WordReader(model), np.random.default_rng(0)
        text = list(random.choice(words, 400))
        states = self.states(text)
        self.mean = states.mean(axis=0)
        self.vocabulary = Vocabulary.fit([text], lambda: [(text, states - self.mean)], 2)
        space, units = Language(model=model, layer=[1], context=6), len(self.mean)
        self.scaling = Scaling(self.mean, np.ones(units, np.float32))
        curvature = 100 * np.eye(2 * units, dtype=np.float32)
        known = self.scaling, self.mean, self.vocabulary, DELAYS, curvature, False
        self.searcher = Searcher(Meaning(space, space.identity(), *known), None, 1)

    def states(self, text):
        return self.reader.states(text, [1], 6)[0]

    def respond(self, text, times):
        resting = self.scaling.apply(np.outer(word_rate(times, GRID), self.mean))
        changes = lanczos_weights(times, GRID) @ (self.states(text) - self.mean)
        return delayed(resting + changes, DELAYS)

    def decode(self, responses, times, **options):
        found = self.searcher.decode(100 * responses, times, GRID, SearchOptions(**options))
        return list(found)


@pytest.fixture(scope="module")
def listener(tiny_model, words):
    return Listener(tiny_model(), words)


def test_a_planted_text_is_recovered_with_its_words_of_several_tokens(listener, words):
    text = ["we", *words, *words[::-2]]
    times = 3.0 + 4 * np.arange(len(text))
    run = listener.respond(text, times), times
    assert listener.decode(*run, beam=50, shortlist=None, **ANYTHING) == text
    assert np.mean(np.array(listener.decode(*run, beam=50, **ANYTHING)) == text) > 0.9


def test_a_beam_that_drops_nothing_finds_the_likeliest_of_all_texts(listener, words, random):
    times = np.array([9.0, 9.4])
    responses = random.standard_normal((GRID.volumes, 64)).astype(np.float32)
    texts = list(itertools.product(["i", "we", "it"], words))
    errors = [np.square(listener.respond(text, times) - responses).sum() for text in texts]
    wide = {"beam": 1000, "extensions": 1000, "shortlist": None}
    assert listener.decode(responses, times, **wide, **ANYTHING) == [*texts[np.argmin(errors)]]


def test_no_bigram_or_stem_returns_within_eight_seconds(listener):
    times = 1.0 + np.arange(60)
    responses = listener.respond(["i", *["dog", "dogs", "the"] * 20][:60], times)
    text = listener.decode(responses, times, beam=4, ratio=1e-4, mass=1)
    assert sum(word in ("dog", "dogs") for word in text) > 3
    for at in range(1, len(text)):
        before = text[max(at - 8, 0) : at]
        assert (text[at - 1], text[at]) not in itertools.pairwise(before)
        assert not (text[at].startswith("dog") and {"dog", "dogs"} & set(before))


def test_null_sequences_differ_from_each_other_and_repeat_with_their_seed(listener):
    def nulls(seed):
        options = SearchOptions(beam=3, shortlist=1)
        return listener.searcher.nulls(np.arange(15.0), 4, options, np.random.default_rng(seed))

    assert nulls(0).shape == (4, 15)
    assert len({*map(tuple, nulls(0)), *map(tuple, nulls(1))}) == 8
    assert (nulls(0) == nulls(0)).all()


def test_a_run_without_words_has_an_empty_text(listener):
    assert listener.decode(np.zeros((GRID.volumes, 64), np.float32), np.zeros(0), beam=2) == []


def test_a_hypothesis_keeps_extensions_by_the_rank_of_its_probability(listener, random):
    evidence, options = np.zeros((GRID.volumes, 64), np.float32), SearchOptions(beam=1000)
    beam = listener.searcher.beam_for(evidence, np.ones(1), GRID, options)
    beam.groups, beam.log_probability = np.zeros(12, int), random.standard_normal(12)
    parents = np.repeat(range(12), 8)
    kept = beam.best(Candidates(parents, parents, parents, parents), random.random(96))
    ranks = 1 + beam.log_probability.argsort().argsort()
    assert list(np.bincount(parents[kept])) == [math.ceil(5 * rank / 12) for rank in ranks]


@given(st.integers(0, 1000), st.sampled_from([0.01, 0.1, 1]), st.sampled_from([0.3, 0.9]))
def test_proposals_are_the_nucleus(seed, ratio, mass):
    probabilities = np.random.default_rng(seed).dirichlet(np.full(20, 0.3), 3) + 1e-12
    vocabulary = Vocabulary(np.arange(20), np.ones(20), np.full(20, NO_STEM), None, None)
    spelling = Spelling.of([[token] for token in range(20)], {})
    proposer = Proposer(vocabulary, spelling, SearchOptions(ratio=ratio, mass=mass))
    found = proposer.propose(np.log(probabilities).astype(np.float32))
    for parent, own in enumerate(probabilities):
        expected = []
        for word in np.argsort(-own):
            if own[word] >= ratio * own.max() and own[expected].sum() < mass:
                expected.append(word)
        assert list(found.words[found.parents == parent]) == expected


@given(
    st.lists(st.tuples(st.integers(0, 3), st.floats(-5, 5)), min_size=1, unique_by=lambda x: x[1])
)
def test_places_count_the_better_scores_of_a_group(items):
    groups, scores = map(np.array, zip(*items, strict=True))
    assert list(places(scores, groups)) == [np.sum((groups == g) & (scores > s)) for g, s in items]
