"""A language model's state at each word of a story, which never depends on a later word."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from pftools.compute.devices import choose_device, exclusive_use
from pftools.language.layers import LayerReader
from pftools.language.pretrained import Pretrained
from pftools.language.windows import passes

# In words. A masked model needs a pass per word, so its context is shorter.
CAUSAL_CONTEXT, MASKED_CONTEXT = 512, 16
_TOKENS_PER_BATCH = {"cpu": 640, "cuda": 32768}


class Window(NamedTuple):
    """One input of the model, the words that it serves, and where their last tokens lie."""

    tokens: torch.Tensor
    words: range
    positions: np.ndarray


class WordReader:
    """A causal or masked Hugging Face model, loaded once for many stories."""

    def __init__(
        self, model: str | Path, device: str | None = None, precision: torch.dtype | None = None
    ) -> None:
        self.device = choose_device(device)
        with exclusive_use(self.device):
            self.pretrained = Pretrained(model, self.device)
            self.pretrained.model.config.use_cache = False
            self.is_causal = self._ignores_later_tokens()
            self.layers = LayerReader(self.pretrained.model, str(model), self.device, precision)
        self.opening, self.closing = self.pretrained.opening, self.pretrained.closing
        if self.is_causal:
            self.opening, self.closing = self.pretrained.causal_opening, []

    def states(
        self, words: Sequence[str], layers: Sequence[int], context: int | None = None
    ) -> np.ndarray:
        """The state at each word's last token, as float32 (layer, word, unit)."""
        windows = sorted(self.windows(words, context), key=lambda window: len(window.tokens))
        lengths = [len(window.tokens) for window in windows]
        found: list[np.ndarray] = []
        with self.layers.in_use():
            for run in passes(lengths, _TOKENS_PER_BATCH[self.device.type], padded=True):
                found.append(self._read(windows[run], layers))
        order = np.argsort([word for window in windows for word in window.words])
        return np.concatenate(found, axis=1)[:, order]

    def windows(self, words: Sequence[str], context: int | None = None) -> Iterator[Window]:
        """Context grows to `context` words, or to what the model can read.

        A causal model then restarts from the later half, so that one pass serves many words.
        """
        context = context or (CAUSAL_CONTEXT if self.is_causal else MASKED_CONTEXT)
        room = self.pretrained.longest_input - len(self.opening) - len(self.closing)
        room = min(room, 2**20)  # a model without a limit states an enormous one
        pieces = [own[-(room // 2) :] for own in tokens_by_word(self.pretrained, words)]
        tokens = [token for own in pieces for token in own]
        edges = np.cumsum([0, *map(len, pieces)])
        done = 0
        while done < len(words):
            if self.is_causal:
                first = max(done - context // 2, np.searchsorted(edges, edges[done] - room // 2))
                fitting = np.searchsorted(edges, edges[first] + room, side="right") - 1
                stop = min(first + context, fitting)
            else:
                stop = done + 1
                first = max(stop - context, np.searchsorted(edges, edges[stop] - room))
            read = [*self.opening, *tokens[edges[first] : edges[stop]], *self.closing]
            last = edges[done + 1 : stop + 1] - 1 - edges[first] + len(self.opening)
            yield Window(torch.tensor(read), range(done, stop), last)
            done = int(stop)

    def _read(self, windows: Sequence[Window], layers: Sequence[int]) -> np.ndarray:
        tokens = [window.tokens for window in windows]
        padding = self.pretrained.tokenizer.pad_token_id or 0
        inputs = {"input_ids": pad_sequence(tokens, batch_first=True, padding_value=padding)}
        if not self.is_causal:  # padding comes last, where a causal model cannot see it
            inputs["attention_mask"] = pad_sequence(list(map(torch.ones_like, tokens)), True)
        states = self.layers(layers, **{key: ids.to(self.device) for key, ids in inputs.items()})
        rows = np.repeat(range(len(windows)), [len(window.words) for window in windows])
        positions = np.concatenate([window.positions for window in windows])
        wanted = tuple(torch.as_tensor(each, device=self.device) for each in (rows, positions))
        return np.stack([layer[wanted].float().cpu().numpy() for layer in states])

    @torch.inference_mode()
    def _ignores_later_tokens(self) -> bool:
        """Asked of the model itself: no field of a configuration says so for every family."""
        tokens = torch.tensor([[5, 6, 7, 8], [5, 6, 9, 10]], device=self.device)
        one, other = self.pretrained.model(input_ids=tokens).last_hidden_state[:, :2]
        return bool((one - other).abs().max() <= 1e-5 * one.abs().max())


def tokens_by_word(pretrained: Pretrained, words: Sequence[str]) -> list[list[int]]:
    encoded = pretrained.tokenize([" ".join(words)], offsets=True)
    word_ends = np.cumsum([len(word) + 1 for word in words]) - 1
    owners = np.searchsorted(word_ends, [end for _, end in encoded["offset_mapping"][0]])
    pieces: list[list[int]] = [[] for _ in words]
    for owner, token in zip(owners, encoded["input_ids"][0], strict=True):
        pieces[owner].append(token)
    return [own or [pretrained.tokenizer.unk_token_id or 0] for own in pieces]
