"""Split listeners who had one perspective at random, and count the group differences found.

python -m benchmarks.random_splits STUDY_FILE [--splits 1000], after running that study.
"""

import argparse
from collections import Counter

import numpy as np
import xarray as xr
from joblib import Parallel, delayed

import pftools
from benchmarks.calibration import LEVEL, PERMUTATIONS, study_components
from pftools.inputs.scans import read_scan
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study import load_study


def rejections(bold, segments, components, seed):
    groups = np.random.default_rng(seed).permutation(np.resize(["a", "b"], len(bold)))
    bold = bold.assign_coords(group=("subject", groups))
    options = {"permutations": PERMUTATIONS, "seed": seed}
    onset = segments["onset"].min()
    selection = pftools.select_voxels(bold, story_onset=onset, max_permutations=2000, **options)
    bold = bold[:, selection["selected"].values]
    classified = pftools.classify_perspective(bold, segments, components, **options)
    distance = pftools.model_distance(components["a"], components["b"])
    p = {
        "classification": classified["p_fwer"],
        "contrast": classified["t_p_fwer"],
        "distance": pftools.distance_correlation(bold, segments, distance, **options)["p_fwer"],
    }
    return {test: int((values <= LEVEL).any()) for test, values in p.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study_file")
    parser.add_argument("--splits", type=int, default=1000)
    arguments = parser.parse_args()
    plan = plan_study(load_study(arguments.study_file))
    included = pftools.open_results(plan.study.output)["subjects"]["included"]
    scans = [scan for scan in plan.scans if included.sel(subject=scan.subject)]
    bold = xr.DataArray(
        np.stack([read_scan(scan, plan.space, plan.time) for scan in scans]),
        {"subject": [scan.subject for scan in scans], "time": plan.time},
        ("subject", "voxel", "time"),
    )
    components, total = study_components(plan.study.output), Counter()
    splits = range(arguments.splits)
    for outcome in Parallel(-1)(
        delayed(rejections)(bold, plan.segments, components, seed) for seed in splits
    ):
        total.update(outcome)
    print(f"Rejections at {LEVEL} in {len(splits)} splits of {len(scans)} listeners:", dict(total))


if __name__ == "__main__":
    main()
