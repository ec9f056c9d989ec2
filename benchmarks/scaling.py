"""How the statistics scale with the data and with the cluster.

python -m benchmarks.scaling [growth] [workers] [scheduler]

`growth` needs 14 GB of temporary disk: its tenfold brain repeats the paper-sized one by hard
links. With --real-disk it is written out in full (52 GB) and read past the page cache.
"""

import argparse
import os
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import nibabel as nib
import numpy as np
import psutil

import pftools
from benchmarks.paper import GROUP, LOCKED, TIME, VOLUMES, listeners_of, study_tests, write_subject
from benchmarks.timing import peak_memory
from pftools.compute import fanout
from pftools.compute.blocks import VOXEL_CHUNK
from pftools.inputs.scans import Scan
from pftools.perspective.ingestion import extraction_jobs, ingestion_jobs
from pftools.progress import silent
from pftools.spaces import VolumeSpace
from pftools.store.stages import Cache, ensure_all
from pftools.store.tallies import TallyShelf
from pftools_flows.cluster import connect
from pftools_flows.settings import Settings

CHUNKS = 118  # 60,416 voxels
TESTS = ("group_encoding", "classification", "contrast", "distance")


class Clock:
    """Wall time, and the processor time of the workers and of this process.

    This one holds the scheduler, the client and all that a flow does between the blocks.
    """

    def __init__(self, client):
        self.workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]

    def of(self, work):
        before = self._now()
        work()
        return self._now() - before

    def _now(self):
        working = sum(sum(worker.cpu_times()[:2]) for worker in self.workers)
        return np.array([time.perf_counter(), working, time.process_time()])


def cluster(workers):
    return connect(Settings(workers=workers, worker_memory_gb=3))


def analyse(root, series, permutations):
    """From stored series to p-values, as a flow does it, with nothing to reuse."""
    with tempfile.TemporaryDirectory(dir=root) as folder:
        cache = Cache(Path(folder))
        execution = pftools.Execution(shelves=partial(TallyShelf.of, cache))
        options = {"permutations": permutations, "max_permutations": permutations, "q": 0.05}
        isc = pftools.select_voxels(listeners_of(series), execution=execution, **options)
        voxels = np.flatnonzero(isc["selected"])
        assert len(voxels) > 0.9 * LOCKED * isc.sizes["voxel"] / (CHUNKS * VOXEL_CHUNK)
        selected = listeners_of(ensure_all(extraction_jobs(cache, series, voxels), silent))
        tests = study_tests(permutations)
        for test in TESTS:
            getattr(tests, test)(selected, execution)


def warm_up(series):
    """Imports and first calls are no part of any measure."""
    few = listeners_of(series).at_voxels(np.arange(64))
    for test in TESTS:
        getattr(study_tests(20), test)(few, pftools.Execution(block_voxels=8))


def repeat(stored, times, copy, folder):
    for chunk in range(times * CHUNKS):
        copy(stored.root / stored.part / f"c.{chunk % CHUNKS}.0", folder / f"c.{chunk}.0")
    return {"shape": [times * CHUNKS * VOXEL_CHUNK, VOLUMES]}


def forget_pages(series):
    os.sync()
    for file in (file for stored in series.values() for file in stored.folder.iterdir()):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def scan_job(root, times):
    """Reading one subject's NIfTI file of that many voxels."""
    mask, path = np.ones((times * 8, CHUNKS, 64), bool), root / f"scan-{times}.nii"
    values = np.random.default_rng(0).integers(900, 1100, (VOLUMES, *mask.T.shape), np.int16)
    nib.Nifti1Image(values.T, np.eye(4)).to_filename(path)
    scan = Scan("s", "a", path, 1.5, 0, 0, VOLUMES)
    return ingestion_jobs(Cache(root), [scan], VolumeSpace(mask, np.eye(4)), TIME)


