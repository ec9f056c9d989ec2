"""Read and check everything that a study names, and report all problems at once."""

import pandas as pd

from pftools.errors import InputError
from pftools.inputs.corpora import CorpusReader
from pftools.inputs.problems import Problems
from pftools.inputs.ratings import read_ratings
from pftools.inputs.scans.timing import align_scans, refuse_transposed
from pftools_flows.perspective.study.design import (
    assign_models,
    check_lengths,
    check_settings,
    design_notes,
)
from pftools_flows.perspective.study.listeners import (
    list_participants,
    read_cohort,
    with_estimated_lag,
)
from pftools_flows.perspective.study.model import PerspectiveStudy, RatingsFile
from pftools_flows.perspective.study.plan import Plan
from pftools_flows.perspective.study.story import read_story, read_timed_words
from pftools_flows.perspective.study.variants import read_tasks


def plan_study(study: PerspectiveStudy) -> Plan:
    """Check a study against its inputs. Trains nothing, starts nothing and writes nothing."""
    problems, bold = Problems(), study.bold
    participants = cohort = ratings = None
    check_settings(study, problems)
    with problems.catching("bold.bids" if bold.bids else "bold.participants"):
        participants, listed_notes = list_participants(bold, study.groups)
    if participants:
        groups = assign_models(study, participants, problems)
        cohort = read_cohort(bold, participants, problems)
    words = read_timed_words(study.story, problems)
    segments, story_notes = read_story(study.story, words, problems)
    if cohort and bold.lag == "auto" and not problems.messages:  # it reads whole scans
        with problems.catching("bold.lag"):
            cohort = with_estimated_lag(cohort, bold, study.story.audio, words)
    if study.story.ratings:
        with problems.catching("story.ratings"):
            ratings = _read_ratings(study.story.ratings, segments)
    if cohort and segments is not None:
        with problems.catching("bold"):
            if cohort.bare_columns:
                refuse_transposed(cohort.scans, cohort.bare_columns, segments["offset"].max())
            alignment = align_scans(cohort.scans, segments)
            segments = segments[alignment.kept].reset_index(drop=True)
            check_lengths(study, segments, alignment.time, problems)
    reader = CorpusReader()
    tasks = read_tasks(study.models, reader, problems)
    problems.raise_any(str(study.source))

    assert participants is not None
    assert cohort is not None
    return Plan(
        study=study,
        space=cohort.space,
        scans=cohort.scans,
        time=alignment.time,
        segments=segments,
        ratings=None if ratings is None else ratings[alignment.kept].reset_index(drop=True),
        tasks=tasks,
        groups=groups,
        notes=[
            *listed_notes,
            *cohort.notes,
            *story_notes,
            *alignment.notes,
            *reader.notes(),
            *design_notes(study, participants),
        ],
        preparation=cohort.steps,
    )


def _read_ratings(file: RatingsFile, segments: pd.DataFrame | None) -> pd.DataFrame:
    ratings = read_ratings(file.path, file.raters, file.header_rows)
    if segments is not None and len(ratings) != len(segments):
        raise InputError(
            f"{file.path} has {len(ratings)} rows of ratings for {len(segments)} segments. "
            "Give it a header and then one row per segment, in their order."
        )
    return ratings
