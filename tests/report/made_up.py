"""Results trees built by hand, with one blob planted in the left hemisphere."""

import itertools
from dataclasses import dataclass

import numpy as np
import xarray as xr

from pftools.inference.pvalues import familywise_p
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.lags import cross_correlation
from pftools.perspective.results import with_clusters
from pftools.spaces import ParcelSpace, VolumeSpace
from pftools_schema.perspective import statistic_of
from pftools_schema.variables import NODES

PEAK = (-48.0, -24.0, 8.0)
# Each statistic's null mean, its null spread and its planted peak.
SCALES = {
    "r2_adj": (0.14, 0.03, 0.61),
    "accuracy": (0.5, 0.05, 0.95),
    "t": (0.0, 1.0, 8.25),
    "r": (0.0, 0.07, 0.58),
}


@dataclass(frozen=True)
class Size:
    listeners: int = 6  # per group
    segments: int = 40
    permutations: int = 199
    controls: int = 1
    peaks: tuple = (PEAK,)
    reach: float = 45  # mm from a peak within which voxels are selected


SMALL = Size()


def brain(left_handed=False, xform_code=4, step=8):
    """An ellipsoid about the size of a brain, with a voxel at `PEAK`."""
    affine = np.diag([-step if left_handed else step, step, step, 1.0])
    affine[:3, 3] = (80 if left_handed else -72, -104, -56)
    shape = (160 // step, 184 // step, 144 // step)
    world = np.moveaxis(np.indices(shape), 0, -1) @ affine[:3, :3] + affine[:3, 3]
    mask = (((world - (0, -18, 12)) / (68, 84, 62)) ** 2).sum(axis=-1) < 1
    return VolumeSpace(mask, affine, xform_code)


def node(name, coords, **values):
    variables = {
        key: (each.dims, np.array(values[key], object if each.dtype == "str" else each.dtype))
        for key, each in NODES[name].items()
        if key in values
    }
    return xr.Dataset(variables, {key: np.array(text, object) for key, text in coords.items()})


def advantage(nodes):
    """Each control is beaten wherever the study's own map is significant."""
    roles = nodes["distance"]["role"].values
    own = np.resize(np.flatnonzero(roles == "study"), (roles == "control").sum())
    values = {"study_pair": nodes["distance"]["pair"].values[own]}
    for source, name in (("contrast", "t"), ("distance", "r")):
        values |= {
            name if key == name else f"{name}_{key}": array.values[own]
            for key, array in nodes[source].items()
        }
    values |= {"leaning": values["r"], "leaning_null_max": values["r_null_max"]}
    ratings = {"ratings_r": "partial_r", "ratings_p": "p", "ratings_null": "null_r"}
    values |= {name: nodes["ratings"][source].values[own] for name, source in ratings.items()}
    return node("advantage", {"pair": nodes["distance"]["pair"][roles == "control"]}, **values)


def regional(nodes, rng):
    own, rows = nodes["distance"].isel(pair=0), nodes["clusters"].to_dataframe()
    rows = rows[(rows["analysis"] == "distance") & (rows["map"] == own["pair"].item())][:6]
    peaks = list(rows["peak_voxel"]) or [np.nanargmax(own["r"].values)]
    series = own["model_distance"].values + rng.normal(0, 0.2, (len(peaks), own.sizes["segment"]))
    by_lag = [cross_correlation(own["model_distance"].values, row) for row in series]
    return node(
        "regional",
        {},
        site_pair=[own["pair"].item()] * len(peaks),
        peak_voxel=peaks,
        voxels=list(rows["voxels"]) or [1],
        is_cluster=[not rows.empty] * len(peaks),
        neural_distance=series,
    ).assign(cross_correlation=xr.concat(by_lag, "site"))


def made_up_results(
    space,
    groups=("affair", "paranoia"),
    models=("cheat", "para"),
    planted=("study",),
    select=True,
    without=(),
    text="She was not home yet.",
    size=SMALL,
):
    """`planted` names the roles whose maps hold the blob; `without` names nodes to leave out."""
    rng = np.random.default_rng(0)
    if isinstance(space, ParcelSpace):
        away = 12.0 * np.abs(np.arange(space.size) - 1)
    else:
        away = np.linalg.norm(space.coordinates[:, None] - size.peaks, axis=2).min(axis=1)
    blob, selected = np.exp(-((away / 20) ** 2)), (away < size.reach) & select
    others = [f"control{index}" for index in range(len(groups) + size.controls - 1)]
    controls = [others[at : at + len(groups)] for at in range(size.controls)]
    variants = [*models, *others]

    def maps(name, roles):
        mean, spread, peak = SCALES[statistic_of(name)]
        null = mean + spread * rng.normal(size=(len(roles), size.permutations, 200)).max(axis=-1)
        noise = spread * rng.uniform(-1, 1, (len(roles), space.size))
        signal = np.outer([role in planted for role in roles], blob)
        values = mean + signal * (peak - mean) + (1 - signal) * noise
        p = familywise_p(values, null)
        null = null if select else null * np.nan
        return {
            statistic_of(name): np.where(selected, values, np.nan),
            "p_fwer": np.where(selected, p, np.nan),
            "null_max": null,
            "null_max_labels": null - spread / 2,
            "null_mean": np.where(selected, mean + rng.normal(0, 0.01, noise.shape), np.nan),
            "variance_kept": [0.74] * len(roles),
        }

    def by_pair(name, at_once, **values):
        def joined(names):
            return [" vs ".join(some) for some in itertools.combinations(names, at_once)]

        pairs = [pair for names in (models, *controls) for pair in joined(names)]
        roles = ["study" if pair in joined(models) else "control" for pair in pairs]
        values = {
            key: [by_role[int(role == "control")] for role in roles]
            for key, by_role in values.items()
        }
        values |= maps(name, roles) if name in ANALYSES else {}
        compared = joined(groups) * (1 + size.controls)
        return node(name, {"pair": pairs}, role=roles, groups=compared, **values)

    distances = rng.gamma(2, 0.1, (2, size.segments))
    per_group = np.ones((len(groups), 1))
    q = per_group * np.where(selected, 0.005, 0.5)
    membership = np.repeat(groups, size.listeners)
    subjects = [f"s{index:02}" for index in range(len(membership))]
    onsets = 4.0 * np.arange(size.segments)
    progress = np.linspace(0.8, 1, len(variants))[:, None] * [0.5, 0.8, 1.0, 0.97]
    nodes = {
        "space": space.to_dataset(),
        "subjects": node(
            "subjects",
            {"subject": subjects},
            membership=membership,
            included=[True] * len(membership),
            usable_voxels=[space.size] * len(membership),
        ),
        "story": node("story", {}, onset=onsets, offset=onsets + 4, text=[text] * size.segments),
        "finetuning": node(
            "finetuning",
            {"model": variants, "task": variants},
            accuracy=0.52 + np.diag(np.linspace(0.41, 0.35, len(variants))),
            test_documents=[90] * len(variants),
            chance=[0.5] * len(variants),
            learned=[True] * len(variants),
            best_epoch=[3] * len(variants),
            train_loss=1.1 - progress,
            dev_accuracy=0.45 + progress / 2,
        ),
        "isc": node(
            "isc",
            {"group": groups},
            isc=0.5 * np.exp(-((away / 40) ** 2)) + rng.normal(0, 0.02, q.shape),
            p=q,
            q=q,
            permutations=np.full(q.shape, size.permutations),
            selected=selected,
        ),
        "group_encoding": node(
            "group_encoding",
            {"group": groups},
            group_model=models,
            **maps("group_encoding", ["study"] * len(groups)),
        ),
        "classification": by_pair("classification", len(groups)),
        "contrast": by_pair("contrast", 2),
        "distance": by_pair("distance", 2, model_distance=distances, r_with_study=(1, 0.12)),
        "ratings": by_pair(
            "ratings",
            2,
            r=(0.47, 0.06),
            partial_r=(0.39, -0.03),
            p=(0.005, 0.62),
            null_r=rng.normal(0, 0.1, (2, size.permutations)),
        ).assign(
            rating=("segment", distances[0] + rng.normal(0, 0.25, size.segments)),
            cronbach_alpha=0.83,
        ),
    }
    own_group = np.repeat(np.arange(len(groups)), size.listeners)[:, None]
    guesses = rng.integers(len(groups), size=(1 + size.controls, len(subjects), space.size))
    guesses[0, 1:] = np.where(blob > 0.1, own_group, guesses[0])[1:]  # the first is left to chance
    predicted = ("pair", "subject", "voxel"), np.where(selected, guesses, -1).astype("int8")
    nodes["classification"] = nodes["classification"].assign(predicted=predicted)
    nodes["classification"].coords["subject"] = nodes["subjects"]["subject"]
    by_lag = [cross_correlation(row, nodes["ratings"]["rating"].values) for row in distances]
    of_role = [by_lag[role == "control"] for role in nodes["ratings"]["role"].values.tolist()]
    nodes["ratings"]["cross_correlation"] = xr.concat(of_role, "pair")
    nodes["advantage"] = advantage(nodes)
    shifts = np.arange(-6, 7)
    by_shift = rng.uniform(0.2, 0.3, (len(subjects), 1)) * np.exp(-((shifts / 2) ** 2))
    nodes["quality"] = node(
        "quality",
        {"subject": subjects},
        isc=by_shift[:, 6],
        isc_by_shift=by_shift,
        best_shift=[0] * len(subjects),
        spikes=rng.uniform(0, 0.03, len(subjects)),
    ).assign_coords(shift=shifts)
    nodes = {name: data for name, data in nodes.items() if name not in without}
    statistics = {
        "permutations": size.permutations,
        "seed": 7,
        "alpha": 0.05,
        "selection_q": 0.01,
        "selection_skip": 40.0,
        "cluster_extent": 1000.0,
        "cluster_area": 20.0,
    }
    nodes = with_clusters(nodes, statistics)
    if "distance" in nodes and select:
        nodes["regional"] = regional(nodes, rng)
    attrs = {
        "kind": "perspective",
        "name": "A made-up study",
        "format_version": 1,
        "pftools_version": "0.1.0",
        "synthetic": True,
        "study": {
            "statistics": statistics,
            "models": {"base": "tiny-bert", "components": 16, "training": {"learning_rate": 0.001}},
            "groups": dict(zip(groups, models, strict=True)),
            "controls": controls,
        },
        "notes": [],
        "provenance": {
            "written": "2027-01-04 12:00 UTC",
            "platform": "Linux x86_64",
            "inputs": {"/data/segments.tsv": "sha256:" + "ab" * 32},
            "models": {"tiny-bert": "0123456789abcdef"},
            "timings": [{"title": "Distance", "seconds": 12.34}, {"title": "ISC", "seconds": None}],
        },
        "versions": {"numpy": np.__version__},
    }
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **nodes})
