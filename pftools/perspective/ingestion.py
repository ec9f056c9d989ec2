"""From users' scans to per-subject stages, read and written by the workers."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pftools.compute.tasks import local_cores
from pftools.inputs.scans import Scan
from pftools.inputs.scans.scan import read_slabs
from pftools.inputs.scans.slabs import SLAB_VOXELS
from pftools.perspective.kernels.series import usable_voxels
from pftools.spaces import Space
from pftools.store.series import StoredSeries, write_slabs
from pftools.store.stages import Cache, Jobs, Stored, digest


def ingestion_jobs(cache: Cache, scans: Sequence[Scan], space: Space, time: np.ndarray) -> Jobs:
    """A stage per subject, so that adding or regrouping subjects reads no old scan again."""
    parcellation = scans[0].parcellation
    read = parcellation.source.to_dataset().to_dict() if parcellation else space.as_read()
    grid = digest([read, space.kind, time])
    files = sorted({file for scan in scans for file in scan.files})
    with ThreadPoolExecutor(local_cores()) as pool:
        digests = dict(zip(files, pool.map(cache.file_digest, files), strict=True))
    return {
        scan.subject: (
            cache.stage(
                "series",
                1,
                [[digests[f] for f in scan.files], scan.settings(), grid],
                bulk=True,
                names=("the scan", "", "the mask or the time grid"),
            ),
            partial(_ingest, scan, space, time),
        )
        for scan in scans
    }


def extraction_jobs(cache: Cache, series: Mapping[str, Stored], voxels: np.ndarray) -> Jobs:
    """Gather scattered voxels once, so that no later test reads the whole brain."""
    chosen = digest(voxels)
    return {
        subject: (
            cache.stage(
                "selected-series",
                1,
                [stored, chosen],
                bulk=True,
                names=("the series", "the selected voxels"),
            ),
            partial(_extract, StoredSeries.of(stored)[voxels]),
        )
        for subject, stored in series.items()
    }


def _ingest(scan: Scan, space: Space, time: np.ndarray, folder: Path) -> dict[str, Any]:
    usable = []

    def counted(slab: np.ndarray) -> np.ndarray:
        usable.append(usable_voxels(slab))
        return slab

    shape = write_slabs(folder, map(counted, read_slabs(scan, space, time)))
    return shape | {"usable_voxels": sum(usable)}


def _extract(series: StoredSeries, folder: Path) -> dict[str, Any]:
    starts = range(0, max(series.shape[0], 1), SLAB_VOXELS)
    return write_slabs(folder, (np.asarray(series[at : at + SLAB_VOXELS]) for at in starts))
