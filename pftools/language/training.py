"""The training loop: Adam on binary cross-entropy, early stopping, and resuming by the epoch."""

import hashlib
import pickle
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, Field

from pftools.compute.devices import seed_device
from pftools.language.classifier import Classifier
from pftools.language.settings import TrainingSettings
from pftools.language.windows import Windows
from pftools.progress import Progress, silent

_MAX_GRADIENT_NORM = 1.0
_SCORING_BATCH = 16


class TrainingRecord(BaseModel):
    """How a training run went."""

    train_loss: list[float] = Field(description="Mean cross-entropy of each epoch.")
    dev_accuracy: list[float] = Field(description="Development accuracy after each epoch.")
    best_epoch: int = Field(description="The epoch that was kept, counted from 1.")
    seconds: float = Field(description="Time spent in the epochs, before a resume too.")
    device: str = Field(description="cpu or cuda.")
    precision: str = Field(description="The type in which matrices were multiplied.")
    pruned: bool = Field(default=False, description="Whether a search gave up on it early.")


@dataclass(frozen=True)
class Examples:
    """Documents and their targets (document, output), which are probabilities."""

    documents: list[Windows]
    targets: torch.Tensor

    def __len__(self) -> int:
        return len(self.documents)

    def batches(self, order: np.ndarray, size: int) -> Iterator[tuple[list[Windows], torch.Tensor]]:
        for start in range(0, len(order), size):
            chosen = order[start : start + size].tolist()
            yield [self.documents[index] for index in chosen], self.targets[chosen]

    def digest(self) -> str:
        digest = hashlib.sha256(self.targets.numpy().tobytes())
        for windows in self.documents:
            digest.update(torch.cat(windows).numpy().tobytes() + b"|")
        return digest.hexdigest()


@torch.no_grad()
def decisions(
    classifier: Classifier, documents: Sequence[Windows], progress: Progress = silent
) -> torch.Tensor:
    """(document, output): whether the classifier says yes."""
    classifier.eval()
    said = []
    for start in range(0, len(documents), _SCORING_BATCH):
        batch = documents[start : start + _SCORING_BATCH]
        said.append(classifier.within_memory(partial(classifier, batch)).cpu() > 0)
        progress(start + len(batch), len(documents))
    return torch.cat(said)


def accuracy(classifier: Classifier, examples: Examples, progress: Progress = silent) -> float:
    """The share of outputs that fall on their target's side of one half."""
    right = decisions(classifier, examples.documents, progress) == (examples.targets > 0.5)
    return int(right.sum()) / right.numel()


