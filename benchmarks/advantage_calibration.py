"""How often the study's pair is found better than a control that is just as good, or worse.

python -m benchmarks.advantage_calibration SEGMENT_TABLE RESULTS [--datasets 500]

SEGMENT_TABLE is a CSV with `onset` and `end`. RESULTS is a study with a control of two other
models and at least as many segments, whose embeddings are used.
"""

from collections import Counter

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import brentq

import pftools
from benchmarks.calibration import LEVEL, PERMUTATIONS, null_parser
from pftools.perspective.advantage import advantage
from pftools.perspective.kernels.regression import regression_basis
from pftools.perspective.kernels.segments import overlap_weights
from pftools.perspective.ratings import net_of_timing
from pftools.simulate.null import NULL_CASES, autocorrelated, null_bold, null_ratings

# What the groups' differences and the ratings follow. Only the last is no null.
EFFECTS = ("neither pair", "something else", "both pairs alike", "the study's pair")


def fit_effects(model_sets, effect):
    """(group, segment) responses that lean towards each group's own model."""
    bases = [regression_basis(model.values) for models in model_sets for model in models]
    first, second, third, fourth = (basis[:rank].T @ basis[:rank] for basis, rank in bases)
    responses = []
    for side in (1, -1):
        study, control = side * (first - second), side * (third - fourth)
        lean, other = (np.linalg.eigh(form).eigenvectors[:, -1] for form in (study, control))

        def mixed(angle, lean=lean, other=other):
            return np.cos(angle) * lean + np.sin(angle) * other

        def surplus(angle, form=study - control):
            return mixed(angle) @ form @ mixed(angle)

        response = mixed(brentq(surplus, 0, np.pi / 2) if effect == "both pairs alike" else 0)
        responses.append(response / response.std())
    return np.array(responses)


def divergence(unit, effect):
    """A series that correlates equally with two unit series, or follows the first."""
    series = unit.sum(axis=0) if effect == "both pairs alike" else unit[0]
    return series / series.std()


def rejections(case, effect, segments, model_sets, leanings, seed):
    random = np.random.default_rng(seed)
    ratings = null_ratings(segments, random)
    bold = null_bold(case, segments, random, story=0.8 * (effect in EFFECTS[:2]))
    group = (bold["group"] == "b").values.astype(int)

    def test(bold):
        options = {"permutations": PERMUTATIONS, "seed": seed}
        return advantage(bold, segments, "ab", model_sets, ratings, **options)

    if effect == "neither pair":
        fits = parted = test(bold)
    elif effect == "something else":
        own = autocorrelated(random, (bold.sizes["time"], 2 * bold.sizes["voxel"]), 0.7)
        fits = parted = test(bold + 0.6 * own.T.reshape(2, *bold.shape[1:])[group])
    else:
        times = [segments[name].to_numpy() for name in ("onset", "offset")]
        weights = overlap_weights(*times, bold["time"].values)
        on_volumes = np.linalg.pinv(weights / weights.sum(axis=1, keepdims=True), rtol=0.1).T
        distances = np.array([pftools.model_distance(*models).values for models in model_sets])
        centred = distances - distances.mean(axis=1, keepdims=True)
        size = divergence(centred / np.linalg.norm(centred, axis=1, keepdims=True), effect)
        apart = (size - size.min()) * random.choice([-1, 1], len(size))
        ratings += 0.5 * divergence(net_of_timing(distances, segments), effect)[:, None]
        fits = test(bold + 0.25 * (leanings @ on_volumes)[group, None])
        parted = test(bold + 0.1 * np.outer(1 - 2 * group, apart @ on_volumes)[:, None])
    p = {"contrast": fits["t_p_fwer"], "distance": parted["r_p_fwer"], "ratings": fits["ratings_p"]}
    return {name: int((values <= LEVEL).any()) for name, values in p.items()}


def count_rejections(case, effect, segments, model_sets, seeds, jobs=1):
    arguments = (case, effect, segments, model_sets, fit_effects(model_sets, effect))
    total = Counter()
    for outcome in Parallel(jobs)(delayed(rejections)(*arguments, seed) for seed in seeds):
        total.update(outcome)
    return total


def main():
    parser = null_parser(__doc__, 500)
    parser.add_argument("--effects", nargs="+", choices=EFFECTS, default=EFFECTS)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    results = pftools.open_results(arguments.results)
    stacked = results["embeddings"]["embedding"].rename(unit="component")
    segments, study = arguments.segments[: stacked.sizes["segment"]], results.attrs["study"]
    model_sets = [
        list(
            pftools.reduce_embeddings(
                {name: stacked.sel(model=name)[: len(segments)] for name in names},
                study["models"]["components"],
            ).values()
        )
        for names in (study["groups"].values(), study["controls"][-1])
    ]
    print(f"Rejections at {LEVEL} in {arguments.datasets} datasets", flush=True)
    for number, (name, case) in enumerate(NULL_CASES.items()):
        for effect in arguments.effects if name in arguments.cases else []:
            seeds = range(number * 10**6, number * 10**6 + arguments.datasets)
            counts = count_rejections(case, effect, segments, model_sets, seeds, arguments.jobs)
            print(f"{name}; {effect}: {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
