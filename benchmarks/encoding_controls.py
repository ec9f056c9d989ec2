"""Negative controls of a study on real data: shifted transcripts, and mismatched stories.

python -m benchmarks.encoding_controls STUDY_FILE SPACE, after running that study.
"""

import argparse
from dataclasses import replace
from itertools import permutations

import numpy as np

import pftools
from pftools.encoding.datasets.lebel import TR
from pftools.encoding.design import Scaling, delayed, resample
from pftools.encoding.feature_stages import plan_extraction, read_events
from pftools.encoding.kernels.scores import correlation, z_scored
from pftools.encoding.scoring import compare_predictions, score_predictions
from pftools.store.stages import Cache
from pftools_flows.encoding.plan import plan_encoding
from pftools_flows.study import load_study

SHIFT, LEVEL, PERMUTATIONS = 60.0, 0.05, 199
CONTROLS = ("shifts", "pairs")
HELD_OUT = 25  # stories for the mismatched pairs, which the model is not trained on


def predict(study, space, train, test, responses, shift=0.0, wrap=False):
    """Each test story's (voxel, time) predictions, with every word `shift` seconds late.

    With `wrap`, the words that this pushes past the end open the story.
    """
    rows = []
    for each in (*train, *test):
        layers = plan_extraction(Cache(study.cache), space, each.story).find()
        events = [read_events(stored) for stored in layers.values()]
        period = each.story.words["offset"].max() if wrap else np.inf
        late = [replace(one, times=(one.times + shift) % period) for one in events]
        rows.append(resample(late, each.grid))
    scaling = Scaling.fit(rows[: len(train)], space.components)
    x = [delayed(scaling.apply(own), study.ridge.delays_at(train[0].grid.tr)) for own in rows]
    stories = np.repeat(range(len(train)), [each.grid.volumes for each in train])
    y = np.vstack([responses[each.story.name] for each in train])
    model = pftools.RidgeCV(fit_intercept=False).fit(np.vstack(x[: len(train)]), y, stories)
    return [model.predict(own).T for own in x[len(train) :]]


def rejections_in(y, a, b, tr, seed):
    """Of each test, for (voxel, time) responses and two predictions."""
    options = {
        "volumes": {"story": y.shape[1]},
        "tr": tr,
        "permutations": PERMUTATIONS,
        "seed": seed,
    }
    scored = score_predictions(y, {"a": a}, **options)
    paired = compare_predictions(y, {"a": a, "b": b}, pairs=[["a", "b"]], **options)
    return {
        "per voxel": float((scored["p"] <= LEVEL).mean()),
        "any q": bool((scored["q"] <= LEVEL).any()),
        "family-wise": bool((scored["p_fwer"] <= LEVEL).any()),
        "paired, per voxel": float((paired["difference_p"] <= LEVEL).mean()),
        "paired, family-wise": bool((paired["difference_p_fwer"] <= LEVEL).any()),
        "paired, mean": bool((paired["mean_difference_p"] <= LEVEL).any()),
    }


def rejections(responses, predictions, voxels):
    """One story's responses against the next two stories' predictions, over all such pairs."""
    outcomes = []
    for seed, (heard, other) in enumerate(permutations(range(len(responses)), 2)):
        third = next(
            at % len(responses) for at in (other + 1, other + 2) if at % len(responses) != heard
        )
        series = responses[heard], predictions[other], predictions[third]
        volumes = min(each.shape[1] for each in series)
        outcomes.append(rejections_in(*(each[voxels, :volumes] for each in series), TR, seed))
    return len(outcomes), {key: np.mean([one[key] for one in outcomes]) for key in outcomes[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study_file")
    parser.add_argument("space")
    parser.add_argument("--controls", nargs="+", choices=CONTROLS, default=CONTROLS)
    arguments = parser.parse_args()
    plan = plan_encoding(load_study(arguments.study_file))
    study, first = plan.study, plan.subjects[0]
    space = study.features[arguments.space]
    # Everybody heard the same stories, so their voxels can stand side by side in one fit.
    responses = {
        same[0].story.name: np.hstack([z_scored(next(each.read_runs())) for each in same])
        for same in zip(*(subject.recordings for subject in plan.subjects), strict=True)
    }
    owner = np.repeat(
        [one.name for one in plan.subjects], [one.space.size for one in plan.subjects]
    )

    recorded = np.vstack([responses[each.story.name] for each in first.test]).T
    # Without wrapping, every story opens with silence, which marks the response to any start.
    spoken = np.concatenate([each.grid.times > SHIFT + 10 for each in first.test])
    for wrap in (True, False) if "shifts" in arguments.controls else ():
        shifted = np.hstack(predict(study, space, first.train, first.test, responses, SHIFT, wrap))
        r = correlation(recorded, shifted), correlation(recorded[:, spoken], shifted[:, spoken])
        for name in dict.fromkeys(owner):
            print(
                f"{name}, words {SHIFT:g} s late, {'' if wrap else 'not '}wrapped: mean r "
                f"{r[0][owner == name].mean():.4f}; {r[1][owner == name].mean():.4f} after "
                f"{SHIFT + 10:g} s",
                flush=True,
            )
    if "pairs" not in arguments.controls:
        return
    train, held = first.train[HELD_OUT:], first.train[:HELD_OUT]
    predictions = predict(study, space, train, held, responses)
    for name in dict.fromkeys(owner):
        heard = [responses[each.story.name].T for each in held]
        pairs, rates = rejections(heard, predictions, owner == name)
        listed = "; ".join(f"{test} {rate:.1%}" for test, rate in rates.items())
        print(f"{name}, rejections at {LEVEL} in {pairs} mismatched pairs: {listed}", flush=True)


if __name__ == "__main__":
    main()
