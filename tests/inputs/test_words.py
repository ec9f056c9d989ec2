import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pftools import InputError, read_words
from pftools.inputs.segments import fill_text, on_story_clock, read_segments
from pftools.inputs.words.overlap import phrases_of
from pftools.inputs.words.segmenting import cut_at_pauses

INTERVALS = [(0, 1, "sp"), (1, 1.5000001, "café"), (1.5, 2, '""no!""'), (2, 3, "{BR}"), (3, 4, "")]
TIERS = {"phones": [(0, 4, "K")], "words": INTERVALS}


def long_form(tiers):
    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 4\n'
    text += f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        text += f'item [{number}]:\nclass = "IntervalTier"\nname = "{name}"\nxmin = 0\nxmax = 4\n'
        text += f"intervals: size = {len(intervals)}\n"
        for index, (start, end, label) in enumerate(intervals, 1):
            text += f'intervals [{index}]:\nxmin = {start}\nxmax = {end}\ntext = "{label}"\n'
    return text


def short_form(tiers):
    text = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n4\n<exists>\n{len(tiers)}\n'
    for name, intervals in tiers.items():
        text += f'"IntervalTier"\n"{name}"\n0\n4\n{len(intervals)}\n'
        text += "".join(f'{start}\n{end}\n"{label}"\n' for start, end, label in intervals)
    return text


def chronological_form(tiers):
    text = f'"Praat chronological TextGrid text file"\n0 4 ! Time domain.\n{len(tiers)} ! 2 tiers\n'
    text += "".join(f'"IntervalTier" "{name}" 0 4\n' for name in tiers)
    items = [(*item, tier) for tier, each in enumerate(tiers.values(), 1) for item in each]
    return text + "".join(f'{tier} {a} {b}\n"{label}"\n' for a, b, label, tier in sorted(items))


@pytest.mark.parametrize("form", [long_form, short_form, chronological_form])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("tiers", [TIERS, dict(reversed(TIERS.items()))])
def test_every_textgrid_gives_the_same_words(tmp_path, form, encoding, tiers):
    (tmp_path / "a.TextGrid").write_text(form(tiers), encoding=encoding, newline="\r\n")
    words = read_words(tmp_path / "a.TextGrid")
    assert list(words) == ["word", "onset", "offset"]
    assert words.to_numpy().tolist() == [["café", 1, 1.5000001], ['"no!"', 1.5, 2]]


def test_an_unclear_tier_must_be_named(tmp_path):
    (tmp_path / "a.TextGrid").write_text(short_form({"Mary": INTERVALS, "John": [(0, 4, "yes")]}))
    with pytest.raises(InputError, match="Mary, John"):
        read_words(tmp_path / "a.TextGrid")
    assert read_words(tmp_path / "a.TextGrid", tier="John")["word"].tolist() == ["yes"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (long_form(TIERS)[:-40], "ends too early"),
        (long_form(TIERS).replace("size = 5", "size = 4"), "more intervals"),
        (long_form(TIERS).replace("1.5", "1,5"), "a number was expected"),
        ("some notes", "not a TextGrid"),
    ],
)
def test_damaged_textgrids(tmp_path, text, message):
    (tmp_path / "a.TextGrid").write_text(text)
    with pytest.raises(InputError, match=message):
        read_words(tmp_path / "a.TextGrid")


def test_all_real_textgrids_load(real_data):
    paths = sorted((real_data / "lebel").rglob("*.TextGrid"))
    assert len(paths) == 81
    for path in paths:
        words = read_words(path)
        assert len(words) > 300, path
        assert not words["word"].str.contains(r"[{}]|^sp$").any(), path


def spoken(words, gaps=0.0):
    offset = np.cumsum(0.5 + np.broadcast_to(gaps, len(words)))
    return pd.DataFrame({"word": words, "onset": offset - 0.5, "offset": offset})


def test_cutting_rejoins_clitics_and_short_segments():
    words = spoken(["what", "'s", "that", "Oh", "I", "did", "n't"], [0, 0.4, 0, 1, 0.5, 0, 0])
    segments = cut_at_pauses(words, pause=0.25, min_duration=1, max_duration=15)
    assert segments["text"].tolist() == ["what's that", "Oh I didn't"]
    np.testing.assert_allclose(segments[["onset", "offset"]], [[0, 1.9], [2.9, 5.4]], atol=1e-9)


@given(gaps=st.lists(st.sampled_from([0, 0, 0.1, 0.3, 2]), min_size=1, max_size=60))
def test_cutting_keeps_every_word_and_the_longest_duration(gaps):
    words = spoken([f"w{number}" for number in range(len(gaps))], gaps)
    segments = cut_at_pauses(words, pause=0.25, min_duration=1, max_duration=3)
    assert " ".join(segments["text"]).split() == words["word"].tolist()
    assert (segments["offset"] - segments["onset"]).max() <= 3 + 1e-6


@pytest.mark.parametrize("has_text", [True, False])
def test_words_on_another_clock_are_refused_until_it_is_given(has_text):
    story = [f"w{number}" for number in range(100)]
    text = [" ".join(story[first : first + 10]) for first in range(0, 100, 10)]
    edges = np.arange(0.0, 51, 5)
    segments = pd.DataFrame(
        {"onset": edges[:-1], "offset": edges[1:], "text": text if has_text else ""}
    )
    words = on_story_clock(spoken(story), clock_offset=-21, unit="s")
    with pytest.raises(InputError, match="21 s after" if has_text else "no word falls"):
        fill_text(segments, words)
    words[["onset", "offset"]] *= 1000
    assert fill_text(segments, on_story_clock(words, 21, "ms"))["text"].tolist() == text


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("onset,offset,text\n1,3,a\n3,4,b\n", {}),
        ("onset,duration,text\n1,2,a\n3,1,b\n", {}),
        (
            "n,from,to,said\n1,1,3,a\n2,3,4,b\nmean,,,\n",
            {"onset": "from", "offset": "to", "text": "said"},
        ),
    ],
)
def test_segment_columns(tmp_path, text, columns):
    (tmp_path / "a.csv").write_text(text)
    segments = read_segments(tmp_path / "a.csv", columns)
    assert segments.to_numpy().tolist() == [[1, 3, "a"], [3, 4, "b"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("0,5\n5,2", "line 3.*ends at 2"), ("5,9\n0,5", "in order"), ("0,5\n0,5", "once")],
)
def test_disordered_segments(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"onset,offset\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_segments(tmp_path / "a.csv")


@given(st.lists(st.sampled_from("abc"), max_size=40), st.lists(st.sampled_from("ab"), max_size=40))
def test_phrases_are_told_apart_as_their_words_are(one, other):
    texts = [" ".join(one), " ".join(other).upper() + "!"]
    phrases = {
        tuple(words[at : at + 12]) for words in (one, other) for at in range(len(words) - 11)
    }
    assert len(phrases_of(texts)) == len(phrases)


def test_the_digests_that_saved_decoders_hold_never_change():
    words = "one two three four five six seven eight nine ten eleven twelve"
    terms = (zlib.crc32(w.encode()) * 0x100000001B3**n for n, w in enumerate(words.split(), 1))
    assert phrases_of([words]).view(np.uint64).tolist() == [sum(terms) % 2**64]
