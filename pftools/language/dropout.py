"""Dropout that is quick on a CPU, where torch draws one slow random number per value."""

import torch
from torch import nn

_LEVELS = 2**16


def dropout(values: torch.Tensor, probability: float) -> torch.Tensor:
    """Four values share each 64-bit draw, so `probability` is rounded to a multiple of 2⁻¹⁶."""
    if values.device.type != "cpu" or not 0 < probability < 1:
        return nn.functional.dropout(values, probability)
    dropped = round(probability * _LEVELS)
    words = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    kept = words.view(torch.int16)[: values.numel()] >= dropped - _LEVELS // 2
    return values * kept.view(values.shape).to(values.dtype).mul_(_LEVELS / (_LEVELS - dropped))


class QuickDropout(nn.Dropout):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return dropout(values, self.p) if self.training else values


def use_quick_dropout(layers: nn.Module) -> None:
    for name, module in list(layers.named_modules()):
        if type(module) is nn.Dropout:
            layers.set_submodule(name, QuickDropout(module.p).train(module.training))


def attend(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, probability: float, scale: float
) -> torch.Tensor:
    """Attention. torch's fused CPU kernel has no dropout, and its fallback is slower than this."""
    if probability == 0:
        return nn.functional.scaled_dot_product_attention(query, key, value, scale=scale)
    return dropout(((query * scale) @ key.mT).softmax(dim=-1), probability) @ value
