"""A distilled model, which answers all of its questions in one pass over a text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from pftools.language.classifier import Head
from pftools.language.questions.embedding import Embedder
from pftools.language.questions.student_card import HEAD_FILE, read_card


class Student:
    def __init__(
        self, folder: str | Path, device: str | None = None, precision: torch.dtype | None = None
    ) -> None:
        card = read_card(Path(folder))
        self.questions = card.questions
        self._embed = Embedder(folder, device, precision)
        outputs, width = len(card.questions), self._embed.pretrained.model.config.hidden_size
        self._head = Head(width, card.settings.training(outputs), outputs)
        self._head.load_state_dict(safetensors.torch.load_file(Path(folder, HEAD_FILE)))

    @torch.no_grad()
    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """(text, question): of yes."""
        return self._head.dense(self._embed(texts)).sigmoid().numpy()