def growth(root, series, options):
    measured = []
    for times in (1, options.factor):
        copy = shutil.copyfile if options.real_disk else os.link
        with tempfile.TemporaryDirectory(dir=root) as folder:
            cache = Cache(Path(folder))
            jobs = {
                name: (cache.stage("brain", 1, name, bulk=True), partial(repeat, one, times, copy))
                for name, one in series.items()
            }
            grown, scan = ensure_all(jobs, silent), scan_job(cache.root, times)
            with cluster(2) as client:
                warm_up(series)
                if options.real_disk:
                    forget_pages(grown)
                clock = Clock(client)
                reading = clock.of(partial(ensure_all, scan, silent))
                testing = clock.of(partial(analyse, root, grown, options.permutations))
                measured.append(np.array([testing[0], testing[1:].sum(), reading[1]]))
                print(
                    f"{times * CHUNKS * VOXEL_CHUNK:,} voxels: {testing[0]:.1f} s "
                    f"({testing[1:].sum():.1f} s of processor), {reading[1]:.2f} s of processor to "
                    f"read a scan, {peak_memory(client)} a worker"
                )
    wall, processor, scan = measured[1] / measured[0]
    print(f"{options.factor}× voxels: {wall:.1f}× the time, {processor:.1f}× the processors'")
    print(f"  and {scan:.1f}× the processor time to read a scan")


def workers(root, series, options):
    spans = []
    for count in (1, 2):
        with cluster(count) as client:
            warm_up(series)
            spans.append(Clock(client).of(partial(analyse, root, series, 1000)))
        print(f"{count} worker(s): {spans[-1][0]:.1f} s ({spans[-1][1:].sum():.1f} s of processor)")
    print(f"Two workers are {spans[0][0] / spans[1][0]:.2f}× as fast as one")


def scheduler(root, series, options):
    counted = mock.patch.object(fanout, "run_tasks", wraps=fanout.run_tasks)
    with cluster(2) as client:
        warm_up(series)
        clock = Clock(client)
        idling = clock.of(partial(time.sleep, 3))
        with mock.patch.object(fanout, "parallelism", return_value=64), counted as calls:
            wall, working, driving = clock.of(partial(analyse, root, series, 1000))
    blocks = sum(len(call.args[1]) for call in calls.call_args_list)
    print(f"Blocks for 64 workers: {blocks}, {working:.1f} s of the workers' processors")
    share = driving / (driving + working)
    print(f"Scheduler and client: {driving:.2f} s, {share:.1%} of all processor time")
    serial = driving - idling[2] * wall / idling[0]
    print(f"  of which {serial:.2f} s is not idling, {serial / blocks * 1e3:.1f} ms a block")
    print("\nProjection: the workers' time divided among them, plus the scheduler's undivided.")
    sizes = (1, 4, 16, 64, 256)
    print(f"| Workers | {' | '.join(map(str, sizes))} |\n{'|---' * (len(sizes) + 1)}|")
    # More voxels mean more blocks, each up to four times as wide; more permutations, longer ones.
    for voxels, depth in ((1, 1), (1, 10), (10, 1), (10, 10)):
        spans = (voxels * (working * depth / size + serial) for size in sizes)
        label = f"{voxels * CHUNKS * VOXEL_CHUNK:,} voxels, {1000 * depth:,} permutations"
        print(f"| {label} | {' | '.join(f'{span:,.0f} s' for span in spans)} |")


def main():
    parts = {part.__name__: part for part in (growth, workers, scheduler)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of " + ", ".join(parts))
    parser.add_argument("--factor", type=int, default=10)
    parser.add_argument("--permutations", type=int, default=250, help="of `growth`")
    parser.add_argument("--real-disk", action="store_true")
    options = parser.parse_args()
    chosen = [parts[name] for name in options.parts or parts]
    with tempfile.TemporaryDirectory() as folder:
        cache, write = Cache(Path(folder)), partial(write_subject, voxels=CHUNKS * VOXEL_CHUNK)
        jobs = {
            name: (cache.stage("series", 1, number, bulk=True), partial(write, number))
            for number, name in enumerate(GROUP)
        }
        series = ensure_all(jobs, silent)
        for part in chosen:
            count = options.permutations if part is growth else 1000
            print(f"\n{part.__name__}: 40 subjects, {VOLUMES} volumes, {count} permutations")
            part(cache.root, series, options)


if __name__ == "__main__":
    main()
