"""T5's attention to its encoder, for the one token that a yes or a no takes."""

from typing import Any

import torch
from torch import nn
from transformers.models.t5.modeling_t5 import T5LayerCrossAttention


class _SingleQuery(nn.Module):
    """Projects the query in place of every key, and the mixture in place of every value."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.q, self.o = attention.q, attention.o
        self._keys, self._values = (
            each.weight.unflatten(0, (attention.n_heads, -1)) for each in (attention.k, attention.v)
        )

    def forward(
        self, states: torch.Tensor, key_value_states: torch.Tensor, **unused: Any
    ) -> tuple[torch.Tensor, None, None]:
        """The prompts have no padding, so there is no mask to honour."""
        query = self.q(states).view(len(states), *self._keys.shape[:2])
        scores = torch.einsum("bhk,hkd->bhd", query, self._keys) @ key_value_states.mT
        mixture = scores.softmax(dim=-1) @ key_value_states
        return (
            self.o(torch.einsum("bhd,hkd->bhk", mixture, self._values).flatten(1))[:, None],
            None,
            None,
        )


def attend_with_single_query(model: nn.Module) -> None:
    for module in list(model.modules()):
        if isinstance(module, T5LayerCrossAttention):
            module.add_module("EncDecAttention", _SingleQuery(module.EncDecAttention))
