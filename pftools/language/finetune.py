"""Fine-tune an encoder on a labelled corpus, and score fine-tuned models on each other's tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import safetensors.torch
import torch
from pydantic import BaseModel

from pftools.compute.devices import choose_device, exclusive_use, fastest_precision, seed_device
from pftools.errors import InputError
from pftools.language.card import model_card
from pftools.language.classifier import Classifier, Head
from pftools.language.encoder import split_encoder
from pftools.language.frozen_cache import DEFAULT_CACHE_BYTES, FrozenCache
from pftools.language.hub import model_identity
from pftools.language.pretrained import Pretrained
from pftools.language.settings import TrainingSettings
from pftools.language.training import Examples, Training, TrainingRecord, decisions
from pftools.language.windows import cut_windows
from pftools.progress import Progress, silent

__all__ = ["TrainingRecord", "finetune", "score_tasks"]

HEAD_WEIGHTS = "head.safetensors"
HEAD_CONFIG = "head.json"
CHECKPOINT_FILE = "last-epoch.pt"


class HeadConfig(BaseModel):
    """What it takes to rebuild the classifier around a saved model."""

    base_identity: str
    settings: TrainingSettings


def finetune(
    base: str,
    documents: pd.DataFrame,
    settings: TrainingSettings,
    output: Path | None,
    *,
    frozen_cache: Path,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
    checkpoint: Path | None = None,
    floors: Sequence[float] = (),
    device: str | None = None,
    progress: Progress = silent,
) -> TrainingRecord:
    """Train the top layers of `base`, and write the best epoch to `output` as a Hugging Face model.

    `documents` has `text`, `target` and `part`, as `make_tasks` gives them; its test part is not
    read. `frozen_cache` is a folder that runs may share. With the folder `checkpoint`, a run that
    was killed goes on from its last finished epoch. A trial of the search has no `output`, and
    is pruned by `floors`.
    """
    train, dev = _part(documents, "train"), _part(documents, "dev")
    config = HeadConfig(base_identity=model_identity(base), settings=settings)
    last_epoch = None if checkpoint is None else checkpoint / CHECKPOINT_FILE
    chosen = choose_device(device)
    with exclusive_use(chosen):
        seed_device(chosen, settings.seed)
        classifier = _classifier(base, config, FrozenCache(frozen_cache, cache_bytes), chosen)
        examples = [_examples(classifier, part, settings) for part in (train, dev)]
        classifier.expect([*examples[0].documents, *examples[1].documents])
        training = Training(classifier, examples[0], examples[1], settings)
        record = training.run(last_epoch, progress, floors)
    if output is not None:
        classifier.encoder.pretrained.save(output)
        safetensors.torch.save_file(classifier.head.state_dict(), output / HEAD_WEIGHTS)
        (output / HEAD_CONFIG).write_text(config.model_dump_json(indent=2))
        card = model_card(base, config.base_identity, documents, settings, record)
        (output / "README.md").write_text(card, encoding="utf-8")
    if checkpoint is not None:
        for file in checkpoint.glob(f"{CHECKPOINT_FILE}*"):
            file.unlink(missing_ok=True)
    return record


def score_tasks(
    models: Mapping[str, Path],
    tasks: Mapping[str, pd.DataFrame],
    base: str,
    *,
    frozen_cache: Path,
    cache_bytes: int = DEFAULT_CACHE_BYTES,
    device: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Accuracy of each model that `finetune` made from `base` (rows) on each task's test part."""
    tests = {name: _part(documents, "test") for name, documents in tasks.items()}
    distinct = pd.concat(tests.values()).drop_duplicates("text")  # tasks often share a class
    configs = {name: _head_config(Path(folder), base) for name, folder in models.items()}
    table = pd.DataFrame(
        index=pd.Index(list(models), name="model"),
        columns=pd.Index(list(tasks), name="task"),
        dtype=float,
    )
    cache, chosen = FrozenCache(frozen_cache, cache_bytes), choose_device(device)
    with exclusive_use(chosen):
        for model, folder in models.items():
            classifier = _classifier(folder, configs[model], cache, chosen)
            classifier.head.load_state_dict(safetensors.torch.load_file(Path(folder, HEAD_WEIGHTS)))
            documents = _examples(classifier, distinct, configs[model].settings).documents
            said = pd.Series(decisions(classifier, documents)[:, 0].numpy(), distinct["text"])
            for task, test in tests.items():
                table.loc[model, task] = (test["text"].map(said) == test["target"]).mean()
            progress(int(table.count().sum()), table.size)
    return table


def _classifier(
    model: str | Path, config: HeadConfig, cache: FrozenCache, device: torch.device
) -> Classifier:
    pretrained = Pretrained(model, device)
    return Classifier(
        split_encoder(pretrained, config.settings.trained_layers),
        Head(pretrained.model.config.hidden_size, config.settings, outputs=1),
        base_identity=config.base_identity,
        cache=cache,
        precision=fastest_precision(device),
    )


def _part(documents: pd.DataFrame, part: str) -> pd.DataFrame:
    if absent := {"text", "target", "part"} - set(documents.columns):
        raise InputError(
            f"The documents lack the columns {', '.join(sorted(absent))}. "
            "Pass a table from make_tasks."
        )
    chosen = documents[documents["part"] == part]
    if set(chosen["target"]) != {0, 1}:
        raise InputError(
            f"The '{part}' part of the documents must hold the targets 0 and 1, but holds "
            f"{sorted(set(chosen['target'])) or 'none'}. Pass a table from make_tasks."
        )
    return chosen


def _examples(classifier: Classifier, part: pd.DataFrame, settings: TrainingSettings) -> Examples:
    pretrained = classifier.encoder.pretrained
    documents = cut_windows(pretrained, part["text"].tolist(), settings.window, settings.overlap)
    return Examples(
        [windows[: settings.max_windows] for windows in documents],
        torch.tensor(part[["target"]].to_numpy("float32")),
    )


def _head_config(folder: Path, base: str) -> HeadConfig:
    if not all((folder / name).is_file() for name in (HEAD_CONFIG, HEAD_WEIGHTS)):
        raise InputError(
            f"The model in {folder} has no classifier head ({HEAD_CONFIG}, {HEAD_WEIGHTS}), so it "
            "cannot be scored. Pass a folder that finetune wrote."
        )
    config = HeadConfig.model_validate_json((folder / HEAD_CONFIG).read_bytes())
    if config.base_identity != model_identity(base):
        raise InputError(
            f"The model in {folder} was not fine-tuned from this version of '{base}'. "
            "Pass its own base model, or fine-tune it again."
        )
    return config
