"""The model card that lies beside a fine-tuned model."""

from pathlib import Path

import pandas as pd
import yaml

from pftools import __version__
from pftools.inputs.locations import is_url
from pftools.language.settings import TrainingSettings
from pftools.language.training import TrainingRecord


def model_card(
    base: str,
    base_identity: str,
    documents: pd.DataFrame,
    settings: TrainingSettings,
    record: TrainingRecord,
) -> str:
    """Markdown. Users' labels stand only in a YAML block, where they stay text."""
    local = is_url(base) or Path(base).is_dir()
    header = {"library_name": "transformers", "tags": ["pftools", "feature-extraction"]}
    counts = documents.groupby(["target", "label", "part"]).size()
    classes: dict[str, dict] = {"positive": {}, "negative": {}}
    for (target, label, part), size in counts.items():
        classes["positive" if target else "negative"].setdefault(str(label), {})[part] = int(size)
    facts = {
        "base": {"model": Path(base).name if local else base, "revision": base_identity},
        "documents": classes,
        "settings": settings.model_dump(),
        "training": record.model_dump(exclude={"seconds", "pruned"}),
    }
    block = yaml.safe_dump(facts, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return f"""---
{yaml.safe_dump(header if local else header | {"base_model": base})}---

# A perspective model

pftools {__version__} trained this encoder's top {settings.trained_layers} layers as part of a \
binary document classifier, and kept epoch {record.best_epoch}, whose development accuracy was \
{max(record.dev_accuracy):.1%}. Its test accuracy is in the study's `tables/accuracy.tsv`.

Load it with `AutoModel.from_pretrained` and `AutoTokenizer.from_pretrained`. It is meant for \
embedding a story, not for judging texts or people, and it carries the biases and the terms of use \
of its base model and its corpus. The classifier's head is in `head.safetensors`.

{"".join(f"    {line}{chr(10)}" for line in block.splitlines())}"""
