import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from pftools.errors import InputError
from pftools.language.segments import segment_embeddings
from pftools.simulate.texts import demo_story


@pytest.fixture(scope="module")
def read(tiny_model):
    """The tiny BERT's last layer for a list of one-token words, without the special tokens."""
    model = AutoModel.from_pretrained(tiny_model())
    tokenizer = AutoTokenizer.from_pretrained(tiny_model())

    @torch.no_grad()
    def states(words):
        inputs = tokenizer(" ".join(words), return_tensors="pt")
        return model(**inputs).last_hidden_state[0, 1:-1].numpy()

    return states


def numbers(start, stop):
    return [str(number) for number in range(start, stop)]


@pytest.mark.parametrize("context", [0, 2])
@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
@torch.no_grad()
def test_batches_match_one_segment_at_a_time(architecture, context, tiny_model):
    folder, texts = tiny_model(architecture), demo_story()[4:18]
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    expected = []
    for index, text in enumerate(texts):
        before, after = texts[:index][::-1][:context][::-1], texts[index + 1 :][:context]
        inputs = tokenizer(" ".join([*before, text, *after]), return_tensors="pt")
        start = 1 + len(tokenizer.tokenize(" ".join(before)))
        stop = 1 + len(tokenizer.tokenize(" ".join([*before, text])))
        expected.append(model(**inputs).last_hidden_state[0, start:stop].mean(0).numpy())
    embeddings = segment_embeddings(folder, texts, context=context)
    assert embeddings.dtype == np.float32
    np.testing.assert_allclose(embeddings, expected, atol=1e-5)


@pytest.mark.parametrize(("before", "kept_before"), [(40, 11), (3, 3)])
def test_the_context_is_shortened_before_the_segment(before, kept_before, tiny_model, read):
    texts = [" ".join(numbers(*span)) for span in [(50 - before, 50), (50, 90), (90, 130)]]
    fitting = numbers(50 - kept_before, 50 - kept_before + 62)
    expected = read(fitting)[kept_before : kept_before + 40].mean(0)
    np.testing.assert_allclose(segment_embeddings(tiny_model(), texts)[1], expected, atol=1e-5)


def test_a_long_segment_is_windowed_and_not_cut(tiny_model, read):
    words = numbers(0, 101)
    expected = np.concatenate([read(words[:51]), read(words[51:])]).mean(0)
    embeddings = segment_embeddings(tiny_model(), ["Before.", " ".join(words), "After."])
    np.testing.assert_allclose(embeddings[1], expected, atol=1e-5)


@pytest.mark.parametrize("empty", ["", "  ", "\u200b", float("nan")])
def test_a_segment_without_tokens_is_refused(empty, tiny_model):
    with pytest.raises(InputError, match="Segment 2 "):
        segment_embeddings(tiny_model(), ["One.", empty, "Three."])
