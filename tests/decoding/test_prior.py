"""The cached tree of hypotheses, against plain forward passes."""

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from pftools import InputError
from pftools.decoding.prior.cached import CachedRunner
from pftools.decoding.prior.contexts import Contexts
from pftools.decoding.prior.model import Prior, keep_logits_exact, load_causal
from pftools.decoding.prior.tree import EMPTY, Paths, grow
from pftools.language.word_states import WordReader

CONTEXT = 6


def walk(prior, words, random, steps, context=CONTEXT):
    """A random search. Returns its texts, their words' features, and its last state."""
    contexts, texts = Contexts(prior, context, 1), np.zeros((1, 0), int)
    features = np.zeros((1, 0, prior.runner.model.config.hidden_size))
    with prior.in_use(1):
        for step in range(steps):
            contexts.make_room(texts)
            parents = np.sort(random.integers(len(texts), size=9))
            added = random.integers(len(words) if step else 3, size=9)
            states = contexts.extend(parents, added)
            chosen = np.sort(random.choice(9, 4, replace=False))
            later = contexts.advance(chosen)
            texts = np.column_stack([texts[parents], added])[chosen]
            features = np.concatenate([features[parents], states[:, None]], axis=1)[chosen]
    return [[words[at] for at in text] for text in texts], features, contexts, later


@pytest.mark.parametrize(
    ("family", "layer", "is_cached"),
    [
        ("gpt2", 2, True),
        ("gpt2", 0, True),
        ("gpt2", 3, True),
        ("mistral", 2, True),
        ("opt", 1, True),
        ("bloom", 2, False),
        ("distilbert/distilgpt2", 4, True),
    ],
)
def test_features_in_the_search_are_those_of_training(
    tiny_model, words, random, family, layer, is_cached
):
    model = family if "/" in family else tiny_model(family)
    prior = Prior(model, layer, words, [0, 1, 2], precision=torch.float32)
    assert isinstance(prior.runner, CachedRunner) == is_cached
    texts, features, _, _ = walk(prior, words, random, steps=14)
    reader = WordReader(model, precision=torch.float32)
    for text, cached in zip(texts[::3], features[::3], strict=True):
        plain = reader.states(text, [layer], CONTEXT)[0]
        np.testing.assert_allclose(cached, plain, atol=2e-5 * np.abs(plain).max())


@pytest.mark.parametrize("family", ["gpt2", "mistral", "opt", "bloom"])
@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_a_search_in_half_precision_follows_that_in_float32(tiny_model, words, family, precision):
    priors = (
        Prior(tiny_model(family), 2, words, [0, 1, 2], precision=each)
        for each in (precision, torch.float32)
    )
    narrow, exact = (walk(each, words, np.random.default_rng(0), steps=8) for each in priors)
    assert 0 < np.linalg.norm(narrow[1] - exact[1]) < 0.03 * np.linalg.norm(exact[1])
    np.testing.assert_allclose(narrow[2].log_probabilities, exact[2].log_probabilities, atol=0.1)


def test_states_and_probabilities_are_those_of_the_untouched_model(tiny_model, words, random):
    folder = tiny_model("gpt2")
    prior = Prior(folder, 2, words, [0, 1, 2], precision=torch.float32)
    model = hf.AutoModelForCausalLM.from_pretrained(folder).eval()
    tokenizer, spelling, lengths = hf.AutoTokenizer.from_pretrained(folder), prior.spelling, set()
    for _ in range(3):
        texts, features, contexts, later = walk(prior, words, random, steps=8)
        for at, text in enumerate(texts):
            tokens = tokenizer(tokenizer.bos_token + " " + " ".join(text[3:]))["input_ids"]
            with torch.no_grad():
                output = model(torch.tensor([tokens]), output_hidden_states=True)
            np.testing.assert_allclose(features[at, -1], output.hidden_states[2][0, -1], atol=1e-5)
            logits = output.logits[0]
            expected = logits[-1, spelling.tokens[: spelling.beginnings]].log_softmax(0)
            np.testing.assert_allclose(contexts.log_probabilities[at], expected, atol=1e-4)
            lengths.add(length := len(tokenizer(" " + text[-1])["input_ids"]))
            rest = sum(
                logits[n - 1, tokens[n]] - logits[n - 1, spelling.tokens].logsumexp(0)
                for n in range(1 - length, 0)
            )
            assert later[at] == pytest.approx(float(rest), abs=1e-4)
    assert max(lengths) > 1


def test_a_long_run_outlasts_the_models_positions_in_bounded_memory(tiny_model, words, random):
    prior = Prior(tiny_model("gpt2", n_positions=24), 2, words, [0, 1, 2], precision=torch.float32)
    _, features, contexts, _ = walk(prior, words, random, steps=120, context=100)
    assert np.isfinite(features).all()
    assert len(contexts.paths.token_in) < 4 * 24 + 9 * prior.spelling.words.shape[1]


def test_a_masked_model_is_refused(words):
    with pytest.raises(InputError, match=r"causal model|lacks"):
        Prior("sentence-transformers/all-MiniLM-L6-v2", 2, words, [0], "cpu")


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=4), min_size=1, max_size=12))
def test_the_tree_holds_each_prefix_once(rows):
    tokens = np.array([row + [EMPTY] * (4 - len(row)) for row in rows])
    growth = grow(Paths.roots(len(rows)), np.arange(len(rows)), tokens)

    def spelled(paths):
        return [tuple(paths.token_in[path[path != EMPTY]]) for path in paths.slots]

    assert spelled(growth.paths) == list(map(tuple, rows))
    prefixes = {tuple(row[:n]) for row in rows for n in range(1, len(row) + 1)}
    assert sorted(spelled(growth.nodes)) == sorted(prefixes)


def test_logits_far_from_zero_survive_bfloat16():
    model = load_causal("distilbert/distilgpt2", torch.device("cpu")).model
    tokens = torch.tensor([[40, 4721, 262, 3420]])
    with torch.no_grad():
        exact = model(tokens).logits.softmax(-1)
        keep_logits_exact(model, torch.bfloat16)
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(tokens).logits
    assert logits.dtype == torch.float32
    assert (logits.softmax(-1) - exact).abs().sum(-1).max() < 0.05
