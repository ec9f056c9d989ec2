"""The search against the direct method, on GPT-2 and a made-up person.

    python -m benchmarks.decoding

The direct method takes one hypothesis at a time, runs every candidate with its whole context, and
computes the likelihood in voxel space. It is spared all else: it stops at the feature layer, uses
the same matrix products, and looks only at the volumes that the word reaches.
"""

import argparse
import re
import resource
import time

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from benchmarks.timing import matrix_product_rate
from pftools.decoding.decoder import Meaning
from pftools.decoding.prior.tree import EMPTY
from pftools.decoding.searching import Searcher
from pftools.decoding.settings import LanguageModel, SearchOptions
from pftools.decoding.vocabulary import Vocabulary, feature_changes
from pftools.decoding.word_rate import spread_words, word_rate
from pftools.encoding.design import Scaling, delayed, lanczos_weights
from pftools.encoding.stories import Grid
from pftools.language.word_states import WordReader

DELAYS, VOCABULARY = [1, 2, 3, 4], 5000
GRID, WORDS_PER_VOLUME = Grid(1.0, 2.0, 300), 6  # ten minutes, at the pace of ds003020
WARM_UP = 36  # words: the beam is then full, and the context of its mean length
CONTRACTIONS = ["i'm", "it's", "didn't", "don't", "that's", "couldn't", "i'd", "he's", "wasn't"]


class Person:
    def __init__(self, voxels):
        random, space = np.random.default_rng(0), LanguageModel().space()
        self.reader, self.layer = WordReader(space.model), space.layers[0]
        tokens = self.reader.pretrained.tokenizer.convert_ids_to_tokens(range(20_000))
        words = [token[1:] for token in tokens if re.fullmatch("Ġ([a-z]{2,}|a|i)", token)]
        text = list(map(str, random.permutation(words[:VOCABULARY] + CONTRACTIONS)))
        states = self.reader.states(text, space.layers, len(text))[0]
        scaling, mean_word = Scaling.fit([WORDS_PER_VOLUME**0.5 * states]), states.mean(axis=0)
        changes = feature_changes(scaling, mean_word, states)
        vocabulary = Vocabulary.fit([text], lambda: [(text, changes)], 1)

        self.weights = random.standard_normal((voxels, 4 * len(mean_word)), np.float32) / 1000
        self.shared_noise = random.standard_normal((voxels, 50), np.float32) / (2 * voxels) ** 0.5
        self.responses = random.standard_normal((GRID.volumes, voxels), np.float32)
        whitened = self.weights - self.shared_noise @ (self.shared_noise.T @ self.weights)
        self.evidence, curvature = self.responses @ whitened, self.weights.T @ whitened
        self.meaning = Meaning(
            space, space.identity(), scaling, mean_word, vocabulary, DELAYS, curvature, False
        )
        self.times = spread_words(np.full(GRID.volumes, WORDS_PER_VOLUME), GRID)


class Direct:
    def __init__(self, person, prior):
        self.person, self.prior, noise = person, prior, person.shared_noise
        self.precision = np.eye(len(noise), dtype=np.float32) - noise @ noise.T
        self.lanczos = lanczos_weights(person.times, GRID).toarray()
        mean_words = np.outer(word_rate(person.times, GRID), person.meaning.mean_word)
        self.resting = person.meaning.scaling.apply(mean_words).astype(np.float32)

    def scores(self, context, past, words):
        """Of one hypothesis's candidates, from its tokens and its (word, unit) features."""
        person, spelling = self.person, self.prior.spelling
        rows = [[*context, *spelling.tokens[own[own != EMPTY]]] for own in spelling.words[words]]
        with person.reader.layers.in_use(), torch.inference_mode():
            tokens = pad_sequence(list(map(torch.tensor, rows)), True).to(self.prior.device)
            with self.prior.multiplying():
                self.prior.runner.model(input_ids=tokens[:1, : len(context)], logits_to_keep=1)
            (states,) = person.reader.layers([person.layer], input_ids=tokens)
        states = states[range(len(rows)), [len(row) - 1 for row in rows]].float().cpu().numpy()
        changes = feature_changes(person.meaning.scaling, person.meaning.mean_word, states)

        reach = delayed(self.lanczos[:, len(past), None], DELAYS)
        volumes = np.flatnonzero(reach.any(axis=1))
        x = delayed(self.resting + self.lanczos[:, : len(past)] @ past, DELAYS)[volumes]
        x = x + np.einsum("td,cu->ctdu", reach[volumes], changes).reshape(len(words), *x.shape)
        predicted = x.reshape(-1, x.shape[-1]) @ person.weights.T
        errors = predicted - np.tile(person.responses[volumes], (len(words), 1))
        by_volume = np.einsum("ij,ij->i", errors @ self.precision, errors, dtype=float)
        return -0.5 * by_volume.reshape(len(words), -1).sum(axis=1)


