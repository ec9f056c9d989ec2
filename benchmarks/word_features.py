"""Word features against a plain batched transformers pass over the same windows, in float32.

python -m benchmarks.word_features WORDS_FILE [--model NAME] [--layer 8]
"""

import argparse

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

import pftools
from benchmarks.timing import seconds
from pftools.language.word_states import WordReader


@torch.inference_mode()
def plain_pass(model, windows, layer, batch):
    states = []
    for start in range(0, len(windows), batch):
        some = windows[start : start + batch]
        hidden = model(
            input_ids=pad_sequence([window.tokens for window in some], True),
            attention_mask=pad_sequence([torch.ones_like(window.tokens) for window in some], True),
            output_hidden_states=True,
            use_cache=False,
        ).hidden_states[layer]
        states += [rows[window.positions] for rows, window in zip(hidden, some, strict=True)]
    return torch.cat(states).numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words_file")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--layer", type=int, default=8)
    arguments = parser.parse_args()
    words = list(pftools.read_words(arguments.words_file)["word"].str.lower())
    reader = WordReader(arguments.model, "cpu", torch.float32)
    model, windows = AutoModel.from_pretrained(arguments.model), list(reader.windows(words))
    found = {}

    def ours():
        found["ours"] = reader.states(words, [arguments.layer])[0]

    def plain(batch):
        found["plain"] = plain_pass(model, windows, arguments.layer, batch)

    own_time = seconds(ours, 2)
    plain_times = {batch: seconds(lambda batch=batch: plain(batch)) for batch in (8, 2)}
    print(f"{len(words):,} words in {len(windows)} windows: pftools {own_time:.2f} s")
    for batch, time in plain_times.items():
        print(f"transformers in batches of {batch}: {time:.2f} s, {time / own_time:.2f}×")
    print(f"Largest difference: {np.abs(found['ours'] - found['plain']).max():.1e}")


if __name__ == "__main__":
    main()
