"""The endpoint's client and the ledger, against a stand-in server that misbehaves."""

import math
import signal
import threading
import time
import traceback

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pftools.errors import InputError
from pftools.language.questions.answers import Answer, answer_all
from pftools.language.questions.endpoint import read_reply
from pftools.language.questions.ledger import Ledger
from pftools.language.questions.settings import EndpointSettings
from pftools.language.questions.source import Source
from tests.questions.stand_in import KEY, by_last_word, says

TEXTS = [f"a cat number {n}" if n % 2 else f"a dog number {n}" for n in range(12)]
CAT, DOG = "Is it a cat?", "Is it a dog?"
IS_CAT = [n % 2 for n in range(12)]


def source(server, **options):
    return Source("stand-in", EndpointSettings(url=server.url, **options))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *((text, 1) for text in ("yes", " Yes.", "**YES**", "Answer: yes", "Yes - it does")),
        *((text, 0) for text in ("No", '"no"', "No, it is not.", "<think>yes?</think>\nNo")),
        *((text, None) for text in ("", "Not sure", "No one can say", "yes/no", "Yes or no?")),
        *((text, None) for text in ("I cannot help with that.", "Yesterday", "<think>No.")),
    ],
)
def test_only_a_plain_yes_or_no_is_an_answer(reply, expected):
    assert read_reply(reply) == expected


def test_the_odds_of_the_first_token_grade_an_answer():
    odds = {"Yes": 0.5, " yes": 0.1, "No": 0.2, "Maybe": 0.2}
    top = [{"token": token, "logprob": math.log(p)} for token, p in odds.items()]
    assert read_reply("Yes", {"content": [{"token": "Yes", "top_logprobs": top}]}) == pytest.approx(
        0.75
    )
    assert read_reply("**No**", {"content": [{"token": "**", "top_logprobs": top}]}) == 0
    assert read_reply("Yes", {"content": [{"token": "Yes", "top_logprobs": []}]}) == 1


def test_rate_limits_and_time_outs_are_retried(server):
    def respond(prompt):
        tries = server.prompts.count(prompt)
        if tries == 3 and prompt.count('number 1"'):
            time.sleep(2.5)
            return says("no")
        return {1: (429, {}), 2: (503, b"busy")}.get(tries) or by_last_word(prompt)

    server.respond = respond
    answers = answer_all(source(server, timeout=2).answerer(), TEXTS, [CAT])
    assert list(answers[:, 0]) == IS_CAT
    assert len(server.prompts) >= 3 * len(TEXTS) + 1


def test_refusals_and_malformed_replies_are_missing_and_only_the_malformed_are_asked_twice(
    server, tmp_path
):
    bad = [
        says("I can't help with that."),
        says(None),
        (200, {"choices": [{"message": {"content": "No.", "refusal": "I decline."}}]}),
        (200, {"choices": []}),
        (200, b"<html>a proxy</html>"),
        (200, b'{"choices": [{"mess'),
        (200, [1]),
        (400, {"error": {"code": "content_filter", "message": "filtered"}}),
    ]
    replies = dict(zip(TEXTS, bad, strict=False))
    server.respond = lambda prompt: replies.get(prompt.split('"')[1]) or by_last_word(prompt)
    for _ in range(2):
        Ledger(tmp_path).complete(source(server).answerer, TEXTS, [CAT])
    expected = [np.nan] * len(bad) + IS_CAT[len(bad) :]
    np.testing.assert_array_equal(Ledger(tmp_path).values(TEXTS, [CAT])[:, 0], expected)
    assert len(server.prompts) == len(TEXTS) + 4


def test_a_gateway_that_fails_with_status_200_stops_the_run_and_costs_no_answer(server, tmp_path):
    texts = [f"a cat number {n}" for n in range(200)]
    server.respond = lambda p: by_last_word(p) if len(server.prompts) < 20 else (200, {"error": 1})
    with pytest.raises(InputError, match="no chat completions"):
        Ledger(tmp_path).complete(source(server).answerer, texts, [CAT])
    assert len(server.prompts) < 100
    server.respond = by_last_word
    Ledger(tmp_path).complete(source(server).answerer, texts, [CAT])
    assert (Ledger(tmp_path).values(texts, [CAT]) == 1).all()


def test_concurrency_is_used_and_bounded(server):
    together, active, seen = threading.Barrier(3), [], []

    def respond(prompt):
        active.append(prompt)
        seen.append(len(active))
        together.wait(20)
        time.sleep(0.02)
        active.remove(prompt)
        return by_last_word(prompt)

    server.respond = respond
    answer_all(source(server, concurrency=3).answerer(), TEXTS, [CAT])
    assert max(seen) == 3


