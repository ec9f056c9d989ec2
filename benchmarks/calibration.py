"""How often each test rejects when there is nothing to find.

python -m benchmarks.calibration SEGMENT_TABLE RESULTS [--datasets 1000]

SEGMENT_TABLE is a CSV with `onset` and `end`. RESULTS is a study with two fine-tuned models and
at least as many segments, whose embeddings are used.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import pftools
from pftools.simulate.null import NULL_CASES, null_bold, null_ratings

LEVEL = 0.05
PERMUTATIONS = 199  # p ≤ 0.05 then has exactly that level


def rejections(case, segments, components, seed):
    """Which tests reject in one null dataset. `components` is by group, in one basis."""
    random = np.random.default_rng(seed)
    options = {"permutations": PERMUTATIONS, "seed": seed}
    distance = pftools.model_distance(components["a"], components["b"])

    unrelated = null_bold(case, segments, random, story=0)
    unrelated = unrelated[unrelated["group"] == "a"]
    isc = pftools.select_voxels(unrelated, q=LEVEL, max_permutations=2000, **options)
    ratings = null_ratings(segments, random)
    p = {
        "ISC, one voxel": isc["p"].dropna("voxel")[0, 0],
        "ISC, any voxel": isc["q"],
        "ratings": pftools.ratings_correlation(ratings, segments, distance, **options)["p"],
    }

    bold = null_bold(case, segments, random, story=0.8)
    bold = bold[:, pftools.select_voxels(bold, max_permutations=500, **options)["selected"].values]
    if bold.sizes["voxel"]:
        first = bold[bold["group"] == "a"]
        classified = pftools.classify_perspective(bold, segments, components, **options)
        p |= {
            "encoding": pftools.group_encoding(first, segments, components["a"], **options).p_fwer,
            "classification": classified["p_fwer"],
            "contrast": classified["t_p_fwer"],
            "distance": pftools.distance_correlation(bold, segments, distance, **options).p_fwer,
        }
    outcome = {test: int((values <= LEVEL).any()) for test, values in p.items()}
    return outcome | {"datasets with a selection": int(bold.sizes["voxel"] > 0)}


def count_rejections(case, segments, components, seeds, jobs=1):
    total = Counter()
    tasks = (delayed(rejections)(case, segments, components, seed) for seed in seeds)
    for outcome in Parallel(jobs)(tasks):
        total.update(outcome)
    return total


def study_components(output, segments=None):
    """The components of a finished study's own two models, as groups `a` and `b`."""
    results = pftools.open_results(output)
    stacked = results["embeddings"]["embedding"].rename(unit="component")[:, :segments]
    models = results.attrs["study"]["groups"].values()
    embeddings = {group: stacked.sel(model=name) for group, name in zip("ab", models, strict=True)}
    return pftools.reduce_embeddings(embeddings)


def null_parser(description, datasets):
    def segment_table(path):
        return pd.read_csv(path).rename(columns={"end": "offset"})

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("segments", metavar="SEGMENT_TABLE", type=segment_table)
    parser.add_argument("results")
    parser.add_argument("--datasets", type=int, default=datasets)
    parser.add_argument("--cases", nargs="+", choices=NULL_CASES, default=list(NULL_CASES))
    return parser


def main():
    arguments = null_parser(__doc__, 1000).parse_args()
    segments = arguments.segments
    components = study_components(arguments.results, len(segments))
    print(f"Rejections at {LEVEL} in {arguments.datasets} datasets", flush=True)
    for number, (name, case) in enumerate(NULL_CASES.items()):
        if name in arguments.cases:
            seeds = range(number * 10**6, number * 10**6 + arguments.datasets)
            print(name, dict(count_rejections(case, segments, components, seeds, -1)), flush=True)


if __name__ == "__main__":
    main()
