"""The methods as the paper words them: float64, one voxel and one permutation at a time.

Only the random numbers are the product's, so that nulls can be compared value by value.
"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import signal, stats

from pftools.inference.surrogates import phase_steps, shuffled_labels


def make_study(seed=0, sizes=(5, 7), voxels=5, volumes=61, segments=22, components=3):
    """BOLD with a shared signal, uneven segments with gaps, and an embedding per group."""
    random = np.random.default_rng(seed)
    names = list("abcd"[: len(sizes)])
    values = random.standard_normal((sum(sizes), voxels, volumes))
    values += 0.5 * random.standard_normal((voxels, volumes)) + np.linspace(0, 2, volumes)
    coords = {
        "subject": [f"s{number:02}" for number in range(sum(sizes))],
        "group": ("subject", random.permutation(np.repeat(names, sizes))),
        "time": 1.5 * (np.arange(volumes) + 0.5),
    }
    edges = np.cumsum([0, *random.uniform(0.3, 2, segments)])
    edges *= 1.5 * volumes / edges[-1]
    table = pd.DataFrame({"onset": edges[:-1], "offset": edges[1:] - 0.1 * np.diff(edges)})
    embeddings = {
        name: xr.DataArray(
            random.standard_normal((segments, components)), dims=("segment", "component")
        )
        for name in names
    }
    return xr.DataArray(values, coords, ("subject", "voxel", "time")), table, embeddings


def voxels_of(bold):
    """For each voxel, the z-scored series of the subjects who have data there, by position."""
    for series in bold.transpose("voxel", "subject", "time").values.astype(float):
        yield {
            at: stats.zscore(signal.detrend(one))
            for at, one in enumerate(series)
            if np.isfinite(one).all() and np.ptp(one) > 0
        }


def surrogate(series, analysis, name, k, seed):
    steps = phase_steps(seed, analysis, name, range(k, k + 1), len(series))[0]
    return np.fft.irfft(np.fft.rfft(series) * np.exp(2j * np.pi * steps / 256), len(series))


def labels_of(bold, analysis, k, seed):
    subjects = list(bold["subject"].values)
    return shuffled_labels(seed, analysis, subjects, bold["group"].values, range(k, k + 1))[0]


def segment_means(series, bold, segments):
    centres = bold["time"].values
    half = (centres[1] - centres[0]) / 2
    return np.array(
        [
            np.average(
                series,
                weights=[max(0, min(end, t + half) - max(start, t - half)) for t in centres],
            )
            for start, end in zip(segments["onset"], segments["offset"], strict=True)
        ]
    )


def adjusted_r2(values, embedding):
    design = np.column_stack([np.ones(len(values)), embedding])
    residual = values - design @ np.linalg.lstsq(design, values)[0]
    return 1 - residual @ residual / (len(values) - np.linalg.matrix_rank(design)) / values.var(
        ddof=1
    )


def leave_one_out_isc(bold):
    return [
        np.tanh(
            np.mean(
                [
                    np.arctanh(np.corrcoef(own, sum(voxel.values()) - own)[0, 1])
                    for own in voxel.values()
                ]
            )
        )
        for voxel in voxels_of(bold)
    ]


def levelled(series):
    time = np.arange(len(series))
    knots = np.linspace(0, time[-1], round(len(series) / 12) + 1)
    nearness = [np.clip(1 - abs(time - knot) / knots[1], 0, None) for knot in knots]
    power = np.array([np.average(series**2, weights=weights) for weights in nearness])
    return signal.detrend(series * np.interp(time, knots, (power + 0.1) ** -0.5))


def pairwise_isc(bold, k, seed):
    names = bold["subject"].values
    for voxel in voxels_of(bold):
        r = np.corrcoef(
            [surrogate(levelled(one), "isc", names[at], k, seed) for at, one in voxel.items()]
        )
        yield r[np.triu_indices(len(r), 1)].mean()


def group_encoding(bold, segments, embedding, k, seed):
    name = "\n".join(bold["subject"].values)
    for voxel in voxels_of(bold):
        mean = np.mean(list(voxel.values()), axis=0)
        held = len(mean) // 4  # these stories are too short to keep 40 s
        mean[held:] = surrogate(mean[held:], "encoding", name, k, seed)
        yield adjusted_r2(segment_means(mean, bold, segments), embedding)


def subject_fits(bold, segments, embeddings):
    """For each voxel, a table of adjusted R²: subject position × group."""
    return [
        pd.DataFrame(
            [
                {
                    g: adjusted_r2(segment_means(one, bold, segments), e)
                    for g, e in embeddings.items()
                }
                for one in voxel.values()
            ],
            index=list(voxel),
        )
        for voxel in voxels_of(bold)
    ]


def accuracy(bold, fits, k, seed):
    labels = labels_of(bold, "labels", k, seed)
    for fit in fits:
        truth, guess = labels[fit.index], fit.idxmax(axis=1).to_numpy()
        yield np.mean([np.mean(guess[truth == group] == group) for group in fit])


def contrast(bold, fits, k, seed):
    labels = labels_of(bold, "labels", k, seed)
    for fit in fits:
        gain, truth = (fit["a"] - fit["b"]).to_numpy(), labels[fit.index]
        yield stats.ttest_ind(gain[truth == "a"], gain[truth == "b"]).statistic


def distance(bold, segments, model_distance, phase_k, label_k, seed):
    labels, name = labels_of(bold, "distance labels", label_k, seed), "\n".join(bold.subject.values)
    for voxel in voxels_of(bold):
        a, b = (np.mean([x for at, x in voxel.items() if labels[at] == g], axis=0) for g in "ab")
        difference = surrogate(a - b, "distance", name, phase_k, seed)
        yield stats.pearsonr(np.abs(segment_means(difference, bold, segments)), model_distance)[0]


def permuted(statistic, permutations):
    """The observed values, the null (permutation, voxel), and the family-wise p."""
    observed, *null = (np.array(list(statistic(k))) for k in range(permutations + 1))
    reached = np.max(null, axis=1)[:, None] >= observed - 1e-12
    return observed, np.array(null), (1 + reached.sum(axis=0)) / (1 + permutations)
