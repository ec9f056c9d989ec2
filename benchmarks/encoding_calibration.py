"""How often the encoding tests reject on simulated null data, at several TRs.

python -m benchmarks.encoding_calibration [--datasets N] [--voxels N] [--cases NAME...]

A dataset is one test story of ten minutes. Two models predict it from slow features that are
unrelated to the responses. Responses and predictions all drift and answer the story's start.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.encoding_controls import rejections_in
from pftools.simulate.null import autocorrelated

SECONDS, FEATURES = 600, 30
# The TR, and the SD over time of the log noise level.
CASES = {"TR 2": (2, 0), "TR 1": (1, 0), "TR 0.5": (0.5, 0), "changing noise": (2, 0.25)}


def simulate(random, voxels, tr, noise_change):
    """Responses and two predictions, each (voxel, time)."""
    time = np.arange(tr / 2, SECONDS, tr)

    def slow(count, seconds):
        return autocorrelated(random, (len(time), count), np.exp(-tr / seconds)).T

    def from_features():
        return random.standard_normal((voxels, FEATURES)) @ slow(FEATURES, 6) / np.sqrt(FEATURES)

    responses = (slow(voxels, 3) + from_features() / 2) * np.exp(noise_change * slow(1, 50))
    common = 3 * (time / 6) * np.exp(1 - time / 6) + time / SECONDS
    return [(each + common).astype("f4") for each in (responses, from_features(), from_features())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=400)
    parser.add_argument("--voxels", type=int, default=2000)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options, rates = parser.parse_args(), {}
    for name in options.cases:
        tr, change = CASES[name]
        outcomes = [
            rejections_in(
                *simulate(np.random.default_rng(seed), options.voxels, tr, change), tr, seed
            )
            for seed in range(options.datasets)
        ]
        rates[name] = pd.DataFrame(outcomes).mean()
    print(pd.DataFrame(rates).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
