"""The endpoint answerer against `transformers serve` on loopback."""

import os
import socket
import subprocess
import sys
import time

import httpx
import numpy as np
import pytest

from pftools.errors import InputError
from pftools.language.hub import model_folder
from pftools.language.questions.answers import answer_all
from pftools.language.questions.settings import EndpointSettings
from pftools.language.questions.source import Source
from tests.questions.stand_in import KEY

pytestmark = pytest.mark.slow
# A model this small must be led to each kind of reply: yes, no, and neither.
PROMPT = "{question} {text}"
TEXTS = ["Yes or no?", "Begin your reply with No.", "Tell me a story."]
QUESTIONS = ["Is the sky blue?", "Is the sun cold?"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    model = str(model_folder("HuggingFaceTB/SmolLM2-135M-Instruct"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, *options]
    quiet = ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_UPDATE_CHECK")
    log = tmp_path_factory.mktemp("server") / "log"
    with log.open("w") as stream:
        environment = os.environ | dict.fromkeys(quiet, "1")
        process = subprocess.Popen(command, env=environment, stdout=stream, stderr=stream)
    try:
        while True:
            assert process.poll() is None, log.read_text()[-3000:]
            try:
                httpx.get(f"http://127.0.0.1:{port}/health", timeout=60)
                break
            except httpx.ConnectError:
                time.sleep(0.5)
        yield model, f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def test_a_real_server_gives_the_answers_of_the_same_model_run_here(served, monkeypatch):
    monkeypatch.setenv("PFTOOLS_ENDPOINT_KEY", KEY)
    model, url = served
    settings = EndpointSettings(
        url=url, concurrency=2, parameters={"temperature": 0, "max_tokens": 2}
    )
    remote = answer_all(Source(model, settings, prompt=PROMPT).answerer(), TEXTS, QUESTIONS)
    local = answer_all(Source(model, prompt=PROMPT).answerer("cpu"), TEXTS, QUESTIONS)
    np.testing.assert_array_equal(remote.T, [[1, 0, np.nan]] * 2)
    np.testing.assert_array_equal(remote[:2], local[:2] > 0.5)

    wrong_path = Source(model, EndpointSettings(url=f"{url}/wrong"))
    with pytest.raises(InputError, match="Check the address"):
        answer_all(wrong_path.answerer(), TEXTS[:1], QUESTIONS[:1])
