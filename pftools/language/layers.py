"""Read some layers of a transformer, and run nothing above the deepest of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from pftools.compute.devices import (
    exclusive_use,
    fastest_precision,
    mixed_precision,
)
from pftools.errors import InputError

_THREADS = ThreadPoolExecutor(256)  # started as they are needed
_WORTH_A_THREAD = 2**24  # multiplications


class _DeepEnough(Exception):
    pass


class LayerReader:
    """Layers are numbered as transformers' `hidden_states` are: 0 is the embedding.

    The model is altered for inference, and cannot be trained or saved afterwards.
    """

    def __init__(
        self, model: Any, name: str, device: torch.device, precision: torch.dtype | None = None
    ) -> None:
        self.model, self.name, self.device = model, name, device
        self.precision = precision or fastest_precision(device)
        self.depth: int = model.config.num_hidden_layers
        self._stack = layer_stack(model)
        use_faster_modules(model, device.type == "cpu" and self.precision == torch.float32)
        narrow_weights(model, self.precision)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Give the model every core, even in a Dask worker."""
        with exclusive_use(self.device), threadpool_limits(1, user_api="blas"):
            yield

    def __call__(self, layers: Sequence[int], **inputs: Any) -> list[torch.Tensor]:
        """Each layer's states, (batch, position, unit)."""
        if not 0 <= min(layers) <= max(layers) <= self.depth:
            raise InputError(
                f"'{self.name}' has the layers 0 to {self.depth}; got {list(layers)}. Choose from"
                " those."
            )
        with torch.inference_mode(), mixed_precision(self.device, self.precision):
            states: Any = self._until_deepest(layers, inputs) if self._stack else {}
            if set(states) != set(layers):  # its layers are not called one after another
                states = self.model(**inputs, output_hidden_states=True).hidden_states
        return [states[layer] for layer in layers]

    def _until_deepest(self, layers: Sequence[int], inputs: Any) -> dict[int, torch.Tensor]:
        states = {}

        def keep(layer: int, module: nn.Module, args: Any, kwargs: Any) -> None:
            states[layer] = (args[0] if args else kwargs["hidden_states"]).clone()
            if layer == max(layers):
                raise _DeepEnough

        hooks = [
            self._stack[layer].register_forward_pre_hook(partial(keep, layer), with_kwargs=True)
            for layer in layers
            if layer < self.depth
        ]
        try:
            states[self.depth] = self.model(**inputs).last_hidden_state
        except _DeepEnough:
            pass
        finally:
            for hook in hooks:
                hook.remove()
        return states


def layer_stack(model: Any) -> list[nn.Module]:
    """The model's blocks in order; none if it keeps no plain list of them."""
    stacks = (each for each in model.modules() if isinstance(each, nn.ModuleList))
    whole = [stack for stack in stacks if len(stack) == model.config.num_hidden_layers]
    return list(whole[-1]) if whole else []


class _NumPyLinear(nn.Module):
    """NumPy's BLAS is up to twice as fast as torch's, which takes a slow path on AMD processors.

    Our own threads share the product: BLAS's would spin on the cores that torch needs next.
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias  # some models read these instead of calling us

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows, weight = x.reshape(-1, x.shape[-1]).numpy(), self.weight.detach().numpy()
        product = np.empty((len(rows), len(weight)), np.float32)
        parts = min(torch.get_num_threads(), 1 + len(rows) * weight.size // _WORTH_A_THREAD)

        def fill(part: int) -> None:
            units = slice(part * len(weight) // parts, (part + 1) * len(weight) // parts)
            np.matmul(rows, weight[units].T, out=product[:, units])
            if self.bias is not None:
                product[:, units] += self.bias.detach().numpy()[units]

        others = _THREADS.map(fill, range(1, parts))
        fill(0)
        list(others)
        return torch.from_numpy(product).view(*x.shape[:-1], -1)


def use_faster_modules(model: nn.Module, with_numpy: bool) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is NewGELUActivation:  # the same function, in one pass instead of eight
                setattr(parent, name, nn.GELU("tanh"))
            elif with_numpy and type(child) is Conv1D:
                setattr(parent, name, _NumPyLinear(child.weight.T, child.bias))
            elif with_numpy and type(child) is nn.Linear:
                setattr(parent, name, _NumPyLinear(child.weight, child.bias))


def narrow_weights(model: nn.Module, precision: torch.dtype) -> None:
    """Round once what `mixed_precision` would round in every pass. It must be on from now on."""
    if next(model.parameters()).dtype != torch.float32:
        return
    for module in model.modules():
        if type(module) in (nn.Linear, Conv1D):
            for name, values in list(module.named_parameters()):
                # A new parameter, as an embedding may share the old one.
                setattr(module, name, nn.Parameter(values.to(precision), requires_grad=False))