class Training:
    """Trains a classifier in place, and leaves it with the weights of its best epoch.

    Another objective overrides `_loss`.
    """

    def __init__(
        self, classifier: Classifier, train: Examples, dev: Examples, settings: TrainingSettings
    ) -> None:
        self._classifier, self._train, self._dev, self._settings = classifier, train, dev, settings
        self._optimizer = torch.optim.Adam(
            classifier.parameters(), lr=settings.learning_rate, fused=True
        )
        self._scaler = torch.amp.GradScaler(
            classifier.device.type, enabled=classifier.precision == torch.float16
        )
        self._best_weights: dict[str, torch.Tensor] = {}
        self.record = TrainingRecord(
            train_loss=[],
            dev_accuracy=[],
            best_epoch=0,
            seconds=0.0,
            device=classifier.device.type,
            precision=str(classifier.precision).removeprefix("torch."),
        )

    def run(
        self,
        checkpoint: Path | None = None,
        progress: Progress = silent,
        floors: Sequence[float] = (),
    ) -> TrainingRecord:
        """Train until it stops helping, or its best accuracy is below an epoch's entry of `floors`.

        The file `checkpoint` is rewritten after each epoch.
        """
        if checkpoint is not None:
            self._resume(checkpoint)
        while not self._finished():
            self._run_epoch(progress)
            scores = self.record.dev_accuracy
            if len(scores) <= len(floors) and not self._finished():
                self.record.pruned = max(scores) < floors[len(scores) - 1]
            if checkpoint is not None and not self._finished():
                self._save(checkpoint)
        self._classifier.load_state_dict(self._best_weights)
        self._report(progress, self._settings.max_epochs, 0)
        return self.record

    def _finished(self) -> bool:
        epochs = len(self.record.dev_accuracy)
        return (
            self.record.pruned
            or epochs >= self._settings.max_epochs
            or epochs - self.record.best_epoch >= self._settings.patience
            or 1.0 in self.record.dev_accuracy  # no later epoch could replace that one
        )

    def _report(self, progress: Progress, epochs: int, documents: float) -> None:
        per_epoch = len(self._train) + len(self._dev)
        progress(epochs * per_epoch + documents, self._settings.max_epochs * per_epoch)

    def _run_epoch(self, progress: Progress) -> None:
        started = time.perf_counter()
        record, epoch = self.record, len(self.record.dev_accuracy)
        # Seeded afresh in each epoch, so a resumed run draws what an unbroken one would.
        random = np.random.default_rng([self._settings.seed, epoch])
        seed_device(self._classifier.device, int(random.integers(2**63)))
        order = random.permutation(len(self._train))

        self._classifier.train()
        loss, seen = torch.zeros((), device=self._classifier.device), 0
        for documents, targets in self._train.batches(order, self._settings.batch_size):
            loss += self._step(documents, targets) * len(documents)
            seen += len(documents)
            self._report(progress, epoch, seen)
        score = self._dev_score(lambda done, _: self._report(progress, epoch, seen + done))

        if not record.dev_accuracy or score > max(record.dev_accuracy):
            record.best_epoch = epoch + 1
            weights = self._classifier.state_dict()
            self._best_weights = {name: each.to("cpu", copy=True) for name, each in weights.items()}
        record.train_loss.append(float(loss) / seen)
        record.dev_accuracy.append(score)
        record.seconds += time.perf_counter() - started

    def _loss(self, documents: list[Windows], targets: torch.Tensor) -> torch.Tensor:
        logits = self._classifier(documents)
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.to(logits))

    def _dev_score(self, progress: Progress) -> float:
        """Higher is better, and 1 is perfect."""
        return accuracy(self._classifier, self._dev, progress)

    def _gradients(self, documents: list[Windows], targets: torch.Tensor) -> torch.Tensor:
        self._optimizer.zero_grad()
        loss = self._loss(documents, targets)
        self._scaler.scale(loss).backward()
        return loss

    def _step(self, documents: list[Windows], targets: torch.Tensor) -> torch.Tensor:
        loss = self._classifier.within_memory(partial(self._gradients, documents, targets))
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._classifier.parameters(), _MAX_GRADIENT_NORM)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        return loss.detach()

    def _stateful_parts(self) -> dict[str, Any]:
        return {"weights": self._classifier, "optimizer": self._optimizer, "scaler": self._scaler}

    def _fingerprint(self) -> list[str]:
        return [
            self._classifier.frozen_half,
            self._settings.model_dump_json(),
            self._train.digest(),
            self._dev.digest(),
        ]

    def _save(self, checkpoint: Path) -> None:
        state = {name: part.state_dict() for name, part in self._stateful_parts().items()}
        state |= {
            "fingerprint": self._fingerprint(),
            "record": self.record.model_dump(),
            "best_weights": self._best_weights,
        }
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        draft = checkpoint.with_name(f"{checkpoint.name}.{uuid.uuid4().hex}")
        torch.save(state, draft)
        draft.replace(checkpoint)

    def _resume(self, checkpoint: Path) -> None:
        """A checkpoint that is absent, unreadable or of another run means starting afresh."""
        try:
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        except OSError, RuntimeError, EOFError, pickle.UnpicklingError:
            return
        if state.get("fingerprint") != self._fingerprint():
            return
        for name, part in self._stateful_parts().items():
            part.load_state_dict(state[name])
        self.record = TrainingRecord.model_validate(state["record"])
        self._best_weights = state["best_weights"]


class TrainingByLoss(Training):
    """Keeps the epoch with the least held-out loss, for tasks where accuracy says little."""

    @torch.no_grad()
    def _dev_score(self, progress: Progress) -> float:
        self._classifier.eval()
        batches = self._dev.batches(np.arange(len(self._dev)), self._settings.batch_size)
        total = sum(
            float(self._classifier.within_memory(partial(self._loss, *batch))) * len(batch[0])
            for batch in batches
        )
        return -total / len(self._dev)
