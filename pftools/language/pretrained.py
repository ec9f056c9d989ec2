"""Load and save Hugging Face encoders quietly, and without running code that came with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging as transformers_logging

from pftools.errors import InputError
from pftools.language.hub import model_folder


class Pretrained:
    """An encoder in float32 with dropout off, and its tokenizer. With `head` it predicts tokens."""

    def __init__(
        self, name_or_folder: str | Path, device: torch.device, head: bool = False
    ) -> None:
        self.name = str(name_or_folder)
        self.device = device
        family = AutoModelForCausalLM if head else AutoModel
        self.model, self.tokenizer = load_model(self.name, family)
        if self.model.config.is_encoder_decoder:
            raise InputError(
                f"The model '{self.name}' is an encoder-decoder. Use one such as BERT or GPT-2."
            )
        self.model.to(device).eval()
        special = self.tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.logical_not(special["special_tokens_mask"]))
        self.opening: list[int] = special["input_ids"][: own[0]]
        self.closing: list[int] = special["input_ids"][own[-1] + 1 :]

    @property
    def special_tokens(self) -> int:
        return len(self.opening) + len(self.closing)

    @property
    def causal_opening(self) -> list[int]:
        """A causal model's first position holds huge values, whatever the token."""
        start = self.tokenizer.bos_token_id
        return self.opening or ([] if start is None else [start])

    @property
    def longest_input(self) -> int:
        """The most tokens that the model reads at once, special ones included."""
        limit = self.tokenizer.model_max_length
        positions = getattr(self.model.config, "max_position_embeddings", limit)
        table = getattr(getattr(self.model, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        # RoBERTa and its kin number their positions from after the padding index.
        return int(min(limit, positions if padding is None else positions - padding - 1))

    def tokenize(self, texts: Sequence[str], *, offsets: bool = False) -> Any:
        """Whole texts as tokens, neither truncated nor given special tokens."""
        return self.tokenizer(
            list(texts),
            add_special_tokens=False,
            return_offsets_mapping=offsets,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
        )

    def framed(self, tokens: Sequence[int]) -> torch.Tensor:
        """The tokens between the special ones that the model expects."""
        return torch.tensor([*self.opening, *tokens, *self.closing])

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)


def load_model(
    name: str, family: Any = AutoModel, dtype: torch.dtype = torch.float32
) -> tuple[Any, Any]:
    """A model of one of transformers' `Auto` classes, and its tokenizer."""
    folder = model_folder(name)
    try:
        with quietly():
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model, loading = family.from_pretrained(
                folder,
                trust_remote_code=False,
                use_safetensors=True,
                dtype=dtype,
                output_loading_info=True,
            )
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The model '{name}' could not be loaded ({reason}). It must be a complete model "
            "that transformers knows; code that comes with a model is never run."
        ) from error
    # transformers fills absent weights with noise. Only the pooler, which is not used, may be.
    if absent := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
        raise InputError(
            f"The model '{name}' lacks {len(absent)} of its weights, such as {absent[0]}. "
            "Check that its config.json and its weights belong together."
        )
    return model, tokenizer


@contextmanager
def quietly() -> Iterator[None]:
    verbosity = transformers_logging.get_verbosity()
    had_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if had_bars:
            transformers_logging.enable_progress_bar()
