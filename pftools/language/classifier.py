"""The document classifier of Tikochinski et al., on the kept output of the frozen layers."""

from collections.abc import Callable, Sequence

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from pftools.compute.devices import mixed_precision
from pftools.language.encoder import Encoder
from pftools.language.frozen_cache import FrozenCache
from pftools.language.frozen_states import frozen_states
from pftools.language.settings import TrainingSettings
from pftools.language.windows import Windows, passes

# Enough rows for a matrix product to reach full speed.
TOKENS_PER_PASS = {"cpu": 1024, "cuda": 16384}
# Activations past this many passes of a batch are recomputed, so long documents fit in memory.
PASSES_KEPT = 4
_SMALLEST_PASS = 32


class Head(nn.Module):
    """Pools each document's windows by attention, and gives a logit per output."""

    def __init__(self, hidden_size: int, settings: TrainingSettings, outputs: int) -> None:
        super().__init__()
        self.attention = nn.Sequential(
            nn.Linear(hidden_size, settings.attention_size),
            nn.Tanh(),
            nn.Linear(settings.attention_size, 1, bias=False),
        )
        self.dense = nn.Sequential(
            nn.Linear(hidden_size, settings.dense_size),
            nn.ReLU(),
            nn.Linear(settings.dense_size, outputs),
        )

    def forward(self, windows: torch.Tensor, counts: list[int]) -> torch.Tensor:
        """(document, output) from (window, hidden); a document owns `counts` windows in a row."""
        documents = zip(self.attention(windows).split(counts), windows.split(counts), strict=True)
        pooled = [(scores.softmax(dim=0) * own).sum(dim=0) for scores, own in documents]
        return self.dense(torch.stack(pooled))


class Classifier(nn.Module):
    """Its parameters are those that train; `train()` leaves the frozen layers without dropout.

    `base_identity` names the weights of the frozen layers, and keys their output in `cache`, which
    a GPU does without.
    """

    def __init__(
        self,
        encoder: Encoder,
        head: Head,
        *,
        base_identity: str,
        cache: FrozenCache,
        precision: torch.dtype,
    ) -> None:
        super().__init__()
        self.device = encoder.pretrained.device
        self.encoder = encoder
        self.layers = encoder.trained
        self.head = head.to(self.device)
        self.precision = precision
        self._tokens_per_pass = TOKENS_PER_PASS[self.device.type]
        self._passes_kept = PASSES_KEPT
        self.frozen_half = f"{base_identity} {len(encoder.frozen)} {self.device.type} {precision}"
        self._frozen = frozen_states(encoder, self.frozen_half, precision, cache)

    def expect(self, documents: Sequence[Windows]) -> None:
        """Get ready to read these in many epochs."""
        self._frozen.expect(documents, self._tokens_per_pass)

    def forward(self, documents: Sequence[Windows]) -> torch.Tensor:
        """Logits (document, output)."""
        lengths = [len(window) for windows in documents for window in windows]
        rows, means = self._frozen.of(documents, self._tokens_per_pass).split(lengths), []
        runs = passes(lengths, self._tokens_per_pass, self.encoder.is_padded)
        with mixed_precision(self.device, self.precision):
            for index, run in enumerate(runs):
                arguments = torch.cat(rows[run]), lengths[run]
                if index >= self._passes_kept and torch.is_grad_enabled():
                    means.append(checkpoint(self.encoder.means, *arguments, use_reentrant=False))
                else:
                    means.append(self.encoder.means(*arguments))
        return self.head(torch.cat(means), [len(windows) for windows in documents])

    def within_memory(self, work: Callable[[], torch.Tensor]) -> torch.Tensor:
        """Do `work` again in smaller passes while memory runs out. The batch stays whole."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                if self._tokens_per_pass <= _SMALLEST_PASS:
                    raise
            self._tokens_per_pass //= 2
            self._passes_kept = 0
            self._frozen.release()
