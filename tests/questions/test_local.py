"""Local answerers against the plain pass of transformers over each prompt alone."""

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from pftools.errors import InputError
from pftools.language.questions.answers import answer_all, fill_prompt
from pftools.language.questions.local import LocalAnswerer
from pftools.language.questions.prefix_tree import PrefixTree
from pftools.language.questions.settings import CHAT_PROMPT

TEXTS = ["we drove to {question} chicago", "no", "she said what do you want from me and left"]
QUESTIONS = ["Does this mention a place?", "Does this mention a time or date?", "Is it sad?"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
LLAMA = SIZES | {"intermediate_size": 24, "num_key_value_heads": 1, "initializer_range": 0.3}
T5 = {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 2, "num_heads": 3}
BART = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.3}
CHAT, PLAIN = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
# The sizes, the tokenizer, and whether prompts can share their beginning.
FAMILIES = {
    "llama": (LLAMA, CHAT, True),
    "mistral": (LLAMA | {"sliding_window": 20}, PLAIN, True),
    "gpt2": (SIZES | {"initializer_range": 0.3, "n_positions": 64}, PLAIN, True),
    "bloom": (SIZES | {"initializer_range": 0.3}, PLAIN, False),
    "t5": (T5 | {"decoder_start_token_id": 0}, PLAIN, False),
    "bart": (BART | {"encoder_ffn_dim": 8, "decoder_ffn_dim": 8}, PLAIN, False),
}


@pytest.fixture(scope="module")
def tokenizers():
    return {name: hf.AutoTokenizer.from_pretrained(name) for name in (CHAT, PLAIN)}


def saved(family, tokenizers, folder):
    sizes, tokenizer = FAMILIES[family][0], tokenizers[FAMILIES[family][1]]
    config = hf.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes)
    torch.manual_seed(0)
    auto = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
    model = auto.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@torch.no_grad()
def plain_answer(model, tokenizer, text, question):
    prompt, more = f'Text: "{text}"\nAnswer yes or no. {question}', {}
    if tokenizer.chat_template:
        turn = [{"role": "user", "content": prompt}]
        tokens = tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
    elif model.config.is_encoder_decoder:
        tokens = tokenizer(prompt)["input_ids"]
        more["decoder_input_ids"] = torch.tensor([[model.config.decoder_start_token_id]])
    else:
        tokens = tokenizer(f"{prompt}\nAnswer:")["input_ids"]
    odds = model(input_ids=torch.tensor([tokens]), **more).logits[0, -1].double().softmax(0)

    def mass(*forms):
        spelt = tokenizer(
            [gap + form for form in forms for gap in ("", " ")], add_special_tokens=False
        )
        return odds[list({ids[0] for ids in spelt["input_ids"] if len(ids) == 1})].sum()

    return float(mass("yes", "Yes", "YES") / mass("yes", "Yes", "YES", "no", "No", "NO"))


@pytest.mark.parametrize("family", FAMILIES)
def test_answers_are_those_of_each_prompt_alone(family, tokenizers, tmp_path):
    model, tokenizer = saved(family, tokenizers, tmp_path)
    answerer = LocalAnswerer(str(tmp_path), CHAT_PROMPT, precision=torch.float32)
    expected = np.array([[plain_answer(model, tokenizer, t, q) for q in QUESTIONS] for t in TEXTS])
    assert expected.std() > 1e-3
    np.testing.assert_allclose(answer_all(answerer, TEXTS, QUESTIONS), expected, atol=2e-5)
    assert answerer.shares_prefixes == FAMILIES[family][2]


def test_many_questions_fill_several_trees_and_a_long_prompt_is_refused(tokenizers, tmp_path):
    saved("gpt2", tokenizers, tmp_path)
    answerer = LocalAnswerer(str(tmp_path), CHAT_PROMPT, precision=torch.float32)
    questions = [f"{number} is it a long or a short one?" for number in range(60)]
    shared = answer_all(answerer, TEXTS, questions)
    answerer.shares_prefixes = False
    np.testing.assert_allclose(shared, answer_all(answerer, TEXTS, questions), atol=2e-5)
    with pytest.raises(InputError, match="reads 64"):
        answer_all(answerer, ["word " * 80], QUESTIONS)


def test_a_model_that_overflows_is_refused_rather_than_left_unanswered(tokenizers, tmp_path):
    model, _ = saved("llama", tokenizers, tmp_path)
    model.model.embed_tokens.weight.data *= 1e7
    model.save_pretrained(tmp_path)
    answerer = LocalAnswerer(str(tmp_path), CHAT_PROMPT, precision=torch.float16)
    with pytest.raises(InputError, match=r"NaN in torch\.float16"):
        answer_all(answerer, TEXTS, QUESTIONS)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8))
def test_the_end_of_a_prompt_sees_exactly_that_prompt(prompts):
    tree = PrefixTree()
    for prompt in prompts:
        tree.add(prompt)
    for prompt, sees in zip(prompts, tree.visible()[tree.ends], strict=True):
        assert list(np.array(tree.tokens)[sees]) == prompt
        assert list(np.array(tree.positions)[sees]) == list(range(len(prompt)))
    assert len(tree.tokens) == len({tuple(p[: n + 1]) for p in prompts for n in range(len(p))})


def test_braces_in_a_text_are_text():
    assert fill_prompt("{text}|{question}|{x}", "{question}", r"\1") == r"{question}|\1|{x}"
