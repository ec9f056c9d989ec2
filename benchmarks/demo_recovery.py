"""Simulate the demo's listeners again under many seeds, and score what the study finds.

python -m benchmarks.demo_recovery DEMO_FOLDER [--seeds 20], after `pftools demo DEMO_FOLDER`.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import xarray as xr

import pftools
from pftools.inference.clusters import cluster_table
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.listeners import as_listeners
from pftools.perspective.study import StudyTests, on_full_axis
from pftools.simulate import demo, texts
from pftools.simulate.listeners import REGIONS, effect_mask, region_mask, simulate_listeners
from pftools.spaces import restore_space

# The effect that each analysis should find.
SOUGHT = {
    "group_encoding": "perspective",
    "classification": "perspective",
    "contrast": "perspective",
    "distance": "divergence",
}


def simulated_clusters(results, seed):
    """The selection and the cluster table of the demo study with other listeners."""
    space, study = restore_space(results["space"].to_dataset()), results.attrs["study"]
    stacked = results["embeddings"]["embedding"].rename(unit="component")
    embeddings = {one["model"].item(): one.drop_vars("model") for one in stacked}
    segments, time, effects = demo.demo_segments(), demo.demo_time(), demo.demo_effects(embeddings)
    scans = simulate_listeners(space, segments, time, effects, demo.GROUPS, seed)
    coords = {"group": ("subject", np.take(texts.PERSPECTIVES, demo.GROUPS)), "time": time}
    bold = xr.DataArray(np.stack(list(scans)), coords, ("subject", "voxel", "time"))
    bold = bold.sel(time=slice(0, segments["offset"].max() + demo.TR / 2))
    selected = pftools.select_voxels(bold, seed=seed)["selected"].values
    listeners = as_listeners(bold).at_voxels(np.flatnonzero(selected))
    tests = StudyTests(
        segments, embeddings, study["groups"], study["controls"], demo.COMPONENTS, seed=seed
    )
    nodes = {
        node: on_full_axis(ANALYSES[node].test(tests, listeners, pftools.Execution()), space.size)
        for node in SOUGHT
    }
    statistics = study["statistics"]
    clusters = cluster_table(nodes, space, statistics["alpha"], statistics["cluster_extent"])
    return selected, clusters.to_dataframe()


def score(space, selected, clusters):
    """For each planted region whether it was found, and for each map whether it erred."""
    outcome = {
        f"selected: {region.name}": selected[region_mask(space, region)].mean() > 0.5
        for region in REGIONS
    }
    # The groups truly differ in both kinds of region, whichever test shows it.
    planted = effect_mask(space, "perspective", "divergence")
    own_pair, control = " vs ".join(texts.PERSPECTIVES), " vs ".join(texts.CONTROLS)
    for node, effect in SOUGHT.items():
        found = clusters[clusters["analysis"] == node]
        for label in texts.PERSPECTIVES if node == "group_encoding" else [own_pair]:
            peaks = found.loc[found["map"] == label, "peak_voxel"].to_numpy()
            for region in (region for region in REGIONS if region.effect == effect):
                hit = region_mask(space, region)[peaks].any()
                outcome[f"found: {node}, {label}, {region.name}"] = hit
            outcome[f"cluster elsewhere: {node}, {label}"] = not planted[peaks].all()
        if node != "group_encoding":
            outcome[f"any control cluster: {node}"] = (found["map"] == control).any()
    return {name: int(happened) for name, happened in outcome.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo_folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    results, total = pftools.open_results(arguments.demo_folder / "results"), Counter()
    space = restore_space(results["space"].to_dataset())
    for seed in range(1, arguments.seeds + 1):
        total.update(score(space, *simulated_clusters(results, seed)))
    for name in sorted(total):
        print(f"{total[name]:3} of {arguments.seeds}  {name}")


if __name__ == "__main__":
    main()
