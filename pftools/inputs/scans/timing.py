"""The part of the story that all scans cover, and the time grid that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pftools.errors import InputError
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.scan import GRID_TOLERANCE, Scan

# More than a haemodynamic lag or an early stop explains, and less than a usual lead-in.
MAX_MISSED_SECONDS = 15.0
_USUAL_TAIL = 30.0  # seconds for which a scan may go on after its story


@dataclass(frozen=True)
class Alignment:
    time: np.ndarray  # centres of the volumes that overlap the kept segments
    kept: np.ndarray  # per segment: whether every scan covers all of it
    notes: list[str]


def align_scans(scans: Sequence[Scan], segments: pd.DataFrame) -> Alignment:
    """Put scans of one TR on the story's clock."""
    onset, offset = segments["onset"].to_numpy(), segments["offset"].to_numpy()
    _refuse_short_scans(scans, onset.min(), offset.max())
    tr = scans[0].tr
    slack = GRID_TOLERANCE * tr
    start, end = max(scan.start for scan in scans), min(scan.end for scan in scans)
    kept = (onset >= start - slack) & (offset <= end + slack)
    if not kept.any():
        raise InputError(
            f"no segment lies within the {start:g} to {end:g} s that all scans cover. "
            "Check `bold.onset` and the segments' times."
        )
    notes = []
    if not kept.all():
        notes.append(
            f"Dropped {np.sum(~kept)} of {len(kept)} segments (number "
            f"{listing(np.flatnonzero(~kept) + 1)}): the story runs from {onset.min():.1f} to "
            f"{offset.max():.1f} s, and all scans cover only {start:.1f} to {end:.1f} s."
        )

    origin = _grid_origin(scans)
    first = math.floor((onset[kept].min() - origin + slack) / tr)
    stop = math.ceil((offset[kept].max() - origin - slack) / tr)
    time = np.round(origin + (np.arange(first, max(stop, first + 1)) + 0.5) * tr, 9)
    if between := [scan.subject for scan in scans if scan.positions(time[:1])[0] % 1]:
        notes.append(
            f"The volumes of {listing(between)} fall between the others' and are interpolated."
        )
    return Alignment(time, kept, notes)


def refuse_transposed(scans: Sequence[Scan], columns: int, story_end: float) -> None:
    """Matrices of one shape, whose columns would fit the story and whose rows do not."""
    scan = scans[0]
    by_rows, by_columns = scan.end - story_end, scan.start + columns * scan.tr - story_end
    is_one_shape = len({each.volumes for each in scans}) == 1
    if is_one_shape and -MAX_MISSED_SECONDS <= by_columns <= _USUAL_TAIL < by_rows - _USUAL_TAIL:
        raise InputError(
            f"{scan.path} may be transposed: its {scan.volumes:,} rows outlast the story by "
            f"{by_rows:.0f} s, and its {columns:,} columns would fit it. Give each volume a row. "
            "If it has one, name the columns, in a header or as `bold.regions`."
        )


def _grid_origin(scans: Sequence[Scan]) -> float:
    """The start of a scan whose volumes coincide with most others', whatever their order."""
    phases = [round(scan.start / scan.tr % 1, 4) % 1 for scan in scans]
    counts = Counter(phases)
    commonest = min(counts, key=lambda phase: (-counts[phase], phase))
    return min(scan.start for scan, phase in zip(scans, phases, strict=True) if phase == commonest)


def _refuse_short_scans(scans: Sequence[Scan], first: float, last: float) -> None:
    short = defaultdict(list)
    for scan in scans:
        if max(scan.start - first, 0) + max(last - scan.end, 0) > MAX_MISSED_SECONDS:
            short[scan.start, scan.end, scan.volumes].append(scan)
    problems = Problems()
    for (start, end, volumes), alike in short.items():
        if last > 100 * volumes * alike[0].tr:
            remedy = "If the story's times are in milliseconds, set `unit: ms` for its file."
        elif len(alike) == len(scans) or len(short) > 3:
            remedy = "Check `bold.onset`, `bold.tr`, and the `clock_offset` of the story's file."
        else:
            remedy = "Correct that subject's onset, or list them under `bold.exclude`."
        problems.add(
            f"the scan of {listing((scan.subject for scan in alike), 5)} ({alike[0].path}, "
            f"{volumes} volumes) covers {start:.1f} to {end:.1f} s of the story, which runs from "
            f"{first:.1f} to {last:.1f} s. At most {MAX_MISSED_SECONDS:g} s may be missed. {remedy}"
        )
    problems.raise_any()
