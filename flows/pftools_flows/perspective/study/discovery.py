"""Look at a dataset, and write the study file that it suggests."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.bids.events import Playback, events_of, playback_of
from pftools.inputs.bids.groups import read_groups
from pftools.inputs.bids.runs import SHARED_ENTITIES, Run, find_runs, raw_root
from pftools.inputs.locations import absolute, is_file
from pftools.inputs.participants import read_participants, respell
from pftools.inputs.problems import listing
from pftools.inputs.tables import read_table
from pftools_flows.study.drafting import USUAL_EXCLUSIONS, Draft, likeliest, scalar

_HEAD = """\
# Check each line against your study, then: pftools check {name}, and pftools run {name}
# Paths are relative to this file. Times are in seconds.
kind: perspective
output: results
"""
_MODELS = """
# As it stands, this gives ISC and the base model's group encoding. To compare perspectives,
# name a corpus for each group. It is a table with the columns text and label.
# models:
#   variants:
"""


def template_from(folder: Path, file: Path) -> str:
    """The text of a study file, to be written at `file`, for the dataset in `folder`."""
    folder, file = absolute(folder), absolute(file)
    draft, table = Draft(file.parent), folder / "participants.tsv"
    if is_file(table) and read_table(table).find("path") is not None:
        groups = [participant.group for participant in read_participants(table)]
        bold = [
            f"participants: {draft.path(table)}",
            *draft.found("mask", folder, "*mask*.nii*"),
            "onset: 0   # how far into the scan the story starts",
        ]
        story = _story(draft, folder, "", 0)
    else:
        everything = find_runs(folder)
        runs, root = likeliest(everything, SHARED_ENTITIES), raw_root(folder)
        groups, column = read_groups(runs, root, None)
        played = _playbacks(runs, root)
        bold = [
            "bids:",
            *(f"  {line}" for line in draft.bids(folder, runs, everything, SHARED_ENTITIES)),
            *([f"  group: {column}   # {_tally(groups)}"] if column else []),
            f"# The story starts at {_tally([f'{p.story:g} s' for p in played])}, by events.tsv."
            if played
            else "onset: 0   # how far into the scan the story starts; no events.tsv says so",
            *draft.found("exclude", root, *USUAL_EXCLUSIONS),
            *draft.preparation(runs[0], root),
        ]
        lead_in = Counter(each.lead for each in played).most_common(1)[0][0] if played else 0
        story = _story(draft, root, runs[0].entities["task"], lead_in)
    bold.append("lag: 4.5   # haemodynamic delay, or auto")
    sections = [("bold", bold), ("story", story)]
    body = "".join(f"\n{name}:\n" + "".join(f"  {x}\n" for x in part) for name, part in sections)
    return _HEAD.format(name=file.name) + body + _models(sorted(set(respell(groups, ()))))


def _story(draft: Draft, root: Path, task: str, lead_in: float) -> list[str]:
    lines = draft.found("segments", root, "segments.tsv", "segments.csv")
    lines += draft.found("ratings", root, "ratings.tsv", "ratings.csv")
    aligned = [f"stimuli/gentle/{task}/align.{form}" for form in ("json", "csv")]
    grids = [f"{within}*{task or '?'}*.TextGrid" for within in ("", "stimuli/", "stimuli/*/")]
    if words := draft.first(root, *aligned, *grids):
        lines.append(
            f"words: {{path: {words}, clock_offset: {lead_in:g}}}"
            "   # the offset is when the story starts in the recording"
        )
    elif not any(line.startswith("segments") for line in lines):
        lines.append("segments: segments.tsv   # to be filled in: onset, offset, text")
    return lines


def _playbacks(runs: Sequence[Run], root: Path) -> list[Playback]:
    """Every run's, or none."""
    with suppress(InputError):
        tables = [table for run in runs if (table := events_of(run, root))]
        if len(tables) == len(runs):
            return [playback_of(table, None) for table in tables]
    return []


def _models(groups: list[str]) -> str:
    if len(groups) < 2:
        return ""
    names = {scalar(group): f"model{number}" for number, group in enumerate(groups, 1)}
    variants = "".join(
        f"#     {name}: {{corpus: stories.csv, positive: [{group}], negative: [other]}}\n"
        for group, name in names.items()
    )
    assigned = ", ".join(f"{group}: {name}" for group, name in names.items())
    return f"{_MODELS}{variants}# groups: {{{assigned}}}\n"


def _tally(values: Sequence[str]) -> str:
    return listing(f"{value} ({count})" for value, count in Counter(values).most_common())
