"""Fine-tune the prior to predict the next token of some texts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from pftools.compute.devices import choose_device, exclusive_use, fastest_precision, mixed_precision
from pftools.decoding.prior.model import keep_logits_exact, load_causal
from pftools.decoding.settings import PriorTuning
from pftools.language.hub import model_identity
from pftools.language.layers import layer_stack
from pftools.language.settings import TrainingSettings
from pftools.language.training import Examples, TrainingByLoss
from pftools.language.windows import Windows
from pftools.progress import Progress, silent

_HELD_OUT = 0.1  # the end of the text, by which the best epoch is chosen
_TOKENS_PER_WORD = 1.5
_IGNORED = -100


class _Predictor(nn.Module):
    """What `Training` asks of a model. It returns the mean loss per token."""

    def __init__(self, model: Any, identity: str, device: torch.device) -> None:
        super().__init__()
        self.model, self.frozen_half, self.device = model, identity, device
        self.precision = fastest_precision(device)
        keep_logits_exact(model, self.precision)

    def forward(self, documents: list[Windows]) -> torch.Tensor:
        labels = pad_sequence([each[0] for each in documents], True, _IGNORED).to(self.device)
        with mixed_precision(self.device, self.precision):
            logits = self.model(input_ids=labels.clamp(min=0)).logits[:, :-1]
        return nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels[:, 1:].flatten())

    def within_memory(self, work: Callable[[], torch.Tensor]) -> torch.Tensor:
        return work()


class _NextToken(TrainingByLoss):
    def _loss(self, documents: list[Windows], targets: torch.Tensor) -> torch.Tensor:
        return self._classifier(documents)


def tune_prior(
    model: str,
    texts: Sequence[str],
    context: int,
    options: PriorTuning,
    folder: Path,
    *,
    checkpoint: Path | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> list[float]:
    """Save the best epoch's model in `folder`, and return each epoch's held-out perplexity."""
    chosen = choose_device(device)
    with exclusive_use(chosen):
        pretrained = load_causal(model, chosen)
        opening = pretrained.causal_opening
        size = min(int(_TOKENS_PER_WORD * context), pretrained.longest_input - len(opening))
        windows = [
            [torch.tensor([*opening, *tokens[first : first + size]])]
            for tokens in pretrained.tokenize(texts)["input_ids"]
            for first in range(0, len(tokens) - 1, size)
        ]
        if options.trained_layers:
            pretrained.model.requires_grad_(False)
            for block in layer_stack(pretrained.model)[-options.trained_layers :]:
                block.requires_grad_(True)
        cut = len(windows) - max(1, round(_HELD_OUT * len(windows)))
        parts = windows[:cut] or windows, windows[cut:]
        train, dev = (Examples(part, torch.zeros(len(part), 0)) for part in parts)
        settings = TrainingSettings(
            learning_rate=options.learning_rate,
            batch_size=options.batch_size,
            max_epochs=options.epochs,
        )
        identity = f"{model_identity(model)} {options.trained_layers}"
        predictor = cast(Any, _Predictor(pretrained.model, identity, chosen))
        record = _NextToken(predictor, train, dev, settings).run(checkpoint, progress)
        pretrained.save(folder)
    return np.exp(-np.array(record.dev_accuracy)).tolist()
