"""How often a decoded text is above chance when only its word times are right.

    python -m benchmarks.decoding_calibration TEXTGRIDS [--runs N]

Speech fills 40% of each run. Six references and six decoded texts share its times, and each takes
its words from a random place in another real story.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.decoding_controls import p_against, print_rates
from pftools.decoding.evaluation.metrics import embed
from pftools.decoding.evaluation.windows import TimedText, Windows
from pftools.decoding.settings import EvaluationOptions
from pftools.encoding.datasets.lebel import read_transcript
from pftools.encoding.stories import Story

SECONDS, STEP, TEXTS = 400, 5, 6


def one_run(stories, random):
    pace, *chosen = (stories[at] for at in random.permutation(len(stories))[: 2 * TEXTS + 1])
    times, is_spoken = pace.times[pace.times < SECONDS], random.random(SECONDS // 10) < 0.4
    times = times[is_spoken[(times // 10).astype(int)]]
    texts = [
        TimedText(np.resize(np.roll(each.words, random.integers(9999)), len(times)), times)
        for each in chosen
    ]
    usual = EvaluationOptions()
    every = Windows.every(0, SECONDS, usual.window, STEP)
    windows = Windows(0, SECONDS, every.spans[[bool(text) for text in every.cut(texts[0])]])
    references = [embed(usual.embedding_model, windows.cut(each), None) for each in texts[:TEXTS]]
    return [p_against(references, each, windows, STEP) for each in texts[TEXTS:]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("textgrids", type=Path)
    parser.add_argument("--runs", type=int, default=12)
    options = parser.parse_args()
    files = sorted(options.textgrids.glob("*.TextGrid"))
    stories = [TimedText.of(Story(file.stem, read_transcript(file))) for file in files]
    stories = [story for story in stories if story.times[-1] >= SECONDS]
    print_rates(np.array([one_run(stories, np.random.default_rng(n)) for n in range(options.runs)]))


if __name__ == "__main__":
    main()
