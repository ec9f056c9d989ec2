"""The stages of one run: its evidence and word times, its text, its nulls and its scores.

Only the last is given a transcript.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pftools.decoding.evaluation.metrics import has_wordnet
from pftools.decoding.evaluation.scoring import score_run
from pftools.decoding.evaluation.windows import TimedText
from pftools.decoding.saving import load_decoder
from pftools.decoding.settings import EvaluationOptions, SearchOptions
from pftools.decoding.word_rate import spread_words, word_rate
from pftools.encoding.design_stages import map_array
from pftools.encoding.kernels.scores import correlation
from pftools.encoding.stories import Grid
from pftools.language.hub import model_identity
from pftools.progress import Progress, silent
from pftools.store.nodes import write_tree
from pftools.store.series import StoredSeries
from pftools.store.stages import Cache, Job, Stored

_NULL_HYPOTHESES = 100  # searched side by side, so that the model's products are worth their time


def evidence_job(
    cache: Cache, decoder: Stored, responses: Stored, grid: Grid, task: str, name: str
) -> Job:
    inputs = [decoder, responses, astuple(grid), task]
    stage = cache.stage("evidence", 1, inputs, names=("decoder", "responses", "timing", "task"))
    return stage, partial(_write_evidence, decoder, responses, grid, task, name)


def search_job(
    cache: Cache,
    decoder: Stored,
    evidence: Stored,
    options: SearchOptions,
    on_text: Callable[[str], None] | None = None,
) -> Job:
    """Its builder, like a null's, also takes `device` and `cores`."""
    inputs = [evidence, options.model_dump()]
    stage = cache.stage("search", 2, inputs, names=("the decoder or the run", "search"))
    return stage, partial(_write_text, decoder, evidence, options, on_text)


def null_jobs(
    cache: Cache, decoder: Stored, evidence: Stored, search: SearchOptions, how: EvaluationOptions
) -> list[Job]:
    options = how.null_search(search)
    size, jobs = max(1, _NULL_HYPOTHESES // options.beam), list[Job]()
    for first in range(0, how.nulls, size):
        count, seed = min(size, how.nulls - first), [how.seed, first]
        stage = cache.stage("nulls", 2, [evidence, options.model_dump(), count, seed])
        jobs.append((stage, partial(_write_nulls, decoder, evidence, options, count, seed)))
    return jobs


def score_job(
    cache: Cache,
    node: str,
    evidence: Stored,
    texts: Sequence[Stored],
    references: Mapping[str, TimedText],
    options: EvaluationOptions,
    device: str | None,
) -> Job:
    """`texts` are the search's stage and then the nulls'. Without references nothing is scored."""
    models = (options.embedding_model, options.bertscore_model) if references else ()
    told = [[name, list(text.words), text.times] for name, text in references.items()]
    tools = [[model_identity(model) for model in models if model], has_wordnet()]
    stage = cache.stage("text_scores", 4, [node, texts, told, options.model_dump(), tools])
    return stage, partial(_write_scores, node, evidence, texts, references, options, device)


def _write_evidence(
    stored: Stored, responses: Stored, grid: Grid, task: str, name: str, folder: Path
) -> dict[str, Any]:
    decoder = load_decoder(stored.folder)
    scores = decoder.accept(np.asarray(StoredSeries.of(responses)).T, name)
    rate = decoder.word_rate(scores, task)
    arrays = {"evidence": decoder.evidence(scores), "rate": rate, "times": spread_words(rate, grid)}
    for key, values in arrays.items():
        np.save(folder / f"{key}.npy", values)
    return {"grid": list(astuple(grid))}


def _searcher(decoder: Stored, device: str | None, cores: int | None) -> Any:
    from pftools.decoding.searching import Searcher  # torch is slow to import

    return Searcher(load_decoder(decoder.folder).meaning, device, cores)


def _write_text(
    decoder: Stored,
    evidence: Stored,
    options: SearchOptions,
    on_text: Callable[[str], None] | None,
    folder: Path,
    device: str | None = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> None:
    run = map_array(evidence, "evidence"), map_array(evidence, "times"), _grid(evidence)
    words = _searcher(decoder, device, cores).decode(*run, options, progress, on_text)
    np.save(folder / "words.npy", words[None].astype(str))


def _write_nulls(
    decoder: Stored,
    evidence: Stored,
    options: SearchOptions,
    count: int,
    seed: list[int],
    folder: Path,
    device: str | None = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> None:
    times, random = map_array(evidence, "times"), np.random.default_rng(seed)
    words = _searcher(decoder, device, cores).nulls(times, count, options, random, progress)
    np.save(folder / "words.npy", words.astype(str))


def _write_scores(
    name: str,
    evidence: Stored,
    texts: Sequence[Stored],
    references: Mapping[str, TimedText],
    options: EvaluationOptions,
    device: str | None,
    folder: Path,
    progress: Progress = silent,
) -> None:
    times, rate, grid = map_array(evidence, "times"), map_array(evidence, "rate"), _grid(evidence)
    words = np.concatenate([np.load(stored.folder / "words.npy") for stored in texts])
    node = xr.Dataset(
        {"text": ("word", words[0]), "time": ("word", times), "word_rate": ("volume", rate)}
    )
    if len(words) > 1:
        node["null_text"] = ("null", "word"), words[1:]
    if references:
        own = next(iter(references.values()))
        node["reference_text"] = "reference_word", np.array(own.words)
        node["reference_time"] = "reference_word", own.times
        node["word_rate_r"] = correlation(rate, word_rate(own.times, grid))
        decoded, *nulls = (TimedText(each.tolist(), times) for each in words)
        node = node.merge(score_run(decoded, nulls, references, grid, options, device))
    write_tree(folder, {name: node})
    progress(1, 1)


def _grid(evidence: Stored) -> Grid:
    return Grid(*evidence.info["grid"])