def test_an_outage_loses_no_answer_and_a_new_question_costs_only_itself(server, tmp_path):
    answered = []

    def respond(prompt):
        if "number 7" in prompt:
            return 429, {"error": {"message": f"quota of {KEY}"}}
        time.sleep(0.05)
        answered.append(prompt)
        return by_last_word(prompt)

    server.respond, answerer = respond, source(server, retries=1, concurrency=4).answerer
    with pytest.raises(InputError, match="failed 2 times") as failure:
        Ledger(tmp_path).complete(answerer, TEXTS, [CAT])
    assert KEY not in "".join(traceback.format_exception(failure.value))
    assert np.isfinite(Ledger(tmp_path).values(TEXTS, [CAT])).sum() == len(answered) >= 7

    server.respond, server.prompts = by_last_word, []
    Ledger(tmp_path).complete(answerer, TEXTS, [CAT])
    assert len(server.prompts) == len(TEXTS) - len(answered)
    server.prompts = []
    Ledger(tmp_path).complete(answerer, TEXTS, [DOG, CAT])
    assert [prompt.endswith(DOG) for prompt in server.prompts] == [True] * len(TEXTS)
    assert list(Ledger(tmp_path).values(TEXTS, [DOG, CAT])[:, 1]) == IS_CAT


def test_ctrl_c_keeps_the_answers_that_were_under_way(server, tmp_path):
    def respond(prompt):
        if "number 2" in prompt:
            time.sleep(0.3)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert interrupted.wait(20)
        return by_last_word(prompt)

    def interrupt(number, frame):
        interrupted.set()
        raise KeyboardInterrupt

    server.respond, interrupted = respond, threading.Event()
    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            Ledger(tmp_path).complete(source(server, concurrency=3).answerer, TEXTS, [CAT])
    finally:
        signal.signal(signal.SIGINT, before)
    assert list(Ledger(tmp_path).values(TEXTS[:3], [CAT])[:, 0]) == IS_CAT[:3]
    assert len(server.prompts) == 3


@pytest.mark.parametrize(("status", "advice"), [(401, "PFTOOLS_ENDPOINT_KEY"), (404, "Check")])
def test_a_wrong_key_or_name_stops_at_once_and_quotes_no_key(server, status, advice):
    server.respond = lambda prompt: (status, {"error": {"message": f"wrong: {KEY}"}})
    with pytest.raises(InputError, match=advice) as failure:
        answer_all(source(server, concurrency=2).answerer(), TEXTS, [CAT])
    assert KEY not in "".join(traceback.format_exception(failure.value))
    assert len(server.prompts) <= 2
    assert server.keys == {KEY}


def test_a_model_that_never_answers_is_not_asked_everything(server):
    server.respond = lambda prompt: says("Let me think")
    with pytest.raises(InputError, match="Let me think"):
        answer_all(source(server).answerer(), list(map(str, range(500))), [CAT])
    assert len(server.prompts) < 70


def test_the_key_for_openai_goes_to_no_other_server(server, monkeypatch):
    monkeypatch.delenv("PFTOOLS_ENDPOINT_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert answer_all(source(server).answerer(), TEXTS[:1], [DOG]) == 1
    assert KEY not in server.keys


@given(
    st.lists(
        st.tuples(st.text('a"\n{é', max_size=3), st.none() | st.floats(0, 1, width=32)), max_size=9
    )
)
def test_the_ledger_returns_what_it_was_given(tmp_path_factory, answers):
    folder, answers = tmp_path_factory.mktemp("ledger"), dict(answers)
    for text, yes in answers.items():
        Ledger(folder).add([Answer(text, "Why?", yes)])
    found = Ledger(folder).values(list(answers), ["Why?"])[:, 0]
    np.testing.assert_array_equal(found, np.array(list(answers.values()), float))


def test_small_files_are_merged_and_a_damaged_one_is_asked_again(tmp_path):
    ledger, texts = Ledger(tmp_path), list(map(str, range(258)))
    for text in texts:
        ledger.add([Answer(text, CAT, 0.25)])
    smallest, *others = sorted(tmp_path.iterdir(), key=lambda file: file.stat().st_size)
    assert len(others) == 2
    smallest.write_bytes(smallest.read_bytes().replace(b"0.25", b"0.75"))
    assert list(Ledger(tmp_path).open_questions(texts, [CAT]).values()) == [[CAT]]
