"""A study's answers to the compact bank against GPT-4's, where a question means about the same.

python -m benchmarks.question_agreement OUTPUT/answers/SPACE GPT4_ANSWERS

GPT-4's answers come by volume of ds003020, thresholded, so ours are resampled to those volumes.
Both then rise with the number of words, which is why r is also given net of the word rate.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import pftools
from pftools.encoding.datasets.lebel import FIRST_VOLUME, TR
from pftools.encoding.design import lanczos_weights
from pftools.encoding.stories import Grid
from pftools.language.questions.table import read_answer_table

# Our question, and words that single out GPT-4's. The pairing is model-written.
PAIRS = {
    "mention a place": "specific location",
    "name a city or country": "city, country",
    "describe a room or building": "environment or setting",
    "describe going somewhere": "journey",
    "say where something is": "spatial",
    "mention a time or date": "time or date",
    "say how long something took": "time mentioned",
    "mention a number": "contain a number",
    "describe a size or amount": "measurement",
    "quote what someone said": "direct speech",
    "describe people talking": "dialogue",
    "contain a negation": "negation",
    "name a person": "proper noun",
    "give a reason": "rationale",
    "describe how something looks": "experience or scene",
    "describe a sound": "describe a sound",
    "describe a touch or texture": "describe a texture",
    "describe a physical action": "physical action",
    "mention a physical object": "object or item",
    "mention food or drink": "food",
    "describe a relationship": "relationship",
    "express a strong emotion": "emotional intensity",
    "describe something bad happening": "negative emotional",
    "describe a thought": "reflection or thought",
    "express an opinion": "opinion",
    "express uncertainty": "ambiguity",
    "describe a plan or decision": "decision-making",
    "mention work or school": "profession",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers")
    parser.add_argument("gpt4_answers", type=Path)
    arguments = parser.parse_args()
    spans = pftools.open_results(arguments.answers)["spans"]
    table = read_answer_table(arguments.gpt4_answers)
    yes = spans["yes"].sel(question=[f"Does this {words}?" for words in PAIRS]).values
    stories = pd.Series(spans["span_story"].values.tolist())
    ours, rate, theirs = [], [], []
    for story, own in stories.groupby(stories).indices.items():
        rows = table.volumes[story]
        weights = lanczos_weights(spans["span_time"].values[own], Grid(FIRST_VOLUME, TR, len(rows)))
        ours.append(weights @ yes[own])
        rate.append(weights.sum(axis=1))
        theirs.append(table.values[rows])
    ours, rate, theirs = np.vstack(ours), np.concatenate(rate), np.vstack(theirs)
    basis = np.linalg.qr(np.vander(rate.astype(float), 2))[0]

    print(f"{len(rate):,} volumes\n\n| Does this … | GPT-4's | r | r net of word rate | AUC |")
    scores = []
    for answers, (question, words) in zip(ours.T, PAIRS.items(), strict=True):
        (at,) = [at for at, asked in enumerate(table.questions) if words in asked]
        pair = np.stack([answers, theirs[:, at]])
        net = pair - pair @ basis @ basis.T
        scores.append([np.corrcoef(pair)[0, 1], np.corrcoef(net)[0, 1], roc_auc_score(*pair[::-1])])
        print(f"| {question} | {words} | {' | '.join(f'{x:.2f}' for x in scores[-1])} |")
    print(f"| Median | | {' | '.join(f'{x:.2f}' for x in np.median(scores, axis=0))} |")


if __name__ == "__main__":
    main()
