"""The contract of every reader of words."""

import json

import numpy as np
import pandas as pd
import pytest

from pftools import InputError, read_words
from pftools.inputs.words import SUFFIXES
from pftools.inputs.words.segmenting import cut_at_sentences, cut_by_duration
from tests.inputs.made_up import write
from tests.inputs.test_words import chronological_form, long_form, short_form, spoken

WORDS = [["Café", 0.5, 1.0], ["null", 1.0, 1.25], ["I’m", 1.25, 2.0], ["12", 2.5, 3.75]]
TABLE = pd.DataFrame(WORDS, columns=["word", "onset", "offset"])
TIERS = {"words": [(0, 0.5, "sp"), *((start, end, word) for word, start, end in WORDS)]}


def records(name, prefix=""):
    return [{name: prefix + word, "start": start, "end": end} for word, start, end in WORDS]


WRITERS = {
    "long.TextGrid": lambda path: write(path, long_form(TIERS)),
    "short.TextGrid": lambda path: write(path, short_form(TIERS)),
    "chronological.TextGrid": lambda path: write(path, chronological_form(TIERS)),
    "gentle.csv": lambda path: write(path, "".join(f"{w},<unk>,{a},{b}\n" for w, a, b in WORDS)),
    "gentle.json": lambda path: write(path, {"transcript": "", "words": records("word")}),
    "whisper.json": lambda path: write(path, {"segments": [{"words": records("word", " ")}]}),
    "timestamped.json": lambda path: write(path, {"segments": [{"words": records("text")}]}),
    "transformers.json": lambda path: write(
        path, {"chunks": [{"text": word, "timestamp": times} for word, *times in WORDS]}
    ),
    "pandas.csv": TABLE.to_csv,
    "german.txt": lambda path: TABLE.to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "events.tsv": lambda path: write(
        path, "onset\tduration\tword\n" + "".join(f"{a}\t{b - a}\t{w}\n" for w, a, b in WORDS)
    ),
    "packed.csv.gz": TABLE.to_csv,
    "packed.tsv.gz": lambda path: TABLE.to_csv(path, sep="\t"),
    "lines.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "lines.jsonl.gz": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "columns.parquet": TABLE.to_parquet,
    "sheet.xlsx": lambda path: TABLE.to_excel(path, index=False, header=["Text", "Start", "End"]),
}


def test_the_contract_covers_every_format():
    assert {"." + name.lower().partition(".")[2] for name in WRITERS} == set(SUFFIXES)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_words_or_names_the_file(tmp_path, name):
    WRITERS[name](tmp_path / name)
    pd.testing.assert_frame_equal(read_words(tmp_path / name), TABLE)
    for content in ("", "[1]", "some notes"):
        with pytest.raises(InputError, match=name):
            read_words(write(tmp_path / name, content))


def test_unaligned_words_keep_their_place_and_share_their_gap(tmp_path):
    rows = "first,,,\na,a,1,2\nb,,,\nc,,,\nd,d,3,4\ne,e,4,5\nf,f,5,6\n"
    words = read_words(write(tmp_path / "align.csv", rows))
    assert words["word"].tolist() == ["first", *"abcdef"]
    np.testing.assert_allclose(words["onset"], [1, 1, 2, 2.5, 3, 4, 5])
    np.testing.assert_allclose(words["offset"], [1, 2, 2.5, 3, 4, 5, 6])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", {"segments": [{"text": "a b c", "start": 0, "end": 1}]}, "word_timestamps"),
        ("a.csv", "word,onset,offset\na,5,0.3\n", "'a' starts at 5 and ends at 0.3"),
        ("a.csv", "My export\na,a,1,2\n", "'My export' may be a title"),
        ("a.csv", "a,a,1,2\nb,,,\nc,,,\n", "most words have no times"),
    ],
)
def test_unusable_timings(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_words(write(tmp_path / name, content))


def test_a_row_of_totals_is_no_word_and_accents_are_composed(tmp_path):
    rows = "".join(f"cafe\u0301,{n},{n + 1}\n" for n in range(8))
    words = read_words(write(tmp_path / "a.csv", f"word,onset,offset\n{rows}Total,28,36\n"))
    assert words["word"].tolist() == ["caf\u00e9"] * 8


def test_cutting_by_sentence_and_by_duration():
    words = spoken(["Mr.", "Lee", "called.", "Was", "it", "late?”", "So", "was", "I."])
    sentences = cut_at_sentences(words, min_duration=1, max_duration=15)
    assert sentences["text"].tolist() == ["Mr. Lee called.", "Was it late?”", "So was I."]
    np.testing.assert_allclose(cut_by_duration(words, 2)["offset"], [2, 4, 4.5])
    with pytest.raises(InputError, match="no punctuation"):
        cut_at_sentences(spoken(list("abcdef")), 1, 15)


def test_all_real_word_timings_load(real_data):
    folder = real_data / "word-timings"
    words = {path.name: read_words(path) for path in folder.iterdir()}
    assert sorted(map(len, words.values())) == [146, 1544, 1601, 1601]
    assert all((each["onset"] <= each["offset"]).all() for each in words.values())
    gentle = folder / "gentle_itsnotthefall.json"
    pd.testing.assert_frame_equal(words[gentle.name], words["gentle_itsnotthefall.csv"])
    listed = json.loads(gentle.read_text())["words"]
    assert words[gentle.name]["word"].tolist() == [each["word"] for each in listed]
    sentences = cut_at_sentences(read_words(gentle, punctuation=True), 1, 15)["text"]
    assert sentences.str.contains(r"[.?!]\W*$").mean() > 0.8
