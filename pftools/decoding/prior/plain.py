"""Run each node with all of its path. Slow, but right for every causal model."""

from typing import Any

import numpy as np
import torch

from pftools.decoding.prior.tree import Paths
from pftools.language.windows import passes

_TOKENS_PER_PASS = 1024


class PlainRunner:
    def __init__(self, model: Any, layer: int) -> None:
        self.model, self.layer = model, layer

    def lower(self, nodes: Paths) -> torch.Tensor:
        """The state of each path's last token at the feature layer."""
        return self._run(nodes, lambda output: output.hidden_states[self.layer])

    def upper(self, nodes: Paths, states: torch.Tensor) -> torch.Tensor:
        """The logits of the token after each path, given what `lower` returned for it."""
        return self._run(nodes, lambda output: output.logits)

    def _run(self, nodes: Paths, pick: Any) -> torch.Tensor:
        found, lengths = [], nodes.lengths
        for rows in passes([nodes.slots.shape[1]] * len(nodes), _TOKENS_PER_PASS):
            # Padding comes last, where a causal model cannot see it.
            tokens = torch.as_tensor(nodes.token_in[nodes.slots[rows]], device=self.model.device)
            output = self.model(input_ids=tokens, output_hidden_states=True)
            found.append(pick(output)[np.arange(len(tokens)), lengths[rows] - 1])
        return torch.cat(found)
