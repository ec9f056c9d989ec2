"""From the `bold` section to scans that are ready to be read."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pftools import __version__
from pftools.errors import InputError
from pftools.inputs.bids.dataset import Query, find_participants
from pftools.inputs.copies import copies_folder
from pftools.inputs.envelopes import Envelope, audio_envelope, word_envelope
from pftools.inputs.exclusions import Exclusions
from pftools.inputs.files import version_of
from pftools.inputs.locations import identity
from pftools.inputs.participants import Participant, read_participants
from pftools.inputs.problems import Problems
from pftools.inputs.scans.atlases import Parcellation, with_atlas
from pftools.inputs.scans.cohort import Cohort, survey_cohort
from pftools.inputs.scans.lag import LagEstimate, auditory_voxels, estimate_lag
from pftools.inputs.scans.options import Atlas
from pftools.inputs.scans.preparation import lacks_mesh, prepare_cohort
from pftools.inputs.scans.survey import SpaceOptions
from pftools.store.stages import Cache
from pftools_flows.perspective.study.bold import Bold
from pftools_flows.perspective.study.model import AudioFile

USUAL_LAG = 4.5


def list_participants(bold: Bold, groups: Iterable[str]) -> tuple[list[Participant], list[str]]:
    """Those who are not excluded, and any notes."""
    exclusions = Exclusions(bold.exclude)
    if bids := bold.bids:
        query = Query(bids.root, bids.wanted, bids.group, bids.event, own_onsets=not bold.has_onset)
        return find_participants(query, exclusions, groups)
    assert bold.participants is not None
    listed = read_participants(bold.participants, groups)
    kept, notes = exclusions.apply([(each.subject, each.path) for each in listed])
    return [listed[index] for index in kept], notes


def read_cohort(bold: Bold, participants: list[Participant], problems: Problems) -> Cohort | None:
    """The scans as they would be prepared; with `lag: auto`, at the usual lag for now."""
    cohort = None
    with problems.catching("bold"):
        options = SpaceOptions(bold.mask, bold.regions, bold.mesh, bold.grey_matter)
        lag = USUAL_LAG if bold.lag == "auto" else bold.lag
        cohort = survey_cohort(participants, options, bold.tr, bold.onset, lag)
    if cohort is None:
        return None
    with problems.catching("bold"):
        cohort = prepare_cohort(cohort, bold.preparation)
    if lacks_mesh(cohort.space) and not (bold.atlas and bold.atlas.parcels):
        problems.add(
            "is missing, and clusters follow the mesh. Name the left pial or midthickness surface "
            "of the scans' template, such as FreeSurfer's fsaverage6/surf/lh.pial or "
            "TemplateFlow's tpl-fsLR_den-32k_hemi-L_midthickness.surf.gii.",
            "bold.mesh",
        )
    if bold.atlas:
        with problems.catching("bold.atlas"):
            cohort = _with_atlas(cohort, bold.atlas)
    return cohort


def _with_atlas(cohort: Cohort, atlas: Atlas) -> Cohort:
    space, notes = with_atlas(cohort.space, atlas.path, atlas.labels)
    cohort = replace(cohort, space=space, notes=cohort.notes + notes)
    if not atlas.parcels:
        return cohort
    parcellation = Parcellation(space)
    step = parcellation.describe(atlas.path)
    scans = [replace(scan, parcellation=parcellation) for scan in cohort.scans]
    return replace(cohort, space=parcellation.space, scans=scans, steps=[*cohort.steps, step])


def with_estimated_lag(
    cohort: Cohort, bold: Bold, audio: AudioFile | None, words: pd.DataFrame | None
) -> Cohort:
    if audio:
        sound = audio_envelope(audio.path, audio.clock_offset)
    elif words is not None:
        sound = word_envelope(words)
    else:
        raise InputError("`auto` needs `story.audio` or `story.words`. Give one, or seconds.")
    auditory = auditory_voxels(cohort.space, bold.auditory)
    found = _remembered_lag(cohort, auditory, sound)
    step = (
        f"The lag of {found.lag:g} s is that at which the mean auditory response of "
        f"{found.subjects} listeners correlated best with {sound.name} (r = {found.r:.2f})."
    )
    scans = [replace(scan, lag=found.lag) for scan in cohort.scans]
    return replace(cohort, scans=scans, steps=[*cohort.steps, step])


def _remembered_lag(cohort: Cohort, auditory: np.ndarray, sound: Envelope) -> Any:
    """It reads whole scans. It is kept on this machine, as a check writes nothing in a study."""

    def estimate(_: Path) -> dict[str, Any]:
        return asdict(estimate_lag(cohort.scans, cohort.space, auditory, sound))

    parcellation = cohort.scans[0].parcellation
    space = (parcellation.source if parcellation else cohort.space).to_dataset().to_dict()
    scans = [
        [[[identity(file), version_of(file)] for file in scan.files], scan.settings()]
        for scan in cohort.scans
    ]
    inputs = [__version__, scans, space, auditory, sound.time, sound.total]
    stage = Cache(copies_folder() / "estimates").stage("lag", 1, inputs)
    return LagEstimate(**stage.ensure(estimate).info)
