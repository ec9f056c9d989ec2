"""How often the encoding tests reject on simulated null data, at several TRs.

python -m benchmarks.encoding_calibration [--datasets N] [--voxels N] [--cases NAME...]

A dataset is one test story of ten minutes. Two models predict it from slow features that are
unrelated to the responses. Responses and predictions all drift and answer the story's start.
In the last two cases they predict the responses equally well, so only the paired rows are nulls.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import zscore

from benchmarks.encoding_controls import rejections_in
from pftools.simulate.null import autocorrelated

SECONDS, FEATURES = 600, 30
CASES = {
    "TR 2": {},
    "TR 1": {"tr": 1},
    "TR 0.5": {"tr": 0.5},
    "changing noise": {"noise_change": 0.25},
    "equally good": {"signal": 1},
    "slow and quick": {"apart": 1},
}


def simulate(random, voxels, tr=2, noise_change=0, signal=0, apart=0):
    """Responses and two predictions, each (voxel, time), and the TR."""
    time = np.arange(tr / 2, SECONDS, tr)

    def slow(count, seconds):
        return autocorrelated(random, (len(time), count), np.exp(-tr / seconds)).T

    def from_features():
        # Of one size, or in each voxel one model would truly be the better.
        weights = random.standard_normal((voxels, FEATURES))
        return weights / np.linalg.norm(weights, axis=1, keepdims=True) @ slow(FEATURES, 6)

    responses = (slow(voxels, 3) + from_features() / 2) * np.exp(noise_change * slow(1, 50))
    common = 3 * (time / 6) * np.exp(1 - time / 6) + time / SECONDS + signal * from_features()
    own = [responses, from_features(), from_features()]
    if apart:  # each model has a part of the responses, of equal size and another pace
        lasting, brief = (apart * zscore(slow(voxels, seconds), axis=1) for seconds in (100, 1.5))
        own = [own[0] + lasting + brief, own[1] + lasting, own[2] + brief]
    return *((each + common).astype("f4") for each in own), tr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=400)
    parser.add_argument("--voxels", type=int, default=2000)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options, rates = parser.parse_args(), {}
    for name in options.cases:
        outcomes = [
            rejections_in(
                *simulate(np.random.default_rng(seed), options.voxels, **CASES[name]), seed
            )
            for seed in range(options.datasets)
        ]
        rates[name] = pd.DataFrame(outcomes).mean()
    print(pd.DataFrame(rates).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
