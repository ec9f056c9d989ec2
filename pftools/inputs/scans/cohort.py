"""From a list of participants to scans in one space."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pftools.errors import InputError
from pftools.inputs.participants import Participant
from pftools.inputs.scans.formats import format_of
from pftools.inputs.scans.masks import GREY_MATTER
from pftools.inputs.scans.repetition_time import settle_tr
from pftools.inputs.scans.scan import Scan
from pftools.inputs.scans.survey import SpaceOptions, open_all
from pftools.spaces import Space


@dataclass(frozen=True)
class Cohort:
    space: Space
    scans: list[Scan]
    notes: list[str]
    steps: list[str] = field(default_factory=list)  # of preparation, as sentences for a paper
    bare_columns: int = 0  # of matrices that do not say which of their axes is time


def survey_cohort(
    participants: Sequence[Participant],
    options: SpaceOptions,
    tr: float | None,
    onset: float,
    lag: float,
) -> Cohort:
    """Check that the scans can be analysed together. `onset` serves those without their own."""
    paths = [participant.path for participant in participants]
    formats = open_all(paths, format_of)
    for path, scan_format in zip(paths, formats, strict=True):
        if scan_format is not formats[0]:
            raise InputError(f"{paths[0]} and {path} are different kinds of scan. Use one kind.")
    survey = formats[0].survey(paths, options)
    inherited = {participant.path: participant.sidecars for participant in participants}
    tr, tr_notes = settle_tr(paths, survey.header_trs, tr, inherited)
    scans = [
        Scan(
            p.subject,
            p.group,
            p.path,
            tr,
            onset if p.onset is None else p.onset,
            lag,
            volumes,
            p.confounds,
        )
        for p, volumes in zip(participants, survey.volumes, strict=True)
    ]
    step = f"Voxels were kept where MNI152's grey-matter probability is {GREY_MATTER} or more."
    notes, steps = survey.notes + tr_notes, [step] * options.grey_matter
    return Cohort(survey.space, scans, notes, steps, survey.space.size if survey.is_bare else 0)
