"""Embed each segment of a story in the context of its neighbours."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from pftools.compute.devices import choose_device, exclusive_use
from pftools.errors import InputError
from pftools.language.pretrained import Pretrained
from pftools.language.windows import passes

_TOKENS_PER_BATCH = 2048


class _Reading(NamedTuple):
    """One input of the model, and where in it the segment's own tokens lie."""

    segment: int
    tokens: torch.Tensor
    own: slice


def segment_embeddings(
    model: str | Path, texts: Sequence[str], *, context: int = 2, device: str | None = None
) -> np.ndarray:
    """The last layer's mean over each segment's own tokens, as float32 (segment, hidden).

    A segment is read with `context` neighbours on each side. Where that is more than the model can
    read, the context loses its farthest tokens; a segment too long by itself is read in windows.
    """
    if context < 0:
        raise InputError(f"context is {context}, but counts neighbours: use 0 or more.")
    if len(texts) == 0:
        raise InputError("There are no segments to embed. Give at least one text.")
    stripped = [text.strip() if isinstance(text, str) else "" for text in texts]
    chosen = choose_device(device)
    with exclusive_use(chosen):
        pretrained = Pretrained(model, chosen)
        readings = [
            reading
            for segment in range(len(stripped))
            for reading in _readings(pretrained, stripped, segment, context)
        ]
        return _mean_states(pretrained, readings, len(stripped))


def _readings(
    pretrained: Pretrained, texts: list[str], segment: int, context: int
) -> Iterator[_Reading]:
    before, own, after = _tokens_in_context(pretrained, texts, segment, context)
    room = pretrained.longest_input - pretrained.special_tokens
    spare = max(room - len(own), 0)
    # Each side gets half of the spare room, and whatever the other side leaves.
    left = min(len(before), max(spare // 2, spare - len(after)))
    before, after = before[len(before) - left :], after[: spare - left]
    start = len(pretrained.opening) + left
    for window in np.array_split(own, -(-len(own) // room)):
        tokens = pretrained.framed([*before, *window.tolist(), *after])
        yield _Reading(segment, tokens, slice(start, start + len(window)))


def _tokens_in_context(
    pretrained: Pretrained, texts: list[str], segment: int, context: int
) -> tuple[list[int], list[int], list[int]]:
    """The tokens before, of and after a segment, told apart by their character offsets."""
    first = max(segment - context, 0)
    start = sum(len(text) + 1 for text in texts[first:segment])
    end = start + len(texts[segment])
    passage = pretrained.tokenize([" ".join(texts[first : segment + context + 1])], offsets=True)
    tokens, offsets = passage["input_ids"][0], passage["offset_mapping"][0]
    own = [index for index, (begin, stop) in enumerate(offsets) if begin < end and stop > start]
    if not own or start == end:
        raise InputError(
            f"Segment {segment + 1} ({texts[segment]!r}) has no text that the model can read. "
            "Give it its words, or remove it from the segments."
        )
    return tokens[: own[0]], tokens[own[0] : own[-1] + 1], tokens[own[-1] + 1 :]


@torch.no_grad()
def _mean_states(pretrained: Pretrained, readings: list[_Reading], segments: int) -> np.ndarray:
    # Batches of similar lengths need little padding.
    readings = sorted(readings, key=lambda reading: len(reading.tokens))
    sums = np.zeros((segments, pretrained.model.config.hidden_size))
    counts = np.zeros((segments, 1))
    padding = pretrained.tokenizer.pad_token_id or 0
    lengths = [len(reading.tokens) for reading in readings]
    for run in passes(lengths, _TOKENS_PER_BATCH, padded=True):
        inputs = [reading.tokens for reading in readings[run]]
        tokens = pad_sequence(inputs, batch_first=True, padding_value=padding)
        mask = pad_sequence([torch.ones_like(each) for each in inputs], batch_first=True)
        states = pretrained.model(
            input_ids=tokens.to(pretrained.device), attention_mask=mask.to(pretrained.device)
        ).last_hidden_state.cpu()
        for reading, rows in zip(readings[run], states.numpy(), strict=True):
            sums[reading.segment] += rows[reading.own].sum(axis=0)
            counts[reading.segment] += len(rows[reading.own])
    return (sums / counts).astype(np.float32)
