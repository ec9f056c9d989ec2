"""The feature spaces that need no network."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from pftools import InputError, read_words
from pftools.encoding.design import resample
from pftools.encoding.features.array import UserArrays
from pftools.encoding.features.phonemes import Phonemes
from pftools.encoding.features.position import Position
from pftools.encoding.features.spectrum import SoundSpectrum
from pftools.encoding.features.vectors import WordVectors
from pftools.encoding.features.word_rate import WordRate
from pftools.encoding.stories import Grid, Recording, Story
from pftools.inputs.audio import read_audio

WORDS = pd.DataFrame({"word": ["The", "cat,", "zzz"], "onset": [0.0, 1, 2], "offset": [1.0, 2, 3]})


def events_of(space, story):
    return space.extract(story, [0], None)[0]


def heard(story, volumes=4):
    return [Recording(story, Grid(1, 2, volumes), (), list)]


def test_word_rate_counts_the_words_per_volume():
    onset = np.arange(0, 60, 0.25)
    story = Story("s", pd.DataFrame({"word": "a", "onset": onset, "offset": onset + 0.25}))
    rate = resample([events_of(WordRate(), story)], Grid(11, 2, 10))
    np.testing.assert_allclose(rate, 8, rtol=0.01)


def test_position_fits_a_response_to_the_start_and_the_end_of_stories_of_any_length():
    def columns_and_response(seconds):
        onset = np.arange(0, seconds, 0.4)
        story = Story("s", pd.DataFrame({"word": "a", "onset": onset, "offset": onset + 0.4}))
        grid = Grid(11, 2, (seconds - 11) // 2)
        response = np.exp(-grid.times / 20) - 2 * np.exp((grid.times - seconds) / 15)
        return resample([events_of(Position(), story)], grid), response

    weights = np.linalg.lstsq(*columns_and_response(400))[0]
    for seconds in (151, 900):
        columns, response = columns_and_response(seconds)
        assert np.corrcoef(columns @ weights, response)[0, 1] > 0.99
    assert not columns[70:-70].any()


@pytest.mark.parametrize(
    ("dtype", "scale", "level"), [("i2", 2**14, 0), ("u1", 64, 128), ("f4", 0.5, 0)]
)
def test_a_tone_lands_in_its_band_and_at_its_time(tmp_path, dtype, scale, level):
    time = np.arange(4 * 44_100) / 44_100
    tone = np.sin(2 * np.pi * np.where(time < 2, 300, 3000) * time)
    wavfile.write(tmp_path / "s.wav", 44_100, (np.c_[tone, tone] * scale + level).astype(dtype))
    samples = read_audio(tmp_path / "s.wav")
    assert len(samples) == 64_000
    assert samples.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.02)
    events = events_of(SoundSpectrum(), Story("s", WORDS, audio=tmp_path / "s.wav"))
    mel = 2595 * np.log10(1 + np.array([300, 3000, 8000]) / 700)
    low, high = np.round(41 * mel[:2] / mel[2]) - 1
    assert set(events.values[events.times < 1.95].argmax(axis=1)) == {low}
    assert set(events.values[events.times > 2.05].argmax(axis=1)) == {high}


def test_audio_that_is_absent_damaged_or_short_is_refused(tmp_path):
    path = tmp_path / "s.wav"
    with pytest.raises(InputError, match="'s' has no audio"):
        SoundSpectrum().check(heard(Story("s", WORDS)))
    path.write_bytes(b"ID3 an mp3")
    with pytest.raises(InputError, match=r"s\.wav cannot be read as WAV"):
        SoundSpectrum().check(heard(Story("s", WORDS, audio=path)))
    wavfile.write(path, 8000, np.zeros(8000, "i2"))
    with pytest.raises(InputError, match="lasts 1 s, but the words of s go on until 20"):
        SoundSpectrum().check(heard(Story("s", WORDS.assign(onset=20), audio=path)))


def test_phonemes_of_a_real_textgrid(real_data):
    path = real_data / "lebel/derivative/TextGrids/wheretheressmoke.TextGrid"
    space = Phonemes()
    events = events_of(space, Story("s", read_words(path), path))
    assert [space.phonemes[at] for at in events.values[:4].argmax(axis=1)] == [
        "AY",
        "R",
        "IY",
        "CH",
    ]
    assert events.times[0] == pytest.approx(0.0773, abs=1e-3)
    assert events.values.any(axis=1).mean() > 0.99
    with pytest.raises(InputError, match="inventory"):
        Phonemes(tier="word").check(heard(Story("s", WORDS, path)))


def test_word_vectors_from_eng1000_and_from_text(tmp_path):
    with h5py.File(tmp_path / "english.hf5", "w") as file:
        file["vocab"], file["data"] = ["cat", "the"], np.array([[1, 4], [2, 5], [3, 6]])
    (tmp_path / "glove.txt").write_text("cat 1 2 3\n. . . 7 8 9\nthe 4 5 6\n")
    (tmp_path / "word2vec.txt").write_bytes(b"2 3\r\ncat 1 2 3 \r\nthe 4 5 6 \r\n")
    for name in ("english.hf5", "glove.txt", "word2vec.txt"):
        events = events_of(WordVectors(path=tmp_path / name), Story("s", WORDS))
        assert events.values.tolist() == [[4, 5, 6], [1, 2, 3], [0, 0, 0]]
    with pytest.raises(InputError, match="only 0% of the words of s"):
        events_of(WordVectors(path=tmp_path / name), Story("s", WORDS.assign(word="chat")))


def test_arrays_by_volume_and_by_word(tmp_path):
    story = Story("s", WORDS)
    (tmp_path / "s.csv").write_text("valence;arousal\n0,5;1\n2;3\n4;5\n")
    by_word = events_of(UserArrays(path=tmp_path, rows="words"), story)
    assert by_word.values.tolist() == [[0.5, 1], [2, 3], [4, 5]]
    assert by_word.times.tolist() == [0.5, 1.5, 2.5]
    with pytest.raises(InputError, match="has 3 rows, but s has 4 volumes"):
        UserArrays(path=tmp_path).check(heard(story))
    with pytest.raises(InputError, match="one file for the story t"):
        UserArrays(path=tmp_path).check(heard(Story("t", WORDS)))
    np.save(tmp_path / "t.npy", [1, np.nan, 3, 4])
    with pytest.raises(InputError, match="finite numbers"):
        UserArrays(path=tmp_path).check(heard(Story("t", WORDS)))


def test_a_tables_row_numbers_are_no_feature(tmp_path):
    space, story = UserArrays(path=tmp_path, rows="words"), Story("s", WORDS)
    table = pd.DataFrame({"valence": [3, 1, 2], "arousal": [0, 5, 1]})
    for saved in (table, table.set_index(pd.Index([0.1, 0.5, 2], name="Onset"))):
        saved.to_csv(tmp_path / "s.csv")
        assert events_of(space, story).values.tolist() == table.values.tolist()
    table.to_csv(tmp_path / "s.csv", header=False)
    with pytest.raises(InputError, match="like a time or a row number"):
        events_of(space, story)
