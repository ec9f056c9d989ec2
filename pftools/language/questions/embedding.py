"""Short texts as the mean of an encoder's last layer, as the classifier's head sees them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch

from pftools.compute.devices import choose_device
from pftools.language.layers import LayerReader
from pftools.language.pretrained import Pretrained

_TOKENS_PER_PASS = {"cpu": 1024, "cuda": 65536}


class Embedder:
    def __init__(
        self, model: str | Path, device: str | None = None, precision: torch.dtype | None = None
    ) -> None:
        self.pretrained = Pretrained(model, choose_device(device))
        self._layers = LayerReader(
            self.pretrained.model, str(model), self.pretrained.device, precision
        )

    def __call__(self, texts: Sequence[str]) -> torch.Tensor:
        """(text, unit). Texts of one length go together, so nothing is padded."""
        pretrained, groups = self.pretrained, defaultdict(list)
        windows = single_windows(pretrained, texts)
        for at, window in enumerate(windows):
            groups[len(window)].append(at)
        means = torch.empty(len(texts), pretrained.model.config.hidden_size)
        with self._layers.in_use():
            for length, group in groups.items():
                step = max(_TOKENS_PER_PASS[pretrained.device.type] // length, 1)
                own = slice(len(pretrained.opening), length - len(pretrained.closing))
                for places in (group[at : at + step] for at in range(0, len(group), step)):
                    tokens = torch.stack([windows[at] for at in places]).to(pretrained.device)
                    (states,) = self._layers([self._layers.depth], input_ids=tokens)
                    means[places] = states[:, own].float().mean(dim=1).cpu()
        return means


def single_windows(pretrained: Pretrained, texts: Sequence[str]) -> list[torch.Tensor]:
    """A text that is too long keeps its end, which is the word that a span belongs to."""
    room = pretrained.longest_input - pretrained.special_tokens
    unknown = [pretrained.tokenizer.unk_token_id or 0]
    encoded = pretrained.tokenize(texts)["input_ids"] if texts else []
    return [pretrained.framed(tokens[-room:] or unknown) for tokens in encoded]
