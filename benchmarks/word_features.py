"""Word features against a plain batched transformers pass over the same windows.

python -m benchmarks.word_features WORDS_FILE [--model NAME] [--layer 8] [--precision bfloat16]

Both sides have one precision, and a GPU where there is one. Each has a process of its own, because
pftools changes how torch's threads wait.
"""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import pftools
from benchmarks.timing import PRECISIONS, matrix_product_rate, seconds
from pftools.encoding.kernels.scores import correlation


def with_pftools(model, words, layer, precision):
    from pftools.language import word_states
    from pftools.language.layers import layer_stack

    reader = word_states.WordReader(model, precision=getattr(word_states.torch, precision))
    windows = [(window.tokens.tolist(), window.positions) for window in reader.windows(words)]
    states = reader.states(words, [layer])[0]
    blocks = layer_stack(reader.pretrained.model)[:layer]
    weights = [getattr(each, "weight", None) for block in blocks for each in block.modules()]
    per_token = 2 * sum(weight.numel() for weight in weights if weight is not None)
    operations = per_token * sum(len(tokens) for tokens, _ in windows)
    return seconds(lambda: reader.states(words, [layer]), 2), states, windows, operations


def with_transformers(name, windows, layer, precision):
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from transformers import AutoModel

    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = AutoModel.from_pretrained(name, dtype=precision).to(device)

    @torch.inference_mode()
    def plain_pass(batch):
        states = []
        for start in range(0, len(windows), batch):
            tokens = [torch.tensor(ids, device=device) for ids, _ in windows[start : start + batch]]
            hidden = model(
                input_ids=pad_sequence(tokens, True),
                attention_mask=pad_sequence(list(map(torch.ones_like, tokens)), True),
                output_hidden_states=True,
                use_cache=False,
            ).hidden_states[layer]
            states += [rows[at] for rows, (_, at) in zip(hidden, windows[start:], strict=False)]
        return torch.cat(states).float().cpu().numpy()

    states = plain_pass(2)
    return {batch: seconds(lambda batch=batch: plain_pass(batch), 2) for batch in (2, 8)}, states


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words_file")
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--layer", type=int, default=8)
    parser.add_argument("--precision", default="float32", choices=PRECISIONS)
    arguments = parser.parse_args()
    os.environ.pop("OMP_WAIT_POLICY", None)
    words = list(pftools.read_words(arguments.words_file)["word"].str.lower())
    options = arguments.layer, arguments.precision
    own_time, ours, windows, operations = in_own_process(
        with_pftools, arguments.model, words, *options
    )
    times, plain = in_own_process(with_transformers, arguments.model, windows, *options)
    print(f"{len(words):,} words in {len(windows)} windows: pftools {own_time:.3g} s")
    print(f"Its weights' products alone need {operations / matrix_product_rate():.2f} s in NumPy")
    for batch, time in times.items():
        print(f"transformers in batches of {batch}: {time:.3g} s, {time / own_time:.2f}×")
    print(f"Largest difference: {np.abs(ours - plain).max():.1e}")
    if arguments.precision != "float32":
        exact = in_own_process(with_pftools, arguments.model, words, arguments.layer, "float32")[1]
        print(f"A unit's least r with float32: {correlation(ours.T, exact.T).min():.4f}")


if __name__ == "__main__":
    main()