class Watched:
    """A judge that also keeps each hypothesis's features, and the last word's scores."""

    def __init__(self, judge):
        self.judge, self.guess, self.steps = judge, judge.guess, []

    def score(self, candidates, features, guess):
        self.candidates, self.changes = candidates, self.judge.to_changes(features)
        self.scores = self.judge.score(candidates, features, guess)
        return self.scores

    def advance(self, candidates, chosen):
        self.steps.append((candidates.parents[chosen], self.changes[chosen]))
        self.judge.advance(candidates, chosen)

    def past(self, row, words):
        features = []
        for parents, changes in reversed(self.steps[:words]):
            features.append(changes[row])
            row = parents[row]
        return np.array(features[::-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beam", type=int, default=200)
    parser.add_argument("--voxels", type=int, default=10_000)
    parser.add_argument("--words", type=int, default=48, help="timed; a restart comes every 24")
    parser.add_argument("--direct-words", type=int, default=3)
    parser.add_argument("--every", type=int, default=2, help="the direct method samples these")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    person = Person(options.voxels)
    searcher = Searcher(person.meaning, device=None)
    beam = searcher.beam_for(person.evidence, person.times, GRID, SearchOptions(beam=options.beam))
    watched = beam.judge = Watched(beam.judge)
    before_word, spans, runs = [], [], []
    with searcher.prior.in_use():
        for word in range(WARM_UP + options.words + options.direct_words):
            if word == WARM_UP + options.words:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
                beam.options = beam.options.model_copy(update={"shortlist": None})
            start = clock()
            beam.contexts.make_room(beam.recent)
            paths = beam.contexts.paths
            beam.step()
            spans.append(clock() - start)
            runs.append(len(watched.scores))
            before_word.append((word, paths, watched.candidates, watched.scores))

    direct, spent, error = Direct(person, searcher.prior), 0.0, 0.0
    for word, paths, candidates, fast in before_word[-options.direct_words :]:
        for parent in np.unique(candidates.parents)[:: options.every]:
            own, path = candidates.parents == parent, paths.slots[parent]
            context, past = paths.token_in[path[path != EMPTY]].tolist(), watched.past(parent, word)
            start = clock()
            scores = direct.scores(context, past, candidates.words[own])
            spent += clock() - start
            error = max(error, np.ptp(scores - fast[own]) / fast.std())

    timed, whole = slice(WARM_UP, -options.direct_words), slice(-options.direct_words, None)
    slow, story = spent * options.every / options.direct_words, GRID.volumes * GRID.tr
    print(
        f"Beam {options.beam}, {options.voxels:,} voxels, {matrix_product_rate() / 1e9:.0f} GFLOP/s"
    )
    print(f"direct method       {slow:7.2f} s per word, from 1 in {options.every} hypotheses")
    for name, part in (("search", timed), ("without shortlist", whole)):
        each = np.mean(spans[part])
        print(
            f"{name:19} {each:7.3f} s per word, {np.mean(runs[part]):.0f} candidates run, "
            f"{slow / each:.0f}× as fast, {each * len(person.times) / story:.2f}× real time"
        )
    print(f"Peak memory {peak:.1f} GB; the scores differ by at most {error:.1e} of their SD")


if __name__ == "__main__":
    main()
