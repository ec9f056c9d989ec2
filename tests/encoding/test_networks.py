"""Word and speech features, against a plain forward pass of real models."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import torch
import transformers as hf

from pftools import InputError
from pftools.encoding.feature_stages import plan_extraction, read_events
from pftools.encoding.features.language import Language
from pftools.encoding.features.speech import Speech
from pftools.encoding.stories import Story
from pftools.inputs.audio import read_audio
from pftools.language.speech_states import SpeechReader
from pftools.language.word_states import WordReader
from pftools.store.stages import Cache

CAUSAL, MASKED = "distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2"
WORDS = [
    "we",
    "didn't",
    "see",
    "the",
    "antidisestablishmentarian",
    "café",
    "until",
    "dawn",
    "broke",
]
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}


@pytest.fixture(scope="module")
def readers():
    return {name: WordReader(name, precision=torch.float32) for name in (CAUSAL, MASKED)}


@pytest.mark.parametrize(
    ("name", "firsts"),
    [(CAUSAL, [0, 0, 0, 0, 2, 2, 4, 4, 6]), (MASKED, [0, 0, 0, 0, 1, 2, 3, 4, 5])],
)
def test_a_word_is_its_last_tokens_state_in_a_text_that_ends_with_it(readers, name, firsts):
    model, tokenizer = hf.AutoModel.from_pretrained(name), hf.AutoTokenizer.from_pretrained(name)
    states = readers[name].states(WORDS, [0, 3, 6], context=4)
    assert readers[name].is_causal == (name == CAUSAL)
    for word, first in enumerate(firsts):
        text = " " * (first > 0) + " ".join(WORDS[first : word + 1])
        tokens = tokenizer(
            tokenizer.bos_token + text if name == CAUSAL else text, return_tensors="pt"
        )
        with torch.no_grad():
            hidden = model(**tokens, output_hidden_states=True).hidden_states
        expected = [hidden[layer][0, -1 if name == CAUSAL else -2] for layer in (0, 3, 6)]
        np.testing.assert_allclose(states[:, word], np.stack(expected), atol=2e-3)


@pytest.mark.parametrize("name", [CAUSAL, MASKED])
def test_windows_serve_each_word_once_within_the_models_limit(readers, name):
    words = ["\u200b", *["antidisestablishmentarian"] * 400, "1-" * 2000, "end"]
    windows = list(readers[name].windows(words, context=512))
    assert [word for window in windows for word in window.words] == list(range(len(words)))
    assert max(len(window.tokens) for window in windows) <= readers[name].pretrained.longest_input
    assert readers[name].states(words[:2], [1]).shape[:2] == (1, 2)
    with pytest.raises(InputError, match="layers 0 to 6"):
        readers[name].states(WORDS, [7])


@pytest.mark.parametrize("name", [CAUSAL, MASKED])
def test_features_in_bfloat16_follow_those_in_float32(readers, name):
    narrow = WordReader(name, precision=torch.bfloat16)
    found, exact = (each.states(WORDS, [3, 6]) for each in (narrow, readers[name]))
    found, exact = (each - exact.mean(axis=1, keepdims=True) for each in (found, exact))
    assert 0 < np.linalg.norm(found - exact) < 0.05 * np.linalg.norm(exact)


def test_a_saved_model_serves_and_only_missing_layers_are_computed(tmp_path):
    hf.AutoTokenizer.from_pretrained(MASKED).save_pretrained(tmp_path / "variant")
    hf.BertModel(hf.BertConfig(**TINY)).save_pretrained(tmp_path / "variant")
    words = pd.DataFrame({"word": ["what", "'s", "up"], "onset": [0, 1, 2], "offset": [1, 2, 3]})

    def extraction(layers):
        space = Language(model=str(tmp_path / "variant"), layer=layers)
        return plan_extraction(Cache(tmp_path / "cache"), space, Story("s", words))

    stage, build = extraction([0, 2]).job()
    stage.ensure(build)
    before = extraction([0, 2]).find()
    assert read_events(before[2]).times.tolist() == [1, 2.5]
    assert extraction([0, 1, 2]).find() is None
    stage, build = extraction([0, 1, 2]).job()
    assert extraction([0, 1, 2]).stages[1] == stage
    assert extraction([0, 1, 2]).find() is None
    stored = stage.ensure(build)
    assert extraction([0, 1, 2]).find() == before | {1: stored}


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        pytest.skip("install espeak-ng to synthesise speech")
    path = tmp_path_factory.mktemp("speech") / "story.wav"
    subprocess.run(["espeak-ng", "-w", path, "We saw the house at dawn."], check=True, timeout=30)
    return path


def assert_last_frames_match(name, samples, times, states, layers, window):
    model = hf.AutoModel.from_pretrained(name)
    extractor = hf.AutoFeatureExtractor.from_pretrained(name)
    for at in (0, len(times) - 1):
        end = round(times[at] * 16_000)
        clip = samples[max(end - round(window * 16_000), 0) : end]
        inputs = extractor(clip, sampling_rate=16_000, return_tensors="pt")
        network, last = (model.encoder, len(clip) // 320 - 1) if "whisper" in name else (model, -1)
        with torch.no_grad():
            hidden = network(**inputs, output_hidden_states=True).hidden_states
        expected = np.stack([hidden[layer][0, last] for layer in layers])
        np.testing.assert_allclose(states[:, at], expected, atol=2e-3)


@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_speech_features_are_the_last_real_frame_of_each_window(speech, name):
    samples = read_audio(speech)[:24_000]
    times, states = SpeechReader(name, precision=torch.float32).states(samples, [0, 2], 1.0, 0.5)
    assert times.tolist() == [0.5, 1.0, 1.5]
    assert_last_frames_match(name, samples, times, states, [0, 2], window=1.0)


@pytest.mark.parametrize("family", ["Hubert", "WavLM"])
def test_the_rest_of_the_wav2vec_family_from_a_folder_without_a_tokenizer(speech, family, tmp_path):
    config = getattr(hf, f"{family}Config")(**TINY, conv_dim=[8] * 7)
    getattr(hf, f"{family}Model")(config).save_pretrained(tmp_path)
    hf.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    samples = read_audio(speech)
    times, states = SpeechReader(str(tmp_path), precision=torch.float32).states(
        samples, [1, 2], 0.5, 0.1
    )
    assert_last_frames_match(str(tmp_path), samples, times, states, [1, 2], window=0.5)
    space = Speech(model=str(tmp_path), layer=1, window=0.5)
    (events,) = space.extract(Story("s", pd.DataFrame(), audio=speech), [1], None)
    np.testing.assert_allclose(events.times, times)
    assert np.corrcoef(events.values.ravel(), states[0].ravel())[0, 1] > 0.99
