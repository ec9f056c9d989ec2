"""Decoded texts against stories that the person was not hearing, where all should be chance.

    python -m benchmarks.decoding_controls TEXTGRIDS OUTPUT [OUTPUT ...] [--stories N] [--step S]

The stories are the first N by name that last as long as the run.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

import pftools
from pftools.decoding.evaluation.identification import matching_ranks, shift_p, shifted_means
from pftools.decoding.evaluation.metrics import embed
from pftools.decoding.evaluation.windows import TimedText, Windows
from pftools.decoding.settings import EvaluationOptions
from pftools.encoding.datasets.lebel import read_transcript
from pftools.encoding.stories import Story
from pftools.report.decoding.reading import read_runs


def p_against(references, text, windows, step):
    """`references` are (text, window, unit) embeddings."""
    passages, at_windows = windows.cut_evenly(text, step)
    vectors = embed(EvaluationOptions().embedding_model, passages, None)
    return [shift_p(shifted_means(vectors @ each.T, at_windows)) for each in references]


def print_rates(p):
    for level in (0.01, 0.05, 0.1):
        found = stats.binomtest(int(np.sum(p <= level)), p.size)
        share = "{:.1%} ({:.1%}–{:.1%})".format(found.statistic, *found.proportion_ci())
        print(f"p ≤ {level}: {found.k} of {p.size} pairs, {share}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("textgrids", type=Path)
    parser.add_argument("outputs", nargs="+", help="studies that decoded one and the same story")
    parser.add_argument("--stories", type=int, default=100)
    parser.add_argument("--step", type=int, default=1, help="seconds between windows")
    options, usual = parser.parse_args(), EvaluationOptions()

    runs = [
        (each, run) for each in options.outputs for run in read_runs(pftools.open_results(each))
    ]
    texts = [TimedText(list(run.words()["word"]), run.node["time"].values) for _, run in runs]
    start, end = runs[0][1].node["window"].values[[0, -1]] + np.array([-0.5, 0.5]) * usual.window
    for file in sorted(options.textgrids.glob("*.TextGrid")):
        if file.stem != runs[0][1].name and len(texts) < len(runs) + options.stories:
            told = TimedText.of(Story(file.stem, read_transcript(file)))
            texts += [told] if told.times[-1] >= end else []
    windows = Windows.every(start, end, usual.window, options.step)
    cut = [one for text in texts for one in windows.cut(text)]
    vectors = embed(usual.embedding_model, cut, None).reshape(len(texts), len(windows.spans), -1)
    decoded, others, inside = *np.split(vectors, [len(runs)]), slice(windows.inside)

    p = np.array([p_against(others, text, windows, options.step) for text in texts[: len(runs)]])
    for (output, run), own, own_p in zip(runs, decoded, p, strict=True):
        ranks = [matching_ranks(own[inside] @ other[inside].T).mean() for other in others]
        print(
            f"{output} ({run.title}): mean rank {np.mean(ranks[:10]):.3f} against the first ten "
            f"stories and {np.mean(ranks):.3f} against all {len(others)}; mean p {own_p.mean():.2f}"
        )
    print_rates(p)


if __name__ == "__main__":
    main()
