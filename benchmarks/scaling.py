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
from pftools.compute.blocks import VOXEL_CHUNK, block_shape
from pftools.inputs.scans import Scan
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.ingestion import extraction_jobs, ingestion_jobs
from pftools.progress import silent
from pftools.spaces import VolumeSpace
from pftools.store.stages import Cache, ensure_all
from pftools.store.tallies import TallyShelf
from pftools_flows.cluster import connect
from pftools_flows.settings import Settings

CHUNKS = 118  # 60,416 voxels


class Clock:
    """Wall time, and the processor time of the workers and of this process.

    This one holds the scheduler, the client and all that a flow does between the blocks.
    """

    def __init__(self, client):
        self.workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]

    def of(self, work):
        before = self.now()
        work()
        return self.now() - before

    def now(self):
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
        for test in ANALYSES:
            ANALYSES[test].test(tests, selected, execution)


def warm_up(series):
    """Imports and first calls are no part of any measure."""
    few = listeners_of(series).at_voxels(np.arange(64))
    tests = study_tests(20)
    for test in ANALYSES:
        ANALYSES[test].test(tests, few, pftools.Execution(block_voxels=8))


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
    first, second = (testing + len(series) * reading / 2 for testing, _, reading in measured)
    print(f"With all scans read by two workers: {second / first:.1f}× the time")


def workers(root, series, options):
    spans = []
    for count in (1, 2):
        with cluster(count) as client:
            warm_up(series)
            spans.append(Clock(client).of(partial(analyse, root, series, 1000)))
        print(f"{count} worker(s): {spans[-1][0]:.1f} s ({spans[-1][1:].sum():.1f} s of processor)")
    print(f"Two workers are {spans[0][0] / spans[1][0]:.2f}× as fast as one")


def scheduler(root, series, options):
    """The scheduler's thread also does all of the client's communication."""
    run_tasks, fan_outs = fanout.run_tasks, []

    def recorded(function, blocks):
        before = clock.now()
        yield from run_tasks(function, blocks)
        voxels = max(block.area.voxels.stop for block in blocks)
        shape = len(blocks[0].series), voxels, blocks[0].series[0].shape[1]
        fan_outs.append((shape, len(blocks), *(clock.now() - before)[1:]))

    with cluster(2) as client:
        warm_up(series)
        clock, scheduling = Clock(client), -client.run_on_scheduler(lambda: time.thread_time())
        with mock.patch.multiple(fanout, abreast=lambda device: 64, run_tasks=recorded):
            _, working, driving = clock.of(partial(analyse, root, series, 1000))
        scheduling += client.run_on_scheduler(lambda: time.thread_time())
    blocks, in_blocks, per_blocks = np.sum([each[1:] for each in fan_outs], axis=0)
    print(f"Blocks for 64 workers: {blocks:.0f}, {working:.1f} s of the workers' processors")
    for name, span in (("Scheduler", scheduling), ("With all else that the flow does", driving)):
        print(f"{name}: {span:.2f} s, {span / (driving + working):.1%} of all processor time")
    print(f"Sending, scheduling and adding up a block: {per_blocks / blocks * 1e3:.1f} ms")

    def projected(size, wider, longer):
        """Workers take whole blocks in rounds, and nothing that the flow does overlaps them."""
        span = wider * (driving - per_blocks + (working - in_blocks) / min(size, len(GROUP)))
        for (subjects, voxels, volumes), _, work, _ in fan_outs:
            job = wider * voxels, 1000 * longer
            shape = block_shape((subjects, job[0], volumes), job[1], size)
            count = np.ceil(np.divide(job, shape)).prod()
            span += wider * longer * work / count * np.ceil(count / size)
            span += count * per_blocks / blocks
        return span

    sizes = (2, 8, 16, 64, 256)
    print("\nA projection, for a store that keeps up:")
    print(f"| Workers | {' | '.join(map(str, sizes))} |\n{'|---' * (len(sizes) + 1)}|")
    for wider, longer in ((1, 1), (1, 10), (10, 1), (10, 10)):
        spans = " | ".join(f"{projected(size, wider, longer):,.0f} s" for size in sizes)
        voxels = wider * CHUNKS * VOXEL_CHUNK
        print(f"| {voxels:,} voxels, {1000 * longer:,} permutations | {spans} |")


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
