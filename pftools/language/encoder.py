"""An encoder in two halves: frozen layers below, trained layers on top.

The model's own layers do the work. On a CPU, windows are laid end to end as one sequence, so no
arithmetic is spent on padding, and attention is replaced by one that stays within each window.
A GPU waits for calls rather than arithmetic, so it gets padded batches.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AttentionInterface

from pftools.errors import InputError
from pftools.language.dropout import attend, use_quick_dropout
from pftools.language.pretrained import Pretrained
from pftools.language.windows import Windows

_PACKED_ATTENTION = "pftools_packed"
_PROBES = ("A short text.", "A longer one, which shows whether windows leak into each other.")


class Encoder:
    """Trains the top layers the plain way: the whole model runs on each window, every time."""

    is_split = is_padded = False

    def __init__(self, pretrained: Pretrained, trained_layers: int) -> None:
        self.pretrained = pretrained
        layers = _find_layers(pretrained)
        if trained_layers > len(layers):
            raise InputError(
                f"'{pretrained.name}' has {len(layers)} layers, so {trained_layers} cannot train. "
                f"Set trained_layers to {len(layers)} or less."
            )
        self.frozen = layers[:-trained_layers]
        self.trained = layers[-trained_layers:]

    def lower(self, windows: Windows) -> torch.Tensor:
        """What the trained half starts from, a row per token. It never changes in training."""
        return torch.cat(windows).to(self.pretrained.device)

    def upper(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        """The last layer's output (token, hidden), from the rows of consecutive windows."""
        model = self.pretrained.model
        return torch.cat(
            [model(input_ids=ids[None]).last_hidden_state[0] for ids in states.split(list(lengths))]
        )

    def means(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        """(window, hidden): the mean of `upper` over each window, without its special tokens."""
        opening, closing = len(self.pretrained.opening), len(self.pretrained.closing)
        windows = self.upper(states, lengths).float().split(list(lengths))
        return torch.stack([rows[opening : len(rows) - closing].mean(dim=0) for rows in windows])


class PackedEncoder(Encoder):
    """Runs the frozen layers in `lower`, whose output can therefore be kept."""

    is_split, attention = True, _PACKED_ATTENTION

    @torch.no_grad()
    def lower(self, windows: Windows) -> torch.Tensor:
        embed, device = self.pretrained.model.embeddings, self.pretrained.device
        states = torch.cat([embed(input_ids=ids[None].to(device))[0] for ids in windows])
        return _run_packed(self.frozen, states, [len(ids) for ids in windows])

    def upper(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        return _run_packed(self.trained, states.float(), lengths)


class PaddedEncoder(Encoder):
    """Split likewise, with one call per operation for all windows."""

    is_split, is_padded, attention = True, True, "sdpa"

    @torch.no_grad()
    def lower(self, windows: Windows) -> torch.Tensor:
        tokens = pad_sequence(windows, batch_first=True).to(self.pretrained.device)
        own = self._places([len(ids) for ids in windows])
        states = self.pretrained.model.embeddings(input_ids=tokens)
        return _run_padded(self.frozen, states, own)[own]

    def upper(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        return self._padded_upper(states, lengths)[self._places(lengths)]

    def means(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        own = self._places(lengths, len(self.pretrained.opening), len(self.pretrained.closing))
        padded = self._padded_upper(states, lengths).float()
        return (padded * own[..., None]).sum(dim=1) / own.sum(dim=1, keepdim=True)

    def _padded_upper(self, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
        padded = pad_sequence(list(states.split(list(lengths))), batch_first=True)
        return _run_padded(self.trained, padded.float(), self._places(lengths))

    def _places(self, lengths: Sequence[int], opening: int = 0, closing: int = 0) -> torch.Tensor:
        """(window, position): where the tokens lie, apart from some at either end."""
        at = torch.arange(max(lengths))
        own = (at >= opening) & (at < torch.tensor(lengths)[:, None] - closing)
        return own.to(self.pretrained.device, non_blocking=True)


SPLIT_ENCODERS: dict[str, type[PackedEncoder | PaddedEncoder]] = {
    "cpu": PackedEncoder,
    "cuda": PaddedEncoder,
}


def split_encoder(pretrained: Pretrained, trained_layers: int) -> Encoder:
    """Freeze all but the top layers, and split the model if its halves reproduce the whole."""
    plain = Encoder(pretrained, trained_layers)
    split = SPLIT_ENCODERS[pretrained.device.type](pretrained, trained_layers)
    pretrained.model.requires_grad_(False)
    plain.trained.requires_grad_(True)
    use_quick_dropout(plain.trained)

    config = pretrained.model.config
    own_attention = config._attn_implementation
    expected = _probe(plain)
    config._attn_implementation = split.attention
    try:
        if torch.allclose(_probe(split), expected, rtol=1e-3, atol=1e-4):
            return split
    except AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError:
        pass  # its layers take or return something else than BERT's
    config._attn_implementation = own_attention
    return plain


@torch.no_grad()
def _probe(encoder: Encoder) -> torch.Tensor:
    """The output for two short windows and one as long as can be, where local attention shows."""
    pretrained = encoder.pretrained
    short, longer = pretrained.tokenize(_PROBES)["input_ids"]
    room = min(pretrained.longest_input, 512) - pretrained.special_tokens
    windows = [pretrained.framed(ids[:room]) for ids in (short, longer, longer * room)]
    return encoder.upper(encoder.lower(windows), [len(ids) for ids in windows])


def _find_layers(pretrained: Pretrained) -> nn.ModuleList:
    depth = getattr(pretrained.model.config, "num_hidden_layers", None)
    for module in pretrained.model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise InputError(
        f"'{pretrained.name}' has no stack of separate layers, so its top ones cannot be trained "
        "alone. Use an encoder such as BERT, RoBERTa, DistilBERT or MiniLM."
    )


def _run_packed(layers: nn.Module, states: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
    states = states[None]
    for layer in layers.children():
        states = layer(states, None, window_lengths=list(lengths))
    return states[0]


def _run_padded(layers: nn.Module, states: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
    mask = own[:, None, None]
    for layer in layers.children():
        states = layer(states, mask)
    return states


def _packed_attention(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    window_lengths: list[int],
    dropout: float = 0.0,
    scaling: float | None = None,
    **unused: Any,
) -> tuple[torch.Tensor, None]:
    """(1, head, token, size) in and (1, token, head, size) out, as transformers expects."""
    windows = zip(*(each.split(window_lengths, dim=2) for each in (query, key, value)), strict=True)
    scale = scaling or query.shape[-1] ** -0.5
    attended = [attend(q, k, v, dropout, scale).transpose(1, 2) for q, k, v in windows]
    return torch.cat(attended, dim=1), None


AttentionInterface.register(_PACKED_ATTENTION, _packed_attention)
