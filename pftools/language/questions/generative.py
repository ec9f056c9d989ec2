"""A Hugging Face model that writes text, decoder-only or encoder-decoder, and its prompts."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from pftools.compute.devices import choose_device, fastest_precision
from pftools.language.hub import model_config
from pftools.language.layers import LayerReader
from pftools.language.pretrained import load_model


class Generative:
    def __init__(
        self, name: str, device: str | None = None, precision: torch.dtype | None = None
    ) -> None:
        self.name, self.device = name, choose_device(device)
        self.has_encoder = bool(model_config(name, download=True).get("is_encoder_decoder"))
        precision = precision or fastest_precision(self.device)
        if self.has_encoder and precision == torch.float16:  # T5 overflows it
            precision = torch.float32
        family: Any = AutoModelForSeq2SeqLM if self.has_encoder else AutoModelForCausalLM
        self.model, self.tokenizer = load_model(name, family, precision)
        self.model.to(self.device).eval().requires_grad_(False)
        self.in_use = LayerReader(self.model, name, self.device, precision).in_use

    @property
    def longest_input(self) -> int:
        """T5's positions are relative, so only memory limits it."""
        return int(getattr(self.model.config, "max_position_embeddings", 4096))

    def tokens(self, prompts: Sequence[str]) -> list[list[int]]:
        """Each prompt as a user's turn, if the model was tuned to chat, and ready for the reply."""
        chats = bool(self.tokenizer.chat_template)
        if chats:
            prompts = self.tokenizer.apply_chat_template(
                [[{"role": "user", "content": prompt}] for prompt in prompts],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        elif not self.has_encoder:
            prompts = [f"{prompt}\nAnswer:" for prompt in prompts]
        encoded = self.tokenizer(list(prompts), add_special_tokens=not chats, verbose=False)
        return list(encoded["input_ids"])
