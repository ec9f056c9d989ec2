"""Teach one encoder, with an output per question, to answer as a large model did."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from scipy.special import logit
from sklearn.linear_model import RidgeCV
from torch.nn.functional import binary_cross_entropy_with_logits

from pftools.compute.devices import choose_device, exclusive_use, fastest_precision, seed_device
from pftools.errors import InputError
from pftools.language.classifier import Classifier, Head
from pftools.language.encoder import split_encoder
from pftools.language.frozen_cache import FrozenCache
from pftools.language.hub import model_identity
from pftools.language.pretrained import Pretrained
from pftools.language.questions.embedding import Embedder, single_windows
from pftools.language.questions.sampling import Sample
from pftools.language.questions.settings import DistillationSettings
from pftools.language.questions.student_card import CARD_FILE, HEAD_FILE, StudentCard
from pftools.language.training import Examples, TrainingByLoss
from pftools.language.windows import Windows
from pftools.progress import Progress, silent

_SUREST = 0.02  # a plain yes or no has no finite logit
_LEAST_ANSWERS = 10


def distil(
    sample: Sample,
    questions: Sequence[str],
    answers: np.ndarray,
    settings: DistillationSettings,
    output: Path,
    *,
    checkpoint: Path | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> StudentCard:
    """`answers` is (text, question) along `sample.texts`; its NaNs teach nothing.

    The head starts from a linear fit, which a few hundred spans already determine well.
    Fine-tuning is kept only as far as it lowers the held-out cross-entropy.
    """
    taught, held_out = np.split(answers.astype(np.float32), [len(sample.train)])
    _require_answers(questions, taught, held_out)
    training, chosen = settings.training(len(questions)), choose_device(device)
    with exclusive_use(chosen), tempfile.TemporaryDirectory() as frozen:
        embeddings = Embedder(settings.student, device)(sample.train).numpy()
        seed_device(chosen, settings.seed)
        head = Head(embeddings.shape[1], training, outputs=len(questions))
        _start_linear(head, embeddings, taught)
        pretrained = Pretrained(settings.student, chosen)
        classifier = Classifier(
            split_encoder(pretrained, settings.trained_layers),
            head,
            base_identity=model_identity(settings.student),
            cache=FrozenCache(Path(frozen)),
            precision=fastest_precision(chosen),
        )
        train, dev = (
            Examples([[each] for each in single_windows(pretrained, texts)], torch.tensor(targets))
            for texts, targets in zip(sample, (taught, held_out), strict=True)
        )
        classifier.expect([*train.documents, *dev.documents])
        epochs = _Distillation(classifier, train, dev, training).improve(checkpoint, progress)
    card = StudentCard(questions=list(questions), settings=settings, epochs=epochs)
    pretrained.save(output)
    safetensors.torch.save_file(head.state_dict(), output / HEAD_FILE)
    (output / CARD_FILE).write_text(card.model_dump_json(indent=2), encoding="utf-8")
    return card


class _Distillation(TrainingByLoss):
    def improve(self, checkpoint: Path | None, progress: Progress) -> int:
        """Returns the epoch that was kept, which is 0 if none beat the start."""
        start = {name: each.clone() for name, each in self._classifier.state_dict().items()}
        before = self._dev_score(silent)
        record = self.run(checkpoint, progress)
        if max(record.dev_accuracy) > before:
            return record.best_epoch
        self._classifier.load_state_dict(start)
        return 0

    def _loss(self, documents: list[Windows], targets: torch.Tensor) -> torch.Tensor:
        logits = self._classifier(documents)
        targets = targets.to(logits)
        answered = targets.isfinite().to(logits)
        return binary_cross_entropy_with_logits(logits, targets.nan_to_num(), answered)


def _require_answers(questions: Sequence[str], taught: np.ndarray, held_out: np.ndarray) -> None:
    for question, count in zip(questions, np.isfinite(taught).sum(axis=0), strict=True):
        if count < _LEAST_ANSWERS:
            raise InputError(
                f"Only {count} spans have an answer to {question!r}, which is too few to learn "
                "from. Reword or remove it, or set `distil: false`."
            )
    if not np.isfinite(held_out).any():
        raise InputError("No held-out span has an answer. Add stories, or set `distil: false`.")


@torch.no_grad()
def _start_linear(head: Head, embeddings: np.ndarray, answers: np.ndarray) -> None:
    """Ridge to the teacher's logits. relu(z) − relu(−z) carries it through the dense layer."""
    logits = logit(np.clip(answers, _SUREST, 1 - _SUREST), dtype=float)
    weights = np.empty((answers.shape[1], embeddings.shape[1] + 1), np.float32)
    alphas = embeddings.var(axis=0).sum() * np.logspace(-2, 2, 17)
    patterns, pattern_of = np.unique(np.isfinite(answers).T, axis=0, return_inverse=True)
    for at, answered in enumerate(patterns):
        own = pattern_of == at
        ridge = RidgeCV(alphas, alpha_per_target=True)
        ridge.fit(embeddings[answered].astype(float), logits[answered][:, own])
        weights[own] = np.column_stack([np.atleast_2d(ridge.coef_), ridge.intercept_])
    both, identity = torch.tensor(np.vstack([weights, -weights])), torch.eye(len(weights))
    start = both[:, :-1], both[:, -1], torch.hstack([identity, -identity]), torch.zeros(())
    for parameter, values in zip(head.dense.parameters(), start, strict=True):
        parameter.copy_(values)
