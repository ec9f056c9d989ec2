"""Writing questions and labelling a corpus, with a stand-in as the language model."""

import numpy as np
import pandas as pd
import pytest

from pftools.errors import InputError
from pftools.inputs.corpora import CorpusReader
from pftools.language.questions.bank import read_questions
from pftools.language.questions.labelling import assign_labels
from pftools_flows.commands.questions import label, questions
from tests.questions.stand_in import KEY, by_last_word, says

REPLY = """Here are some questions:
1. Does this mention a car?
2. **Does the text mention cars?**
3. What is a road?
Does this mention a place?
- Does this mention an airplane?
Does this describe a car?
"Is someone getting lost?"
"""
ASK = ["cheating=Is this about an affair?", "paranoia=Is this about a spy?"]


def test_generated_questions_are_merged_and_read_back(server, tmp_path):
    server.respond, file = lambda prompt: says(REPLY), tmp_path / "questions.txt"
    questions("travel", model="m", endpoint=server.url, output=file)
    expected = [
        "Does this mention a car?",
        "Does this mention an airplane?",
        "Is someone getting lost?",
    ]
    assert read_questions(file) == expected
    assert file.read_text().count("merged") == 2
    assert "travel" in server.prompts[0]
    with pytest.raises(InputError, match="exists"):
        questions("travel", model="m", endpoint=server.url, output=file)


def test_a_labelled_folder_is_a_corpus_with_a_sample_to_check(server, tmp_path):
    texts = [
        f"{n} years of it,\n\n{kind} and all."
        for n in range(4)
        for kind in ("affair", "spy", "tea")
    ]
    texts += ["=an affair with a spy", "refused", "", texts[0]]
    (tmp_path / "raw").mkdir()
    for number, text in enumerate(texts):
        (tmp_path / "raw" / f"{number:02}.txt").write_text(text)
    server.respond = lambda prompt: (
        says("I won't.") if "refused" in prompt else by_last_word(prompt)
    )
    output, options = tmp_path / "corpus", {"model": "m", "endpoint": server.url, "check": 2}
    label(str(tmp_path / "raw"), ask=ASK, output=output, **options)

    corpus = CorpusReader().read(
        [output / "model-labelled.tsv"], ["cheating"], ["paranoia", "other"]
    )
    assert corpus["label"].value_counts().to_dict() == {"cheating": 4, "paranoia": 4, "other": 4}
    assert list(corpus["target"]) == list(corpus["text"].str.contains("affair"))
    to_check = pd.read_csv(output / "to-check.tsv", sep="\t")
    assert list(to_check["model_label"].value_counts()) == [2, 2, 2]
    assert to_check["your_label"].isna().all()
    about = (output / "README.txt").read_text()
    assert all(words in about for words in ("model-labelled", "no answer: 1", "several labels: 1"))
    assert not any(KEY.encode() in file.read_bytes() for file in output.rglob("*.*"))
    with pytest.raises(InputError, match="already holds"):
        label(str(tmp_path / "raw"), ask=ASK, output=output, **options)
    assert len(server.prompts) == 2 * 14


def test_an_unsure_story_gets_no_label():
    yes = np.array([[0.9, 0.1], [0.1, 0.1], [0.7, 0.1], [0.9, 0.4], [0.9, np.nan]])
    found = assign_labels(yes, {"a": "A?", "b": "B?"}, certainty=0.8)
    assert list(found["label"]) == ["a", "other", "", "", ""]
    assert list(found["left_out"]) == ["", "", "unsure", "unsure", "no answer"]
