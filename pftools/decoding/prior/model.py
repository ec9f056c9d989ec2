"""A causal language model, cut down to a vocabulary and made ready for a search."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from pftools.compute.devices import (
    choose_device,
    exclusive_use,
    fastest_precision,
    mixed_precision,
)
from pftools.decoding.prior.cached import CachedRunner
from pftools.decoding.prior.plain import PlainRunner
from pftools.decoding.prior.spelling import Spelling
from pftools.decoding.prior.tree import Paths, grow
from pftools.errors import InputError
from pftools.language.layers import layer_stack, narrow_weights, use_faster_modules
from pftools.language.pretrained import Pretrained, quietly
from pftools.language.word_states import tokens_by_word

Runner = PlainRunner | CachedRunner


class Prior:
    """`openers` are the places in `words` of those that may begin a text."""

    def __init__(
        self,
        model: str,
        layer: int,
        words: Sequence[str],
        openers: Sequence[int],
        device: str | None = None,
        precision: torch.dtype | None = None,
    ) -> None:
        self.device = choose_device(device)
        self.precision = precision or fastest_precision(self.device)
        with exclusive_use(self.device), torch.inference_mode():
            pretrained = load_causal(model, self.device)
            self.opening = pretrained.causal_opening
            self.room = min(pretrained.longest_input, 2**20) - len(self.opening)
            self.spelling = Spelling.of(
                [own[-(self.room // 2) :] for own in tokens_by_word(pretrained, ["a", *words])[1:]],
                {word: tokens_by_word(pretrained, [words[word]])[0] for word in openers},
            )
            _score_only(pretrained.model, self.spelling.tokens)
            keep_logits_exact(pretrained.model, self.precision)
            is_narrow = self.device.type != "cpu" or self.precision != torch.float32
            use_faster_modules(pretrained.model, with_numpy=not is_narrow)
            with threadpool_limits(1, user_api="blas"):
                self.runner = _fastest_runner(pretrained.model, layer, model)
            narrow_weights(pretrained.model, self.precision)

    @contextmanager
    def in_use(self, cores: int | None = None) -> Iterator[None]:
        """On every core, unless other searches run beside this one."""
        with ExitStack() as stack:
            stack.enter_context(exclusive_use(self.device))
            torch.set_num_threads(cores or torch.get_num_threads())
            stack.enter_context(torch.inference_mode())
            if isinstance(self.runner, CachedRunner):
                stack.enter_context(self.runner.attached())
            stack.enter_context(threadpool_limits(1, user_api="blas"))
            yield

    def multiplying(self) -> AbstractContextManager[object]:
        return mixed_precision(self.device, self.precision)


def shared_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """On the model's threads, since NumPy has only one while a prior is in use."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def load_causal(model: str, device: torch.device) -> Pretrained:
    pretrained = Pretrained(model, device, head=True)
    pretrained.model.config.use_cache = False
    tokens = torch.tensor([[5, 6, 7, 8], [5, 6, 9, 10]], device=device)
    with torch.no_grad():
        one, other = pretrained.model(input_ids=tokens).logits[:, :2]
    if not _agree(one, other, 1e-5):
        raise InputError(
            f"'{model}' reads later words, so it cannot continue a text. Use a causal model such "
            "as openai-community/gpt2."
        )
    return pretrained


class _WideLinear(nn.Linear):
    def forward(self, states: torch.Tensor) -> torch.Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return super().forward(states.float())


def keep_logits_exact(model: Any, precision: torch.dtype) -> None:
    """GPT-2's lie near -100, where bfloat16 moves in steps of 0.5."""
    if precision != torch.float32 and type(head := model.get_output_embeddings()) is nn.Linear:
        head.__class__ = _WideLinear


def _score_only(model: Any, tokens: np.ndarray) -> None:
    whole = model.get_output_embeddings()
    head: Any = nn.Linear(whole.in_features, len(tokens), bias=False, device="meta")
    head.weight = nn.Parameter(whole.weight[tokens])
    head.bias = None if whole.bias is None else nn.Parameter(whole.bias[tokens])
    model.set_output_embeddings(head)


def _fastest_runner(model: Any, layer: int, name: str) -> Runner:
    """The cached one, if it gives this very model's own answers on a small tree."""
    plain = PlainRunner(model, layer)
    nodes = grow(Paths.roots(2), np.arange(2), np.array([[5, 6, 7, 8], [5, 9, 10, 7]])).nodes
    states = plain.lower(nodes)
    logits = plain.upper(nodes, states)
    try:
        cached = CachedRunner(model, layer_stack(model), layer)
        with quietly(), cached.attached():
            own = cached.lower(nodes)
            if _agree(states, own) and _agree(logits, cached.upper(nodes, own)):
                return cached
    except Exception:  # an older family fails in its own way
        logging.getLogger(__name__).debug("No cached search with %s", name, exc_info=True)
    return plain


def _agree(one: torch.Tensor, other: torch.Tensor, tolerance: float = 1e-4) -> bool:
    return bool(((one - other).abs().amax(-1) <= tolerance * one.abs().amax(-1)).all())
