"""Settle the repetition time from the study, the sidecars and the headers, in that order."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.files import read_text, reading
from pftools.inputs.locations import (
    is_there,
)
from pftools.inputs.problems import Problems, listing

PLAUSIBLE_TR = (0.05, 10.0)
_REMEDY = "Give the TR in seconds as `bold.tr`."


def settle_tr(
    paths: Sequence[Path],
    header_trs: Sequence[float | None],
    given: float | None,
    inherited: Mapping[Path, Sequence[Path]] | None = None,
) -> tuple[float, list[str]]:
    """The TR that all scans share, and a note on each conflict between its sources.

    A scan's `inherited` sidecars are asked in turn where its own states no TR.
    """
    problems = Problems()
    settled: dict[float, list[str]] = defaultdict(list)
    conflicts: dict[str, list[str]] = defaultdict(list)
    unstated = []
    for path, header_tr in zip(paths, header_trs, strict=True):
        with problems.catching():
            beside = sidecar_tr(path, (inherited or {}).get(path, ()))
            trs = {"the study": given, "the sidecar": beside, "the header": header_tr}
            stated = [(source, tr) for source, tr in trs.items() if tr is not None]
            if not stated:
                unstated.append(path.name)
                continue
            source, tr = stated[0]
            settled[tr].append(str(path))
            for other, value in stated[1:]:
                if not _same(value, tr):
                    conflict = f"{source} gives a TR of {tr:g} s, but {other} gives {value:g}"
                    conflicts[conflict].append(path.name)
    if unstated:
        problems.add(f"no TR is stated for {listing(unstated, 3)}. {_REMEDY}")
    for tr, files in settled.items():
        if not _plausible(tr):
            problems.add(f"the TR of {listing(files, 3)} is an implausible {tr:g} s. {_REMEDY}")
    problems.raise_any()
    if not _same(min(settled), max(settled)):
        each = "; ".join(f"{tr:g} s in {listing(files, 3)}" for tr, files in settled.items())
        raise InputError(
            f"the scans differ in TR: {each}. Resample them to one TR or, if some files "
            "misstate it, give the right one as `bold.tr`."
        )
    notes = [
        f"For {listing(files, 3)}, {conflict}; the first is used."
        for conflict, files in conflicts.items()
    ]
    return min(settled), notes


def sidecar_tr(scan: Path, inherited: Sequence[Path] = ()) -> float | None:
    stated = map(_stated_tr, [_own_sidecar(scan), *inherited])
    return next((tr for tr in stated if tr is not None), None)


def _plausible(tr: float) -> bool:
    return PLAUSIBLE_TR[0] <= tr <= PLAUSIBLE_TR[1]


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-4)


def _own_sidecar(scan: Path) -> Path:
    stem = re.sub(r"(\.(func|[dp]tseries))?\.\w+$", "", scan.name.removesuffix(".gz"))
    return scan.with_name(f"{stem}.json")


def _stated_tr(sidecar: Path) -> float | None:
    if not is_there(sidecar):
        return None
    with reading(sidecar, "a JSON sidecar", TypeError, AttributeError, RecursionError):
        tr = json.loads(read_text(sidecar)).get("RepetitionTime")
        return None if tr is None else float(tr)
