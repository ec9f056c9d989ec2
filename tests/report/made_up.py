"""Results trees built by hand, with one blob planted in the left hemisphere."""

import itertools

import numpy as np
import xarray as xr

from pftools.inference.clusters import cluster_table
from pftools.spaces import ParcelSpace, VolumeSpace
from pftools_schema.perspective import CORRECTED_MAPS
from pftools_schema.variables import NODES

PEAK = (-48.0, -24.0, 8.0)
PERMUTATIONS = 199
SEGMENTS = 40
# Each statistic's null mean, its null spread and its planted peak.
SCALES = {
    "r2_adj": (0.14, 0.03, 0.61),
    "accuracy": (0.5, 0.05, 0.95),
    "t": (0.0, 1.0, 8.25),
    "r": (0.0, 0.07, 0.58),
}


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


def made_up_results(
    space,
    groups=("affair", "paranoia"),
    models=("cheat", "para"),
    planted=("study",),
    select=True,
    without=(),
    text="She was not home yet.",
):
    """`planted` names the roles whose maps hold the blob; `without` names nodes to leave out."""
    rng = np.random.default_rng(0)
    if isinstance(space, ParcelSpace):
        away = 12.0 * np.abs(np.arange(space.size) - 1)
    else:
        away = np.linalg.norm(space.coordinates - PEAK, axis=1)
    blob, selected = np.exp(-((away / 20) ** 2)), (away < 45) & select
    controls = [f"control{index}" for index in range(len(groups))]
    variants = [*models, *controls]

    def maps(name, roles):
        mean, spread, peak = SCALES[CORRECTED_MAPS[name]]
        null = mean + spread * rng.normal(size=(len(roles), PERMUTATIONS, 200)).max(axis=-1)
        noise = spread * rng.uniform(-1, 1, (len(roles), space.size))
        signal = np.outer([role in planted for role in roles], blob)
        values = mean + signal * (peak - mean) + (1 - signal) * noise
        p = (1 + (null[:, None] >= values[..., None]).sum(axis=-1)) / (1 + PERMUTATIONS)
        null = null if select else null * np.nan
        return {
            CORRECTED_MAPS[name]: np.where(selected, values, np.nan),
            "p_fwer": np.where(selected, p, np.nan),
            "null_max": null,
            "null_max_labels": null - spread / 2,
            "null_mean": np.where(selected, mean + rng.normal(0, 0.01, noise.shape), np.nan),
            "variance_kept": [0.74] * len(roles),
        }

    def by_pair(name, size, **values):
        def joined(names):
            return [" vs ".join(some) for some in itertools.combinations(names, size)]

        roles = ["study"] * len(joined(models)) + ["control"] * len(joined(controls))
        values = {
            key: [by_role[int(role == "control")] for role in roles]
            for key, by_role in values.items()
        }
        values |= maps(name, roles) if name in CORRECTED_MAPS else {}
        coords = {"pair": joined(models) + joined(controls)}
        return node(name, coords, role=roles, groups=joined(groups) * 2, **values)

    distances = rng.gamma(2, 0.1, (2, SEGMENTS))
    per_group = np.ones((len(groups), 1))
    q = per_group * np.where(selected, 0.005, 0.5)
    membership = np.repeat(groups, 6)
    onsets = 4.0 * np.arange(SEGMENTS)
    progress = np.linspace(0.8, 1, len(variants))[:, None] * [0.5, 0.8, 1.0, 0.97]
    nodes = {
        "space": space.to_dataset(),
        "subjects": node(
            "subjects",
            {"subject": [f"s{index:02}" for index in range(len(membership))]},
            membership=membership,
            included=[True] * len(membership),
            usable_voxels=[space.size] * len(membership),
        ),
        "story": node("story", {}, onset=onsets, offset=onsets + 4, text=[text] * SEGMENTS),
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
            permutations=np.full(q.shape, PERMUTATIONS),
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
            null_r=rng.normal(0, 0.1, (2, PERMUTATIONS)),
        ).assign(
            rating=("segment", distances[0] + rng.normal(0, 0.25, SEGMENTS)), cronbach_alpha=0.83
        ),
    }
    nodes = {name: data for name, data in nodes.items() if name not in without}
    nodes["clusters"] = cluster_table(nodes, space, alpha=0.05, min_extent=1000, min_area=20)
    statistics = {
        "permutations": PERMUTATIONS,
        "seed": 7,
        "alpha": 0.05,
        "selection_q": 0.01,
        "selection_skip": 40.0,
        "cluster_extent": 1000.0,
        "cluster_area": 20.0,
    }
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
            "controls": [controls],
        },
        "notes": [],
        "versions": {"numpy": np.__version__},
    }
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **nodes})
