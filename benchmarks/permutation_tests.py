"""The statistics against BrainIAK, against the machine, and at the paper's size.

python -m benchmarks.permutation_tests; it needs 6 GB of temporary disk.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from brainiak.isc import phaseshift_isc

import pftools
from benchmarks.paper import (
    COMPONENTS,
    GROUP,
    PAIRS,
    PERMUTATIONS,
    SEGMENTS,
    SPECTRUM,
    SUBJECTS,
    TIME,
    VOLUMES,
    VOXELS,
    listeners_of,
    noise,
    study_tests,
    write_subject,
)
from benchmarks.timing import matrix_product_rate, peak_memory, seconds
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.ingestion import extraction_jobs
from pftools.progress import silent
from pftools.store.stages import Cache, ensure_all
from pftools_flows.cluster import connect
from pftools_flows.settings import Settings


def brainiak_cost():
    """Seconds per voxel and permutation, at the best of several sample sizes."""

    def cost(voxels, shifts):
        data = noise(0, VOLUMES, voxels, SUBJECTS // 2).astype(float)
        test = partial(phaseshift_isc, data, summary_statistic="mean", tolerate_nans=False)
        return seconds(partial(test, n_shifts=shifts)) / voxels / shifts

    return min(cost(50, 40), cost(200, 15), cost(1000, 8))


def isc_cost(subjects, voxels):
    bold = xr.DataArray(noise(0, subjects, voxels, VOLUMES), dims=("subject", "voxel", "time"))
    return seconds(lambda: pftools.isc(bold), 2) / voxels / PERMUTATIONS


def paper_size(cache, series):
    """Seconds of each step from stored series to p-values, and how many voxels were selected."""
    tests, made = study_tests(PERMUTATIONS), {}

    def select():
        made["voxels"] = np.flatnonzero(pftools.select_voxels(listeners_of(series))["selected"])

    def gather():
        jobs = extraction_jobs(cache, series, made["voxels"])
        made["listeners"] = listeners_of(ensure_all(jobs, silent))

    steps = {"selection": seconds(select), "gathering": seconds(gather)}
    for node in ANALYSES:
        steps[node] = seconds(
            lambda node=node: ANALYSES[node].test(tests, made["listeners"], pftools.Execution())
        )
    steps["ratings"] = seconds(lambda: tests.ratings(pd.DataFrame(noise(0, SEGMENTS, 5))))
    return steps, len(made["voxels"])


def product_flops(selected):
    """The arithmetic of each step's matrix products; everything else counts against its share."""
    cells = selected * PERMUTATIONS
    averaging = 2 * selected * SUBJECTS * SEGMENTS * VOLUMES
    fitting = averaging + 2 * selected * SUBJECTS * SEGMENTS * 2 * PAIRS * COMPONENTS
    kept_spectrum = 2 * (np.sum(TIME >= 40) // 2 + 1)
    return {
        "selection": 4 * VOXELS * PERMUTATIONS * SUBJECTS * kept_spectrum,
        "group_encoding": 2 * 2 * cells * SEGMENTS * SPECTRUM,
        "classification": fitting + 2 * cells * 2 * SUBJECTS * (PAIRS + 1),
        "contrast": fitting + 2 * cells * SUBJECTS * (PAIRS + 1),
        "distance": averaging + 2 * cells * SEGMENTS * (SPECTRUM + SUBJECTS + 2 * (PAIRS + 1)),
    }


def memory_at(series, permutations):
    """A fresh worker's peak over every test, on blocks as wide as the paper's."""
    tests, listeners = study_tests(permutations), listeners_of(series)
    with connect(Settings()) as client:
        wide = pftools.Execution(block_voxels=2048)
        one_group = listeners.in_groups(["a"]).at_voxels(np.arange(2048))
        pftools.isc(one_group, permutations=permutations, execution=wide)
        for node in ANALYSES:
            narrow = pftools.Execution(block_voxels=1024)
            ANALYSES[node].test(tests, listeners.at_voxels(np.arange(1024)), narrow)
        return peak_memory(client)


def main():
    rate, peer = matrix_product_rate(), brainiak_cost()
    print(f"Matrix products: {rate / 1e9:.0f} GFLOP/s")
    print(f"BrainIAK, 20 subjects: {peer * 1e6:.0f} µs per voxel and permutation")
    ours = isc_cost(20, 8192)
    print(f"pftools.isc, 20 subjects: {ours * 1e6:.3f} µs, {peer / ours:.0f}× as fast")
    for subjects in (50, 100, 200):
        cost = isc_cost(subjects, 2048)
        linear = ours * subjects / 20
        print(f"  {subjects} subjects: {cost * 1e6:.2f} µs, {cost / linear:.2f}× linear")

    with tempfile.TemporaryDirectory() as folder:
        cache = Cache(Path(folder))
        jobs = {
            subject: (cache.stage("series", 1, number, bulk=True), partial(write_subject, number))
            for number, subject in enumerate(GROUP)
        }
        series = ensure_all(jobs, silent)
        with connect(Settings()) as client:
            steps, selected = paper_size(cache, series)
            print(f"Paper's size: {selected} voxels selected, {peak_memory(client)} a worker")
        flops = product_flops(selected)
        for step, span in steps.items():
            share = f", {flops[step] / span / rate:.0%} of the rate" if step in flops else ""
            print(f"  {step}: {span:.1f} s{share}")
        total, peer_total = sum(steps.values()), peer * VOXELS * PERMUTATIONS * 2
        print(f"  all: {total:.0f} s, {peer_total / total:.0f}× as fast as BrainIAK's ISC step")
        for permutations in (1000, 10_000):
            print(f"{permutations} permutations: {memory_at(series, permutations)} a worker")


if __name__ == "__main__":
    main()
