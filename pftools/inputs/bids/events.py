"""When the story starts in each run, from `events.tsv`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pftools.errors import InputError
from pftools.inputs.bids.names import applicable_files
from pftools.inputs.bids.runs import Run
from pftools.inputs.participants import name_key
from pftools.inputs.problems import listing
from pftools.inputs.tables import MISSING, Table, read_table

USUAL_EVENT = "story"


def events_of(run: Run, root: Path) -> Table | None:
    files = [
        file
        for folder in (run.pipeline, root)
        for file in applicable_files(run.path, folder, "events.tsv")
    ]
    return read_table(files[0]) if files else None


def story_onset(events: Table, event: str | None) -> float:
    """The first onset of this `trial_type`; by default, of `story` or of the only event."""
    return float(_onsets(events)[_first_row(events, event)])


class Playback(NamedTuple):
    story: float  # its onset in the scan
    lead: float  # for how long its recording had played by then, such as music
    file: str  # the `stim_file`, if there is one


def playback_of(events: Table, event: str | None) -> Playback:
    row, column = _first_row(events, event), events.find("stim_file")
    files = [] if column is None else events.text(column, gaps=True)
    file = files[row] if files and files[row].casefold() not in MISSING else ""
    rows = [at for at, each in enumerate(files) if each == file] if file and not event else [row]
    onsets = _onsets(events)
    return Playback(float(onsets[row]), float(onsets[row] - onsets[rows].min()), file)


def _onsets(events: Table) -> np.ndarray:
    return events.numbers(events.require("onset"))


def _first_row(events: Table, event: str | None) -> int:
    onsets, column = _onsets(events), events.find("trial_type")
    if event is None and len(onsets) == 1:
        return 0
    kinds = [] if column is None else events.text(column, gaps=True)
    rows = [
        row for row, kind in enumerate(kinds) if name_key(kind) == name_key(event or USUAL_EVENT)
    ]
    if not rows:
        raise InputError(
            f"{events.path} has no trial_type {event or USUAL_EVENT!r}, but: "
            f"{listing(dict.fromkeys(kinds)) or 'none'}. Name the one that starts the story as "
            "`bold.bids.event`, or give everybody's `bold.onset` instead."
        )
    return rows[onsets[rows].argmin()]
