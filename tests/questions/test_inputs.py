"""The bank, users' files of questions and answers, and what `pftools check` makes of them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pftools.encoding.feature_stages import read_events
from pftools.encoding.features.questions import Questions
from pftools.encoding.questions.answering import read_answers
from pftools.errors import InputError
from pftools.language.questions import bank
from pftools.language.questions.answers import answer_all
from pftools.language.questions.table import read_answer_table
from pftools.store.stages import Cache
from pftools_flows.encoding.plan import describe_encoding
from tests.questions.stand_in import says

PLACE, TIME = "Is it a place, or not?", "Is it a time?"


def test_the_bank_has_distinct_questions_by_theme_and_a_compact_default():
    everything, compact = bank.built_in(False), Questions(model="any/model").asked()
    assert (len(bank.checked(everything, "bank")), len(compact)) == (200, 35)
    senses = Questions(model="any/model", themes="senses").asked()
    assert "Does this mention a smell?" in senses
    assert len(set(senses) & set(compact)) == 3
    with pytest.raises(InputError, match="Did you mean 'senses'"):
        bank.built_in(False, ["sense"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"# mine\r\n1. {PLACE}\r\n\r\n-  {TIME} \r\n{TIME.upper()}".encode("utf-16")),
        ("a.csv", f"Theme;Question\nplace;{PLACE}\n;\ntime;{TIME}\n".encode("utf-8-sig")),
        ("b.csv", f'question\n"{PLACE}"\n{TIME}\n'.encode()),
    ],
)
def test_a_file_of_questions_as_people_save_it(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert bank.read_questions(tmp_path / name) == [PLACE, TIME]


def test_a_table_of_texts_answers_like_any_answerer(tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text(f"text;{PLACE};{TIME}\nIn  Rome;Yes;0,25\nat noon;FALSE;n/a\n")
    found = answer_all(read_answer_table(file), ["at noon", "in rome", "other"], [TIME, PLACE])
    np.testing.assert_array_equal(found, [[np.nan, 0], [0.25, 1], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,Why?\na,1\nb,perhaps\n", "line 3, column 'Why\\?': 'perhaps'"),
        ("text,Why?\na,1\nb,7\n", "line 3.*no probability"),
        ("text,Why?\na,1\nA,0\n", "lines 2 and 3"),
        ("story,row,Why?\na,0,1\na,2,1\n", "without gaps"),
        ("story,row,t,Why?\na,0,1,0\na,1,3,1\na,2,5,0\na,3,7,0\n", "'t' rises through"),
        ("story,Why?\na,1\n", "needs a column `text`"),
        ("text,Why?,Why?\na,1,0\n", "one column for each"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(content, message, tmp_path):
    (tmp_path / "answers.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_answer_table(tmp_path / "answers.csv")


@pytest.mark.usefixtures("lebel")
def test_a_table_by_volume_is_used_in_the_order_of_its_rows(plan, tmp_path):
    rows = pd.DataFrame({"story": np.repeat(list("abcd"), 60), "row": [*range(1, 61)] * 4})
    rows[PLACE], rows[TIME] = np.arange(240) % 7, -np.arange(240)
    file, features = tmp_path / "t.tsv.gz", {"type": "questions", "answers": "t.tsv.gz"}
    file.write_bytes(gzip.compress(rows[::-1].to_csv(sep="\t", index=False).encode()))
    planned = plan(features={"q": features | {"questions": [TIME]}})
    (events,) = planned.study.features["q"].extract(planned.stories["b"], [0], None)
    assert events.times is None
    assert events.values.tolist() == [[-row] for row in range(60, 120)]

    rows[:-1].to_csv(file, sep="\t", index=False)
    with pytest.raises(InputError, match="59 rows for d, which has 60"):
        plan(features={"q": features})


@pytest.mark.usefixtures("lebel")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of"),
        ({"model": "m", "prompt": "{text}?"}, "both {text} and {question}"),
        ({"model": "m", "endpoint": "http://me:secret@127.0.0.1/v1"}, "PFTOOLS_ENDPOINT_KEY"),
        ({"model": "m", "endpoint": "127.0.0.1:8000"}, "no web address"),
        ({"model": "m", "endpoint": {"url": "http://127.0.0.1", "key": "secret"}}, "not an option"),
        ({"model": "m", "questions": ["My questions"]}, "question mark"),
        ({"model": "m", "questions": "absent.txt"}, "does not exist"),
        ({"model": "m", "select": "lasso"}, "stability"),
        ({"distilled": "data"}, "no distilled model"),
    ],
)
def test_faulty_options_are_refused(plan, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        plan(features={"q": {"type": "questions", **options}})
    assert "secret" not in str(refusal.value)


@pytest.mark.usefixtures("lebel")
def test_an_endpoints_parameters_keep_their_types(plan, server):
    parameters = {"temperature": 0.5, "logprobs": True, "effort": "low", "more": {"n": [1]}}
    asked = {"model": "m", "endpoint": {"url": server.url, "parameters": parameters}}
    space = plan(features={"q": {"type": "questions", **asked}}).study.features["q"]
    assert space.endpoint.parameters == parameters


@pytest.mark.usefixtures("lebel")
def test_a_model_alone_is_a_study_and_is_distilled_only_where_that_saves(plan, tmp_path):
    alone = {"type": "questions", "model": "not/downloaded"}
    planned = plan(features={"all": alone, "few": alone | {"distillation": {"spans": 100}}})
    words = sum(len(story.words) for story in planned.stories.values())
    described = describe_encoding(planned)
    assert f"all: {35 * words:,} prompts would go to not/downloaded" in described
    assert "few: 3,500 prompts" in described
    assert described.count("would learn") == 1
    assert not (tmp_path / "results").exists()


@pytest.mark.usefixtures("lebel")
def test_check_counts_what_is_sent_and_a_missing_answer_is_not_no(plan, server):
    def features(*questions):
        asked = {"type": "questions", "model": "m", "endpoint": server.url, "span": 1}
        return {"q": asked | {"questions": list(questions)}}

    server.respond = lambda prompt: says("Sorry.") if '"word1' in prompt else says("Yes")
    planned = plan(features=features("Is it word5?"), dataset={"stories": ["a", "b"]})
    promised = describe_encoding(planned)
    answering = planned.answerings(Cache(planned.study.cache))["q"]
    stage, build = answering.teacher_job(None)
    stage, build = answering.story_jobs(stage.ensure(build), None, None)["d"]
    stored, sent = stage.ensure(build), len(server.prompts)
    assert f"q: {sent:,} prompts would go" in promised
    refused = planned.stories["d"].words["word"].str.startswith("word1").to_numpy()
    assert refused.any()
    assert list(np.isnan(read_answers(stored).values[:, 0])) == list(refused)
    assert (read_events(stored).values == 1).all()

    more = plan(features=features("Is it new?", "Is it word5?"), dataset={"stories": ["a", "b"]})
    assert f"{sent:,} prompts would go" in describe_encoding(more)
    assert f"{sent:,} of the {2 * sent:,} answers are stored" in describe_encoding(more)
