"""Run each node once, against the stored keys and values of its ancestors.

The model's own code runs. Its attention is replaced through transformers' interface, and its
blocks are gated, so that a pass can stop at the feature layer and another can go on from there.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AttentionInterface

from pftools.decoding.prior.tree import EMPTY, Paths

_NAME = "pftools_tree"
# Neighbouring rows are close kin, so a small group attends to few nodes beyond each row's own.
_ROWS_PER_GROUP = {"cpu": 64, "cuda": 2048}


class _Reached(Exception):
    """Carries the states at which a pass stops."""


@dataclass(frozen=True)
class _Group:
    rows: slice
    slots: torch.Tensor  # all that its rows attend to
    mask: torch.Tensor  # (row, slot)
    distance: torch.Tensor  # (row, slot) in tokens


@dataclass
class _Pass:
    pools: dict[int, torch.Tensor]  # by block: (slot, key or value, head, unit)
    capacity: int
    tips: torch.Tensor
    groups: list[_Group]
    start: int
    stop: int | None
    states: torch.Tensor | None  # the input of block `start`
    block: int = 0


_PASS: ContextVar[_Pass] = ContextVar("tree_pass")


class CachedRunner:
    """Has the methods of `PlainRunner`. A node's ancestors must have gone through both."""

    def __init__(self, model: Any, blocks: Sequence[nn.Module], layer: int) -> None:
        self.model, self.layer = model, layer
        self._stack = [*blocks, model.get_output_embeddings()]
        self._pools: dict[int, torch.Tensor] = {}

    @contextmanager
    def attached(self) -> Iterator[None]:
        usual = self.model.config._attn_implementation
        self.model.config._attn_implementation = _NAME
        for number, block in enumerate(self._stack):
            block.forward = partial(_gate, number, block.forward)
        try:
            yield
        finally:
            self.model.config._attn_implementation = usual
            self._pools.clear()
            for block in self._stack:
                del block.forward

    def lower(self, nodes: Paths) -> torch.Tensor:
        return self._run(nodes, 0, self.layer, None)

    def upper(self, nodes: Paths, states: torch.Tensor) -> torch.Tensor:
        return self._run(nodes, self.layer, None, states[None])

    def _run(
        self, nodes: Paths, start: int, stop: int | None, states: torch.Tensor | None
    ) -> torch.Tensor:
        moved, tips = partial(torch.as_tensor, device=self.model.device), nodes.tips
        groups = list(_groups(nodes, self.model.device))
        current = _Pass(self._pools, len(nodes.token_in), moved(tips), groups, start, stop, states)
        mark = _PASS.set(current)
        try:
            tokens, positions = moved(nodes.token_in[tips]), moved(nodes.lengths - 1)
            return self.model(input_ids=tokens[None], position_ids=positions[None]).logits[0]
        except _Reached as reached:
            return reached.args[0][0]
        finally:
            _PASS.reset(mark)


def _groups(nodes: Paths, device: torch.device) -> Iterator[_Group]:
    size = _ROWS_PER_GROUP[device.type]
    for first in range(0, len(nodes), size):
        paths = nodes.slots[first : first + size]
        row, depth = np.nonzero(paths != EMPTY)
        slots, column = np.unique(paths[row, depth], return_inverse=True)
        distance = np.full((len(paths), len(slots)), np.inf, np.float32)
        distance[row, column] = np.bincount(row)[row] - 1 - depth
        mask = np.where(np.isinf(distance), -distance, 0)
        moved = (torch.as_tensor(each, device=device) for each in (slots, mask, distance))
        yield _Group(slice(first, first + size), *moved)


def _gate(
    number: int, forward: Callable[..., Any], states: torch.Tensor, *args: Any, **kwargs: Any
) -> Any:
    current = _PASS.get()
    if number == current.stop:
        raise _Reached(states)
    if number < current.start:
        return states
    current.block = number
    is_resumed = number == current.start and current.states is not None
    return forward(current.states if is_resumed else states, *args, **kwargs)


def _attend(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[torch.Tensor, None]:
    """Takes (1, head, node, unit), and returns (1, node, head, unit)."""
    current = _PASS.get()
    new = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], dim=1)
    pool = current.pools.get(current.block, new[:0])
    if len(pool) < current.capacity:
        more = new.new_empty((current.capacity * 5 // 4 - len(pool), *new.shape[1:]))
        pool = current.pools[current.block] = torch.cat([pool, more])
    pool.index_copy_(0, current.tips, new)
    parts = []
    for group in current.groups:
        keys, values = pool.index_select(0, group.slots).permute(1, 2, 0, 3)[:, None]
        mask = group.mask.to(query.dtype)
        if sliding_window:
            mask = mask.masked_fill(group.distance >= sliding_window, -torch.inf)
        attended = nn.functional.scaled_dot_product_attention(
            query[:, :, group.rows], keys, values, mask, scale=scaling, enable_gqa=True
        )
        parts.append(attended.transpose(1, 2))
    return torch.cat(parts, dim=1), None


AttentionInterface.register(_NAME, _attend)
