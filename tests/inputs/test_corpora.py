from functools import partial

import pandas as pd
import pytest

from pftools import InputError
from pftools.inputs.corpora import CorpusReader, strip_mail_header

HEADER = "From: a@example.org\nSubject: sci.space\n  continued\nLines: 1\n\n"


def test_folders_under_several_roots(tmp_path):
    files = {
        "train/space/1": f"{HEADER}Rockets".replace("\n", "\r\n"),
        "train/space/.DS_Store": "not a document",
        "train/space/2": HEADER,
        "train/crypt/1": "Keys",
        "train/med/1": "Pills",
        "test/space/1993/1": f"{HEADER}{HEADER}Orbits",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    corpus = CorpusReader().read([tmp_path / "train", tmp_path / "test"], ["space"], ["crypt"])
    assert sorted(corpus.to_numpy().tolist()) == [
        ["Keys", "crypt", 0],
        ["Orbits", "space", 1],
        ["Rockets", "space", 1],
    ]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "corpus.csv"
    path.write_text(f'label,text\nNo ,"{HEADER}One, two"\n01,{"long " * 40_000}\nnoo,Three\n')
    return path


def test_labels_are_text_and_unused_ones_are_reported(table):
    reader = CorpusReader()
    corpus = reader.read([table], ["no"], ["01"])
    assert corpus[["label", "target"]].to_numpy().tolist() == [["no", 1], ["01", 0]]
    assert corpus["text"][0] == "One, two"
    assert reader.notes() == ["No variant uses these labels of corpus.csv: 'noo' (1)."]


@pytest.mark.parametrize(
    ("negative", "message"), [("nooo", "no label 'nooo'. Did you mean 'noo'"), ("NO", "both")]
)
def test_impossible_labels(table, negative, message):
    with pytest.raises(InputError, match=message):
        CorpusReader().read([table], ["no"], [negative])


def test_dialogue_is_no_mail_header():
    text = "Arthur: Is she there?\nLee: No.\n\nHe hung up."
    assert strip_mail_header(text) == text


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_every_kind_of_table_gives_the_same_corpus(tmp_path, suffix):
    corpus = pd.DataFrame({"text": ['He said, "no".\n\nThen\tleft', "null"], "label": [1, 0]})
    path = tmp_path / f"corpus.{suffix}"
    writers = {
        "csv": corpus.to_csv,
        "tsv": partial(corpus.to_csv, sep="\t"),
        "jsonl": partial(corpus.to_json, orient="records", lines=True),
        "parquet": corpus.to_parquet,
        "xlsx": corpus.to_excel,
    }
    writers[suffix](path)
    read = CorpusReader().read([path], ["1"], ["0"])
    assert read[["text", "target"]].to_numpy().tolist() == corpus.to_numpy().tolist()
