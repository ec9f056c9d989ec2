"""The sample, the student and the measure of their agreement."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from pftools.errors import InputError, StoreError
from pftools.language.questions.agreement import agreement
from pftools.language.questions.distillation import distil
from pftools.language.questions.sampling import Sample, draw_sample, spans_of
from pftools.language.questions.settings import DistillationSettings
from pftools.language.questions.student import Student
from pftools.simulate.texts.topics import TOPICS
from pftools.store.stages import Cache

QUESTIONS = ["Is this about astronomy?", "Is this about football?"]


def test_a_span_is_a_word_and_those_before_it():
    assert spans_of(list("abcd"), 3) == ["a", "a b", "a b c", "b c d"]


@given(st.lists(st.integers(30, 60), min_size=1, max_size=9), st.integers(2, 60))
def test_the_held_out_spans_share_no_word_with_the_taught_and_samples_nest(lengths, size):
    stories = {
        f"story {at}": spans_of([f"{at}-{word}" for word in range(length)], 3)
        for at, length in enumerate(lengths)
    }
    sample, larger = draw_sample(stories, size), draw_sample(stories, size + 9)
    assert sample.train
    assert sample.held_out
    assert len(set(sample.texts)) == len(sample.texts) <= size
    assert not set(" ".join(sample.train).split()) & set(" ".join(sample.held_out).split())
    assert set(sample.texts) <= set(larger.texts)
    assert sample == draw_sample(dict(reversed(stories.items())), size)


@pytest.mark.usefixtures("lebel")
def test_no_span_of_a_test_story_is_asked_about_for_a_student(plan, server):
    asked = {"model": "m", "endpoint": server.url, "questions": QUESTIONS[:1]}
    planned = plan(features={"q": {"type": "questions", "distillation": {"spans": 40}, **asked}})
    answering = planned.answerings(Cache(planned.study.cache))["q"]
    stage, build = answering.teacher_job(None)
    stage.ensure(build)
    sent = {prompt.split('"')[1] for prompt in server.prompts}
    assert len(sent) == 40
    assert sent <= {span for story in "abc" for span in answering.spans[story]}


def test_a_student_learns_a_teacher_and_takes_no_gap_for_no(tmp_path):
    random = np.random.default_rng(0)
    topics = random.choice(["astronomy", "football", "other"], 90)
    texts = [" ".join(map(random.choice, TOPICS[topic][:2])) for topic in topics]
    truth = np.column_stack([topics == "astronomy", topics == "football"]).astype(float)
    answers = truth[:70].copy()
    answers[(truth[:70, 1] == 1) & (random.random(70) < 0.6), 1] = np.nan
    sample = Sample(texts[:55], texts[55:70])
    settings = DistillationSettings(max_epochs=2, trained_layers=1)
    assert distil(sample, QUESTIONS, answers, settings, tmp_path).epochs > 0
    assert ((Student(tmp_path).probabilities(texts[70:]) > 0.5) == truth[70:]).mean() > 0.92

    card = tmp_path / "student.json"
    card.write_text(card.read_text().replace('"format_version": ', '"format_version": 9'))
    with pytest.raises(StoreError, match="Upgrade"):
        Student(tmp_path)
    answers[5:, 0] = np.nan
    with pytest.raises(InputError, match="Only 5 spans"):
        distil(sample, QUESTIONS, answers, settings, tmp_path)


def test_agreement_is_that_of_the_answered_spans():
    random = np.random.default_rng(0)
    teacher = random.random((60, 3)) * [1, 0.7, 0]
    student = np.clip(teacher + 0.2 * random.standard_normal(teacher.shape), 0, 0.99) * [1, 1, 0.4]
    teacher[:9, 1] = np.nan
    found, one, other = agreement(teacher, student), teacher[9:, 1], student[9:, 1]
    expected = [
        51,
        np.mean((one > 0.5) == (other > 0.5)),
        cohen_kappa_score(one > 0.5, other > 0.5),
        np.corrcoef(one, other)[0, 1],
    ]
    np.testing.assert_allclose(found.iloc[1], expected)
    np.testing.assert_array_equal(found.iloc[2], [60, 1, np.nan, np.nan])
