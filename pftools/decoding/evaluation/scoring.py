"""All scores of one decoded run."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from pftools.decoding.evaluation.identification import matching_ranks, shift_p, shifted_means
from pftools.decoding.evaluation.metrics import BertScore, embed, word_metrics
from pftools.decoding.evaluation.windows import TimedText, Windows
from pftools.decoding.settings import EvaluationOptions
from pftools.encoding.stories import Grid

_SPARSE_PER_LENGTH = 2  # sparse windows overlap by half, so they still see every word twice


def score_run(
    decoded: TimedText,
    nulls: Sequence[TimedText],
    references: Mapping[str, TimedText],
    grid: Grid,
    options: EvaluationOptions,
    device: str | None = None,
) -> xr.Dataset:
    """The run's own reference comes first; the others are what it could be mistaken for.

    Whatever costs a network's pass per text, or is done for each null, takes sparse windows.
    """
    own = next(iter(references.values()))
    windows = Windows.of(grid.first - grid.tr / 2, grid.end, own, options.window)
    if not (inside := windows.inside):
        return xr.Dataset()
    sparse = np.arange(0, inside, int(options.window / _SPARSE_PER_LENGTH))
    said, true = windows.cut(decoded)[:inside], windows.cut(own)
    by_chance, rivals = (
        [text for each in texts for text in windows.cut(each, sparse)]
        for texts in (nulls, references.values())
    )
    passages, at_windows = windows.cut_evenly(decoded)
    cuts = np.cumsum([len(passages), len(said), len(true), len(by_chance)])
    vectors = embed(options.embedding_model, [*passages, *said, *true, *by_chance, *rivals], device)
    of_passages, of_said, of_true, of_chance, of_rivals = np.split(vectors, cuts)
    shifted = shifted_means(of_passages @ of_true.T, at_windows)
    true, true_sparse = true[:inside], [true[at] for at in sparse]
    similarity, null_similarity = (each @ of_true[:inside].T for each in (of_said, of_chance))
    matches = np.tile(sparse, len(nulls))
    scores = {"similarity": similarity.diagonal()}
    null_scores = {"similarity": null_similarity[np.arange(len(matches)), matches]}
    for name, metric in word_metrics().items():
        scores[name] = metric(said, true)
        null_scores[name] = metric(by_chance, true_sparse * len(nulls))
    if options.bertscore_model:
        bertscore = BertScore(options.bertscore_model, options.bertscore_layer, true, device)
        recall = bertscore([said[at] for at in sparse] + by_chance, true_sparse * (1 + len(nulls)))
        scores["bertscore"] = np.full(inside, np.nan)
        scores["bertscore"][sparse], null_scores["bertscore"] = np.split(recall, [len(sparse)])

    by_null = len(nulls), len(sparse)
    centres = windows.spans[:inside].mean(axis=1)
    node = xr.Dataset(
        {
            "similarity": (("window", "reference_window"), similarity),
            "window_score": (("metric", "window"), np.stack(list(scores.values()))),
            "window_rank": ("window", matching_ranks(similarity)),
            "shift_similarity": ("shift", shifted),
            "p": shift_p(shifted),
        },
        {"metric": list(scores), "window": centres, "reference_window": centres},
    )
    node = node.assign(score=node["window_score"].mean("window"), rank=node["window_rank"].mean())
    if nulls:
        each = np.stack(list(null_scores.values())).reshape(-1, *by_null)
        node = node.assign_coords(sparse_window=centres[sparse]).assign(
            null_window_score=(("metric", "null", "sparse_window"), each),
            null_score=(("metric", "null"), each.mean(axis=2)),
            null_rank=("null", matching_ranks(null_similarity, matches).reshape(by_null).mean(1)),
        )
    if len(references) > 1:
        of_rivals = of_rivals.reshape(len(references), len(sparse), -1)
        # Each text is judged where it has words.
        spoken = np.maximum(of_rivals.any(axis=2).sum(axis=1), 1)
        likeness = np.einsum("cwu,wu->c", of_rivals, of_said[sparse]) / spoken
        node = node.assign_coords(candidate=list(references)).assign(
            story_similarity=("candidate", likeness), identified=likeness[0] > likeness[1:].max()
        )
    return node
