"""Cut documents into overlapping windows of tokens, and group windows into passes."""

from collections.abc import Iterator, Sequence
from itertools import batched

import torch

from pftools.errors import InputError
from pftools.language.pretrained import Pretrained

# A document's windows: token IDs, each window with its special tokens and without padding.
Windows = list[torch.Tensor]

_TEXTS_PER_CALL = 256


def cut_windows(
    pretrained: Pretrained, texts: Sequence[str], window: int, overlap: int
) -> list[Windows]:
    """Each text as windows of at most `window` tokens, of which neighbours share `overlap`."""
    if window > pretrained.longest_input:
        raise InputError(
            f"The training window of {window} tokens is more than '{pretrained.name}' can read. "
            f"Set window to {pretrained.longest_input} or less."
        )
    room = window - pretrained.special_tokens
    documents = []
    for batch in batched(texts, _TEXTS_PER_CALL, strict=False):
        for tokens in pretrained.tokenize(batch)["input_ids"]:
            # A text of nothing but control characters has no tokens to average.
            tokens = tokens or [pretrained.tokenizer.unk_token_id or 0]
            starts = range(0, max(len(tokens) - overlap, 1), room - overlap)
            documents.append([pretrained.framed(tokens[start : start + room]) for start in starts])
    return documents


def passes(lengths: Sequence[int], tokens: int, padded: bool = False) -> Iterator[slice]:
    """Runs of consecutive windows that hold at most `tokens` together, or a single window."""
    start = held = longest = 0
    for index, length in enumerate(lengths):
        held, longest = held + length, max(longest, length)
        if index > start and (longest * (index + 1 - start) if padded else held) > tokens:
            yield slice(start, index)
            start, held, longest = index, length, length
    yield slice(start, len(lengths))
