import functools

import numpy as np
import pytest
import torch
import transformers as hf

from pftools.simulate.texts.topics import TOPICS

SMALL = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
FAMILIES = {
    "gpt2": lambda **own: hf.GPT2Config(n_embd=32, n_layer=3, n_head=4, **own),
    "mistral": lambda **own: hf.MistralConfig(
        **SMALL, intermediate_size=48, num_key_value_heads=2, sliding_window=6, **own
    ),
    "opt": lambda **own: hf.OPTConfig(**SMALL, ffn_dim=48, word_embed_proj_dim=32, **own),
    "bloom": lambda **own: hf.BloomConfig(hidden_size=32, n_layer=3, n_head=4, **own),
}
WORDS = "i we it the a dog dogs cat ran saw and didn't i'm it's home i'd've café"


@pytest.fixture(scope="session")
def words():
    """Some have several tokens, and some of those begin with another."""
    return WORDS.split()


@functools.cache
def _tokenizer():
    phrases = [phrase for topic in TOPICS.values() for part in topic for phrase in part]
    text = " ".join(["", WORDS, *phrases]).lower()
    return hf.GPT2Tokenizer().train_new_from_iterator([text], 2000, show_progress=False)


def save_tiny_model(folder, family, **options):
    """A small random model, whose tokenizer knows the tests' words."""
    torch.manual_seed(0)
    usual = {"vocab_size": 2000, "initializer_range": 0.1}
    config = FAMILIES[family](bos_token_id=0, eos_token_id=0, **usual | options)
    hf.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    _tokenizer().save_pretrained(folder)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of such a model of a family."""
    home = tmp_path_factory.mktemp("models")

    def folder(family="gpt2", **options):
        place = home / "-".join([family, *map(str, options.values())])
        if not place.exists():
            save_tiny_model(place, family, **options)
        return str(place)

    return folder


@pytest.fixture
def random():
    return np.random.default_rng(0)
