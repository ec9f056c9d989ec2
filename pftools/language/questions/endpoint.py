"""Answers from any server that speaks OpenAI's chat API, through the official client."""

import math
import os
import re
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import openai

from pftools.errors import InputError
from pftools.language.questions.answers import Answer, Asked, fill_prompt, pairs_of
from pftools.language.questions.settings import EndpointSettings

KEY_VARIABLE = "PFTOOLS_ENDPOINT_KEY"
_NO_KEY = "no-key"  # the client insists on one
_PATIENCE = 50  # replies in a row that are malformed, or at the start that say neither
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
# Yes or no must stand alone: "No one can say" and "yes/no" are no answers.
_VERDICT = re.compile(
    r"""[\s*_"'`]*(?:answer[\s*]*:[\s*"']*)?(yes|no)[ \t*_"'`]*(?:\Z|[\n.,!;:(—–]|(?<= )-)""",
    re.IGNORECASE,
)
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")


class Endpoint:
    def __init__(self, model: str, settings: EndpointSettings) -> None:
        self.model, self.settings = model, settings
        self._key = _key_for(settings.url)
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=self._key,
            max_retries=settings.retries,
            timeout=settings.timeout,
        )

    def reply(self, prompt: str, parameters: dict[str, Any]) -> tuple[str | None, Any]:
        """The reply's text, empty if it was refused and None if malformed, and its `logprobs`."""
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=[{"role": "user", "content": prompt}],
                extra_body=parameters,
            )
        except openai.OpenAIError as error:
            if getattr(error, "code", None) in _FILTERED:
                return "", None
            fault = self._worded(error)
        else:
            return _content(response.http_response)
        raise InputError(fault)  # outside the handler: the client's error holds the key

    def _worded(self, error: Exception) -> str:
        status = getattr(error, "status_code", None)
        if status in (401, 403):  # whose messages quote parts of the key
            return f"{self.settings.url} refused the key ({status}). Put it in {KEY_VARIABLE}."
        reason = str(error).replace(self._key, "…")[:300]
        if status is None or status in (408, 409, 429) or status >= 500:
            return (
                f"{self.settings.url} failed {self.settings.retries + 1} times in a row ({reason})."
                " What it has answered is kept: run again, or lower the endpoint's `concurrency`."
            )
        return (
            f"{self.settings.url} refused the request ({reason}). Check the address, the model's "
            "name and the endpoint's `parameters`."
        )


class EndpointAnswerer:
    def __init__(self, model: str, prompt: str, settings: EndpointSettings) -> None:
        self._endpoint, self._prompt, self._settings = Endpoint(model, settings), prompt, settings
        self._has_answered, self._unreadable, self._last_reply = False, 0, ""
        self._malformed: list[tuple[str, str]] = []
        self._in_a_row = 0

    def answer(self, asked: Asked) -> Iterator[list[Answer]]:
        """A malformed reply is the server's fault, so it counts as missing only the second time."""
        yield from self._ask_all(pairs_of(asked))
        yield from self._ask_all(iter(self._malformed))
        if self._malformed:
            yield [Answer(text, question, None) for text, question in self._malformed]

    def _ask_all(self, pairs: Iterator[tuple[str, str]]) -> Iterator[list[Answer]]:
        """After a fault or Ctrl-C nothing more is sent, but what is under way is handed in."""
        self._malformed, self._in_a_row = [], 0
        running: set[Future[Answer | None]] = set()
        fault: BaseException | None = None
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            while True:
                room = 0 if fault else self._settings.concurrency - len(running)
                running |= {pool.submit(self._ask, *pair) for pair in islice(pairs, room)}
                if not running:
                    break
                try:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                except KeyboardInterrupt as interrupt:
                    fault = interrupt
                    continue
                replies = [each.result() for each in done if not each.exception()]
                if answers := [reply for reply in replies if reply]:
                    yield answers
                faults = [each.exception() for each in done]
                faults += [self._never_readable(answers), self._broken_down(replies)]
                fault = fault or next(filter(None, faults), None)
        if fault:
            raise fault

    def _ask(self, text: str, question: str) -> Answer | None:
        prompt = fill_prompt(self._prompt, text, question)
        reply, logprobs = self._endpoint.reply(prompt, self._settings.parameters)
        if reply is None:
            self._malformed.append((text, question))
            return None
        self._last_reply = reply
        return Answer(text, question, read_reply(reply, logprobs))

    def _broken_down(self, replies: list[Answer | None]) -> InputError | None:
        """A gateway may send its errors with the status of a success."""
        self._in_a_row = 0 if any(replies) else self._in_a_row + len(replies)
        if self._in_a_row < _PATIENCE:
            return None
        return InputError(
            f"The last {self._in_a_row} replies of {self._settings.url} were no chat completions. "
            "What it has answered is kept: check the address and the server, then run again."
        )

    def _never_readable(self, answers: list[Answer]) -> InputError | None:
        """A wrong setting should not cost a whole run's prompts."""
        self._has_answered |= any(answer.yes is not None for answer in answers)
        self._unreadable += len(answers)
        if self._has_answered or self._unreadable < _PATIENCE:
            return None
        return InputError(
            f"None of the first {self._unreadable} replies of {self._settings.url} says yes or no; "
            f"the last was {self._last_reply[:80]!r}. Change `prompt` or the endpoint's "
            "`parameters`: a model that reasons first needs more tokens."
        )


def read_reply(reply: str, logprobs: Any = None) -> float | None:
    """1, 0 or None; graded if the reply opens with its answer and has the tokens' odds."""
    verdict = _VERDICT.match(_THOUGHTS.sub("", reply))
    if not verdict:
        return None
    word = verdict[1].casefold()
    try:
        first, odds = logprobs["content"][0], {"yes": 0.0, "no": 0.0}
        for token in first["top_logprobs"] if first["token"].strip().casefold() == word else ():
            if (spelt := token["token"].strip().casefold()) in odds:
                odds[spelt] += math.exp(token["logprob"])
        graded = odds["yes"] / sum(odds.values())
    except ArithmeticError, AttributeError, LookupError, TypeError:
        graded = math.nan
    return float(word == "yes") if math.isnan(graded) else graded


def _content(response: Any) -> tuple[str | None, Any]:
    try:
        choice = response.json()["choices"][0]
        text, refusal = choice["message"]["content"], choice["message"].get("refusal")
    except AttributeError, LookupError, TypeError, ValueError:
        return None, None
    return (text if isinstance(text, str) and not refusal else ""), choice.get("logprobs")


def _key_for(url: str) -> str:
    """OpenAI's own variable goes to OpenAI alone, whatever address a study file names."""
    is_openai = urlsplit(url)[:2] == ("https", "api.openai.com")
    variables = (KEY_VARIABLE, "OPENAI_API_KEY") if is_openai else (KEY_VARIABLE,)
    key = next(filter(None, (os.environ.get(name, "").strip() for name in variables)), _NO_KEY)
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {' or '.join(variables)} has odd characters. Copy it again.")
    return key
