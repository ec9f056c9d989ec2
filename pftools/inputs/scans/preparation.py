"""Decide how a cohort's scans are prepared, check that they can be, and say so in words."""

import re
from dataclasses import replace
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.bids.names import entities_of
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.cleaning import MAX_CLEANED_VOLUMES, drift_terms
from pftools.inputs.scans.cohort import Cohort
from pftools.inputs.scans.confounds import read_confounds
from pftools.inputs.scans.scan import Preparation, Scan
from pftools.inputs.tables import matches
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace

_SMOOTHED = re.compile(r"(?<!no)(?<!un)(?<!non)smooth|(?<![a-z])(sm|fwhm|blur)-?[1-9]", re.I)


def prepare_cohort(cohort: Cohort, wanted: Preparation) -> Cohort:
    problems, notes, steps = Problems(), [], []
    smoothed = [scan.subject for scan in cohort.scans if is_smoothed(scan.path)]
    if wanted.smoothing and len(smoothed) == len(cohort.scans):
        wanted = replace(wanted, smoothing=0)
        notes.append("The scans' names say that they are smoothed, so they are not smoothed again.")
    elif wanted.smoothing and smoothed:
        problems.add(
            f"the scans of {listing(smoothed, 5)} are named as smoothed, and the others not. "
            "Use one kind of scan.",
            "smoothing",
        )
    if wanted.smoothing:
        if isinstance(cohort.space, ParcelSpace):
            problems.add("the scans' columns have no neighbours. Remove it.", "smoothing")
        elif lacks_mesh(cohort.space):
            problems.add("follows the mesh. Name the left surface as `bold.mesh`.", "smoothing")
        steps.append(f"Each scan was smoothed with a Gaussian of {wanted.smoothing:g} mm FWHM.")
    scans = [replace(scan, preparation=wanted) for scan in cohort.scans]
    if wanted.cleans:
        with problems.catching():
            steps.append(_cleaning_step(scans, wanted))
    elif entities_of(scans[0].path.name).get("desc") == "preproc":
        notes.append(
            "fMRIPrep's `desc-preproc` scans still hold drifts and motion artefacts. "
            "`bold.confounds` and `bold.high_pass` remove them."
        )
    problems.raise_any()
    return replace(cohort, scans=scans, notes=cohort.notes + notes, steps=cohort.steps + steps)


def lacks_mesh(space: Space) -> bool:
    if isinstance(space, GrayordinateSpace):
        return space.mesh is None and any(space.cortex_vertices)
    return isinstance(space, SurfaceSpace) and space.mesh is None


def is_smoothed(path: Path) -> bool:
    """By the file's name, or by that of its BIDS pipeline, such as Narratives' afni-smooth."""
    subject = next((at for at in path.parents[:3] if at.name.startswith("sub-")), None)
    pipeline = subject.parent.name if subject else ""
    name = re.sub(r"(sub|task|ses)-[A-Za-z0-9]+", "", path.name)
    return bool(_SMOOTHED.search(f"{pipeline} {name}"))


def _cleaning_step(scans: list[Scan], wanted: Preparation) -> str:
    problems = Problems()
    names: dict[str, None] = {}
    if wanted.confounds and (lacking := [scan.subject for scan in scans if not scan.confounds]):
        raise InputError(
            f"there is no table of confounds for {listing(lacking, 5)}. Fetch fMRIPrep's "
            "desc-confounds files, or name them in a column `confounds` beside the scans. If the "
            "scans are already cleaned, remove `bold.confounds`."
        )
    for scan in scans:
        with problems.catching():
            own = []
            if wanted.confounds and scan.confounds:
                own = list(read_confounds(scan.confounds, wanted.confounds, scan.volumes))
            names |= dict.fromkeys(own)
            _check_room(scan, len(own) + drift_terms(scan.volumes, scan.tr, wanted.high_pass))
    problems.raise_any()
    if idle := [each for each in wanted.confounds if not any(matches(each, n) for n in names)]:
        raise InputError(f"no subject has a confound like {listing(idle)}. Check `bold.confounds`.")
    removed = ["a linear trend"]
    if wanted.high_pass:
        removed.append(f"drifts slower than {wanted.high_pass:g} Hz (a cosine basis)")
    if names:
        removed.append(f"the confounds {listing(names, 40)}")
    return f"Regression with nilearn removed from each whole run {'; '.join(removed)}."


def _check_room(scan: Scan, regressors: int) -> None:
    if scan.volumes > MAX_CLEANED_VOLUMES:
        raise InputError(
            f"{scan.path} is past the limit of {MAX_CLEANED_VOLUMES:,} volumes for cleaning. "
            "Clean it beforehand."
        )
    if regressors > scan.volumes / 2:
        raise InputError(
            f"{regressors} regressors would remove most of a run of {scan.volumes} volumes. Name "
            "fewer `bold.confounds`, or a lower `bold.high_pass`, which is in Hz, such as 0.008."
        )
