"""Scores of decoded text, against their definitions and on texts of known likeness."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pftools.decoding.evaluation.identification import matching_ranks, shift_p, shifted_means
from pftools.decoding.evaluation.metrics import BertScore, has_wordnet, word_metrics
from pftools.decoding.evaluation.scoring import score_run
from pftools.decoding.evaluation.windows import TimedText, Windows
from pftools.decoding.settings import EvaluationOptions
from pftools.encoding.stories import Grid, Story
from pftools.language.hub import model_folder
from pftools.simulate.decoding import tell
from pftools.store.nodes import conform

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_windows_hold_a_true_word_of_the_run_and_close_into_a_circle():
    text = TimedText(["Well,", "‘It’s", "late!’", "Dawn"], np.array([9, 10, 13.9, 30]))
    windows = Windows.of(10, 32, text, 4)
    assert windows.spans[:, 0].tolist() == [10, 11, 12, 13, 27, 28, 29, 30, 31]
    assert windows.inside == 6
    assert windows.cut(text, [0, 1, 5, 6, 8]) == ["it's late", "late", "dawn", "dawn it's", "it's"]
    assert Windows.of(10, 16, text, 20).inside == 1


def test_ranks_are_percentiles_among_the_other_windows(random):
    similarity = random.integers(5, size=(9, 9)).astype(float)
    expected = [
        stats.percentileofscore(np.delete(row, at), row[at], "mean") / 100
        for at, row in enumerate(similarity)
    ]
    np.testing.assert_allclose(matching_ranks(similarity), expected)


def bags_of_words(texts):
    bags = np.array([np.bincount(list(map(int, one.split())), minlength=200) for one in texts])
    return bags / np.maximum(np.linalg.norm(bags, axis=1, keepdims=True), 1)


def p_of(decoded, reference, seconds):
    windows = Windows.of(0, seconds, reference, 20)
    passages, at_windows = windows.cut_evenly(decoded)
    similarity = bags_of_words(passages) @ bags_of_words(windows.cut(reference)).T
    return shift_p(shifted_means(similarity, at_windows))


@pytest.mark.parametrize(
    ("seconds", "times"),
    [(50, np.arange(50.0)), (150, np.r_[0:30:0.4, 30:70:7, 70:85:0.4, 120:150:5])],
    ids=["a short run", "speech that comes and goes"],
)
def test_p_holds_its_level_when_only_the_times_are_right_and_finds_a_match(random, seconds, times):
    texts = [TimedText(random.integers(30, size=len(times)).astype(str), times) for _ in range(30)]
    p = np.array([p_of(a, b, seconds) for a, b in itertools.combinations(texts, 2)])
    assert stats.binomtest(int(np.sum(p <= 0.06)), len(p), 0.06).pvalue > 0.01
    distinct = TimedText(np.arange(len(times)).astype(str), times)
    assert p_of(distinct, distinct, seconds) <= 0.02
    assert p_of(TimedText([], np.zeros(0)), texts[0], seconds) == 1


def test_even_passages_have_one_length_and_surround_each_windows_words():
    text = TimedText(list("abcdefgh"), np.r_[10:11:0.2, 15, 16.5, 17])
    windows = Windows.of(10, 18, text, 3)
    passages, at_windows = windows.cut_evenly(text)
    assert passages == ["a b c", "b c d", "c d e", "d e f", "e f g", "f g h", "g h a", "h a b"]
    found = dict(zip(windows.cut(text), np.array(passages)[at_windows], strict=True))
    assert (found["a b c d e"], found["f"], found["f g h"]) == ("b c d", "e f g", "f g h")


@given(st.integers(1, 90), st.integers(1, 40), st.integers(0, 99))
def test_passages_have_one_length_however_few_the_words(words, window, seed):
    text = TimedText(["a"] * words, np.sort(np.random.default_rng(seed).uniform(0, 30, words)))
    passages, _ = Windows.of(0, 30, text, window).cut_evenly(text)
    assert len(passages) == 30
    assert len(set(passages)) == 1
    assert passages[0]


def test_one_word_said_at_all_the_right_times_is_at_chance():
    story = TimedText.of(Story("", tell(np.random.default_rng(0), 40, "football")))
    true = TimedText(story.words, 40 * (story.times / 40) ** 3)
    said = TimedText(["ball"] * len(true.words), true.times)
    options = EvaluationOptions(window=6, bertscore_model=None)
    assert score_run(said, [], {"own": true}, Grid(1, 2, 20), options)["p"] == 1


def test_word_metrics_give_the_values_of_their_definitions():
    said, true = ["the the dog ran", ""], ["the dog ran far away"] * 2
    metrics = word_metrics()
    np.testing.assert_allclose(metrics["wer"](said, true), [3 / 5, 1])
    np.testing.assert_allclose(metrics["bleu1"](said, true), [3 / 4 * np.exp(1 - 5 / 4), 0])


@pytest.mark.skipif(not has_wordnet(), reason="WordNet is not installed")
def test_meteor_credits_synonyms():
    same, alike, other = word_metrics()["meteor"](["a car", "a auto", "a cat"], ["a car"] * 3)
    assert same == alike > other


def test_a_perfect_text_scores_perfectly_and_a_silent_one_nothing():
    def told(seed, topic=None):
        return TimedText.of(Story("", tell(np.random.default_rng(seed), 40, topic)))

    true, silent = told(0, "football"), TimedText([], np.zeros(0))
    options = EvaluationOptions(window=6, bertscore_model=MINILM, bertscore_layer=2)
    references = {"own": true, "other": told(1, "astronomy")}
    node = score_run(true, [silent, told(2, "haunting")], references, Grid(1, 2, 12), options)
    node = conform("decoding/a/b", node)
    metrics = ["similarity", "bleu1", "bertscore", "wer"]
    np.testing.assert_allclose(node["score"].sel(metric=metrics), [1, 1, 1, 0], atol=1e-5)
    np.testing.assert_allclose(node["null_score"].sel(metric=metrics)[0], [0, 0, 0, 1])
    assert (node["null_score"].sel(metric=metrics[:3])[1] < 0.8).all()
    assert node["rank"] > 0.97
    assert node["null_rank"][0] == 0.5
    assert node["identified"]


def test_bertscore_reads_a_model_whatever_its_folder_is_called(tmp_path):
    (tmp_path / "matt5").symlink_to(model_folder(MINILM))
    texts, true = ["a dog ran home"], ["the cat went home"]
    scores = [
        BertScore(model, 1, [*true, "it rained"], "cpu")(texts, true)
        for model in (MINILM, str(tmp_path / "matt5"))
    ]
    np.testing.assert_allclose(*scores)
