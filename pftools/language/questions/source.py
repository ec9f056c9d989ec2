"""Who answers, as a study file or a command names them. Imports no torch until one is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pftools.errors import InputError
from pftools.extras import require
from pftools.language.hub import check_model, is_encoder, model_config, model_identity
from pftools.language.questions.answers import Answerer
from pftools.language.questions.settings import BARE_PROMPT, CHAT_PROMPT, EndpointSettings
from pftools.language.questions.table import read_answer_table


@dataclass(frozen=True)
class Source:
    """A local `model`, a `model` at an `endpoint`, or a `table`."""

    model: str = ""
    endpoint: EndpointSettings | None = None
    table: Path | None = None
    prompt: str | None = None

    @property
    def is_local_model(self) -> bool:
        return not self.table and not self.endpoint

    def check(self) -> None:
        """Quick, and without the network."""
        if bool(self.model) == bool(self.table) or (self.table and (self.endpoint or self.prompt)):
            raise InputError("Name either a `model`, here or at an `endpoint`, or `answers` alone.")
        if self.table:
            read_answer_table(self.table)
        elif self.endpoint:
            require("openai", "endpoint")
        else:
            check_model(self.model)
            if is_encoder(model_config(self.model, download=False)):
                raise InputError(
                    f"'{self.model}' is an encoder, which cannot answer. Name a model that writes "
                    "text, such as google/flan-t5-base."
                )

    def describe(self) -> str:
        if self.table:
            return f"the table {self.table.name}"
        return f"{self.model} at {self.endpoint.url}" if self.endpoint else self.model

    def template(self) -> str:
        is_bare = self.is_local_model and model_config(self.model, download=True).get(
            "is_encoder_decoder"
        )
        return self.prompt or (BARE_PROMPT if is_bare else CHAT_PROMPT)

    def identity(self, file_digest: Callable[[Path], str]) -> list[Any]:
        """All that decides an answer, besides the text and the question."""
        if self.table:
            return [file_digest(self.table)]
        if self.endpoint:
            parameters = sorted(self.endpoint.parameters.items())
            return [self.model, self.endpoint.url, parameters, self.template()]
        return [model_identity(self.model), self.template()]

    def answerer(self, device: str | None = None) -> Answerer:
        if self.table:
            return read_answer_table(self.table)
        if self.endpoint:
            from pftools.language.questions.endpoint import EndpointAnswerer

            return EndpointAnswerer(self.model, self.template(), self.endpoint)
        from pftools.language.questions.local import LocalAnswerer

        return LocalAnswerer(self.model, self.template(), device)
