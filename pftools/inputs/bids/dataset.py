"""The participants of one task of a BIDS dataset."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.bids.events import events_of, story_onset
from pftools.inputs.bids.groups import read_groups
from pftools.inputs.bids.names import applicable_files
from pftools.inputs.bids.runs import (
    Run,
    find_runs,
    functional_files,
    raw_root,
    require_one_each,
    select_runs,
)
from pftools.inputs.exclusions import Exclusions
from pftools.inputs.participants import Participant, respell
from pftools.inputs.problems import Problems, listing

_CONFOUND_FILES = ("desc-confounds_timeseries.tsv", "desc-confounds_regressors.tsv")


@dataclass(frozen=True)
class Query:
    root: Path
    entities: Mapping[str, str] = field(default_factory=dict)  # with `derivative`
    group: str | None = None  # a column
    event: str | None = None  # a trial_type
    own_onsets: bool = True


def find_participants(
    query: Query, exclusions: Exclusions, groups: Iterable[str] = ()
) -> tuple[list[Participant], list[str]]:
    """The participants, sorted by ID, and any notes. A group is spelled as in `groups`."""
    root = raw_root(query.root)
    found = select_runs(find_runs(query.root, query.entities.get("derivative")), query.entities)
    kept, notes = exclusions.apply([(run.subject, run.path) for run in found])
    runs = sorted((found[index] for index in kept), key=lambda run: run.subject)
    require_one_each(runs)
    problems = Problems()
    onsets: list[float | None] = [None] * len(runs)
    with problems.catching():
        written, _ = read_groups(runs, root, query.group)
    if query.own_onsets:
        with problems.catching():
            onsets = _onsets(runs, root, query.event)
    else:
        with suppress(InputError):  # events that are not used need not be readable
            if len(set(_onsets(runs, root, None))) > 1:
                notes.append(
                    "`bold.onset` is used for everybody, although the onsets in events.tsv "
                    "differ between subjects. Remove it to use each subject's own."
                )
    problems.raise_any()
    participants = [
        Participant(
            run.subject, group, run.path, onset, confounds_of(run, root), sidecars_of(run, root)
        )
        for run, group, onset in zip(runs, respell(written, groups), onsets, strict=True)
    ]
    return participants, notes + _unprocessed_notes(found, root)


def _onsets(runs: Sequence[Run], root: Path, event: str | None) -> list[float | None]:
    problems, without = Problems(), []
    onsets: list[float | None] = []
    for run in runs:
        with problems.catching():
            if events := events_of(run, root):
                onsets.append(story_onset(events, event))
            else:
                without.append(run.subject)
    if without:
        problems.add(
            f"{root} has no events.tsv of this task for {listing(without, 5)}, so the story's "
            "start is unknown. Add the files, or give everybody's `bold.onset`."
        )
    problems.raise_any()
    return onsets


def sidecars_of(run: Run, root: Path) -> tuple[Path, ...]:
    folders = dict.fromkeys((run.pipeline, root))
    return tuple(file for at in folders for file in applicable_files(run.path, at, "bold.json"))


def confounds_of(run: Run, root: Path) -> Path | None:
    """The run's own pipeline's, or else fMRIPrep's, on which other pipelines build."""
    files = (
        file
        for pipeline in (run.pipeline, root / "derivatives" / "fmriprep")
        for ending in _CONFOUND_FILES
        for file in applicable_files(run.path, pipeline, ending, ignored="desc")
    )
    return next(files, None)


def _unprocessed_notes(runs: Sequence[Run], root: Path) -> list[str]:
    task = runs[0].entities["task"]
    scanned = {f"sub-{each['sub']}" for _, each in functional_files(root) if each["task"] == task}
    if lacking := sorted(scanned - {run.subject for run in runs}):
        return [f"Left out, as the dataset has no such preprocessed run: {listing(lacking)}."]
    return []
