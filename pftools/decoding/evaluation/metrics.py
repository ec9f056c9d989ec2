"""The field's measures of likeness between two texts, from its own libraries."""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pftools.language.hub import model_config, model_depth, model_folder

# Scores each decoded text against the reference beside it.
Metric = Callable[[Sequence[str], Sequence[str]], np.ndarray]

_PAIRS_AT_ONCE = 512


def has_wordnet() -> bool:
    from nltk.data import find

    for name in ("corpora/wordnet", "corpora/wordnet.zip"):
        with contextlib.suppress(LookupError):
            return bool(find(name))
    return False


def word_metrics() -> dict[str, Metric]:
    import jiwer
    from nltk.translate.bleu_score import sentence_bleu
    from nltk.translate.meteor_score import meteor_score

    pairwise: dict[str, Callable[[str, str], float]] = {
        "wer": lambda text, true: jiwer.wer(true, text),
        "bleu1": lambda text, true: sentence_bleu([true.split()], text.split(), weights=(1,)),
    }
    if has_wordnet():
        pairwise["meteor"] = lambda text, true: meteor_score([true.split()], text.split())
    return {name: _for_each(score) for name, score in pairwise.items()}


def _for_each(score: Callable[[str, str], float]) -> Metric:
    return lambda texts, true: np.array(list(map(score, texts, true, strict=True)), float)


def embed(model: str, texts: Sequence[str], device: str | None) -> np.ndarray:
    """(text, unit) of unit length. An empty text is like nothing, and gets zeros."""
    from pftools.language.segments import segment_embeddings

    distinct, place = np.unique(["", *texts], return_inverse=True)
    if len(distinct) == 1:
        return np.zeros((len(texts), 1), np.float32)
    vectors = segment_embeddings(model, distinct[1:].tolist(), context=0, device=device)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.pad(vectors, ((1, 0), (0, 0)))[place[1:]]


class _Folder(str):
    """bert-score takes any path with "t5" in it, such as /home/matt5, for a T5 model's."""

    def __contains__(self, part: Any) -> bool:
        return part != "t5" and super().__contains__(part)


class BertScore:
    """Recall, with each token weighted by its rarity among `documents`."""

    def __init__(
        self, model: str, layer: int | None, documents: Sequence[str], device: str | None
    ) -> None:
        from bert_score import BERTScorer
        from bert_score.utils import model2layers

        from pftools.compute.devices import choose_device
        from pftools.language.pretrained import quietly

        self.device = choose_device(device)
        config = model_config(model, download=True)
        tuned = model2layers.get(model) or model2layers.get(model.rpartition("/")[2])
        with quietly(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._scorer: Any = BERTScorer(
                (str if "t5" in config.get("model_type", "") else _Folder)(model_folder(model)),
                layer or tuned or model_depth(config),
                idf=True,
                idf_sents=list(documents),
                nthreads=0,  # a Dask worker may start no processes
                device=str(self.device),
                use_fast_tokenizer=True,
            )

    def __call__(self, texts: Sequence[str], true: Sequence[str]) -> np.ndarray:
        from pftools.compute.devices import exclusive_use

        # The library scores an empty text 0, but fails on it under today's transformers.
        recall, said = np.zeros(len(texts)), np.flatnonzero([bool(text) for text in texts])
        with exclusive_use(self.device):
            for first in range(0, len(said), _PAIRS_AT_ONCE):
                rows = said[first : first + _PAIRS_AT_ONCE].tolist()
                pairs = ([side[row] for row in rows] for side in (texts, true))
                recall[rows] = self._scorer.score(*pairs, batch_size=16)[1].numpy()
        return recall
