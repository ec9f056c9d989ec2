"""What a user may choose about endpoints and distillation. Imports no torch."""

import json
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, JsonValue

from pftools.inputs.options import Name, Options, Seed
from pftools.language.settings import TrainingSettings

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Flan-T5 separates yes from no best when it is told nothing more.
BARE_PROMPT = '"{text}" {question}'
CHAT_PROMPT = 'Text: "{text}"\nAnswer yes or no. {question}'


def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    if "@" in url or parts.query or parts.fragment:
        raise ValueError(
            "holds a user name or a query, which would be stored with the results. Give the plain "
            "address, and put the key in the variable PFTOOLS_ENDPOINT_KEY"
        )
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("is no web address. Write one such as http://127.0.0.1:8000/v1")
    return url.rstrip("/")


def _has_both_fields(prompt: str) -> str:
    if "{text}" not in prompt or "{question}" not in prompt:
        raise ValueError("must hold both {text} and {question}. Add them")
    return prompt


def _typed(value: Any) -> Any:
    """A study file's values arrive as text, and a server wants numbers and truth values."""
    if isinstance(value, dict):
        return {key: _typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    with suppress(TypeError, ValueError):
        return json.loads(value.lower() if value in ("True", "False") else value)
    return value


Prompt = Annotated[str, Field(max_length=10_000), AfterValidator(_has_both_fields)]


class EndpointSettings(Options):
    """A server that speaks OpenAI's chat API."""

    model_config = ConfigDict(str_strip_whitespace=False)  # a `stop` may be a line break
    main_option = "url"

    url: Annotated[str, Field(max_length=2000), AfterValidator(_plain_url)]
    """Such as `http://127.0.0.1:8000/v1`"""
    concurrency: int = Field(8, ge=1, le=512)
    """Requests under way at once"""
    retries: int = Field(6, ge=0, le=100)
    """After a rate limit, a time-out or a server's error"""
    timeout: float = Field(60, gt=0, le=3600)
    """For each request"""
    parameters: Annotated[dict[str, JsonValue], AfterValidator(_typed)] = Field(
        {"temperature": 0, "max_tokens": 8}
    )
    """Sent with each request, in place of the default"""


class DistillationSettings(Options):
    spans: int = Field(2000, ge=40, le=10_000_000)
    """How many the teacher is asked about. 15% of them are held out."""
    student: Name = SENTENCE_ENCODER
    """Any encoder that can be [fine-tuned](finetuning.md)"""
    trained_layers: int = Field(2, ge=1)
    """Its top layers that train"""
    learning_rate: float = Field(5e-5, gt=0)
    """Adam's step size"""
    batch_size: int = Field(16, ge=1)
    """Spans in a step"""
    max_epochs: int = Field(8, ge=1, le=1000)
    """Training stops after two without gain"""
    seed: Seed = 0
    """Seeds training. The choice of spans depends only on the stories."""

    def training(self, questions: int) -> TrainingSettings:
        """A span is one window, so there is nothing for attention to pool."""
        shared = self.model_dump(exclude={"spans", "student"})
        return TrainingSettings(**shared, attention_size=1, dense_size=2 * questions, patience=2)
