"""Look at a dataset, and write the study file that it suggests."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from pftools.errors import InputError
from pftools.inputs.bids.events import events_of, story_onset
from pftools.inputs.bids.groups import read_groups
from pftools.inputs.bids.runs import OWN_OPTIONS, SHARED_ENTITIES, Run, find_runs, raw_root
from pftools.inputs.locations import absolute, is_file, matching, path_from
from pftools.inputs.participants import read_participants, respell
from pftools.inputs.problems import listing
from pftools.inputs.scans.preparation import is_smoothed
from pftools.inputs.tables import read_table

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
_MOTION = "trans_x, trans_y, trans_z, rot_x, rot_y, rot_z"


def template_from(folder: Path, file: Path) -> str:
    """The text of a study file, to be written at `file`, for the dataset in `folder`."""
    folder, file = absolute(folder), absolute(file)
    draft, table = _Draft(file.parent), folder / "participants.tsv"
    if is_file(table) and read_table(table).find("path") is not None:
        groups = [participant.group for participant in read_participants(table)]
        bold = [
            f"participants: {draft.path(table)}",
            *draft.found("mask", folder, "*mask*.nii*"),
            "onset: 0   # how far into the scan the story starts",
        ]
        story = draft.story(folder, "", 0)
    else:
        everything = find_runs(folder)
        runs, root = _likeliest(everything), raw_root(folder)
        groups, column = read_groups(runs, root, None)
        onsets = _onsets(runs, root)
        bold = [
            "bids:",
            *(f"  {line}" for line in draft.bids(folder, runs, everything)),
            *([f"  group: {column}   # {_tally(groups)}"] if column else []),
            f"# The story starts at {_tally([f'{onset:g} s' for onset in onsets])}, by events.tsv."
            if onsets
            else "onset: 0   # how far into the scan the story starts; no events.tsv says so",
            *draft.found("exclude", root, "*exclu*.json", "code/*exclu*.json", "*exclu*.t??"),
            *draft.preparation(runs[0], root),
        ]
        lead_in = Counter(onsets).most_common(1)[0][0] if onsets else 0
        story = draft.story(root, runs[0].entities["task"], lead_in)
    bold.append("lag: 4.5   # haemodynamic delay, or auto")
    sections = [("bold", bold), ("story", story)]
    body = "".join(f"\n{name}:\n" + "".join(f"  {x}\n" for x in part) for name, part in sections)
    return _HEAD.format(name=file.name) + body + _models(sorted(set(respell(groups, ()))))


class _Draft:
    """Lines of a study file that lies in `home`."""

    def __init__(self, home: Path) -> None:
        self.home = home

    def path(self, path: Path) -> str:
        return _scalar(path_from(self.home, path))

    def first(self, folder: Path, *patterns: str) -> str | None:
        files = (file for pattern in patterns for file in matching(folder, pattern))
        return next(map(self.path, files), None)

    def found(self, option: str, folder: Path, *patterns: str) -> list[str]:
        path = self.first(folder, *patterns)
        return [f"{option}: {path}"] if path else []

    def bids(self, folder: Path, runs: list[Run], everything: Sequence[Run]) -> Iterator[str]:
        yield f"root: {self.path(folder)}"
        chosen, entities = runs[0].entities, []
        for name in filter(chosen.__contains__, SHARED_ENTITIES):
            others = sorted({run.entities.get(name, "") for run in everything} - {chosen[name], ""})
            everything = [run for run in everything if run.entities.get(name) == chosen[name]]
            line = f"{name}: {_scalar(chosen[name])}"
            if name in OWN_OPTIONS:
                yield line + (f"   # or {listing(others, 40)}" if others else "")
            elif others:
                entities.append(line)
        if len({run.subject for run in runs}) < len(runs):
            for name in ("ses", "run"):
                if len(values := sorted({r.entities.get(name, "") for r in runs} - {""})) > 1:
                    entities.append(f"{name}: {_scalar(values[0])}")
        if entities:
            yield f"entities: {{{', '.join(entities)}}}   # the runs differ in these too"

    def preparation(self, run: Run, root: Path) -> Iterator[str]:
        space, extension = run.entities.get("space", ""), run.entities["extension"]
        if extension in (".func.gii", ".dtseries.nii") and space != "fsaverage5":
            patterns = (
                f"*/freesurfer/{space}/surf/lh.pial",
                f"*/*/*/freesurfer/{space}/surf/lh.pial",
            )
            yield from self.found("mesh", root, *patterns) or [
                f"mesh: lh.pial   # to be filled in: the left pial surface of {space}"
            ]
        if extension in (".nii", ".nii.gz") and space.startswith("MNI"):
            yield "grey_matter: true"
        if run.entities.get("desc", "preproc") == "preproc" and extension != ".tsv":
            yield f"confounds: [{_MOTION}, csf, white_matter]"
            yield "high_pass: 0.008   # Hz"
            if not is_smoothed(run.path):
                yield "smoothing: 6   # FWHM in mm"

    def story(self, root: Path, task: str, lead_in: float) -> list[str]:
        lines = self.found("segments", root, "segments.tsv", "segments.csv")
        lines += self.found("ratings", root, "ratings.tsv", "ratings.csv")
        aligned = [f"stimuli/gentle/{task}/align.{form}" for form in ("json", "csv")]
        grids = [f"{within}*{task or '?'}*.TextGrid" for within in ("", "stimuli/", "stimuli/*/")]
        if words := self.first(root, *aligned, *grids):
            lines.append(
                f"words: {{path: {words}, clock_offset: {lead_in:g}}}"
                "   # the offset is when the story starts in the recording"
            )
        elif not any(line.startswith("segments") for line in lines):
            lines.append("segments: segments.tsv   # to be filled in: onset, offset, text")
        return lines


def _likeliest(runs: Sequence[Run]) -> list[Run]:
    """The kind of run that is fetched for most subjects; of equals, the most finished volumes."""
    kinds = defaultdict(list)
    for run in runs:
        kinds[tuple(run.entities.get(name, "") for name in SHARED_ENTITIES)].append(run)

    def merit(kind: list[Run]) -> tuple[int | bool, ...]:
        entities = kind[0].entities
        return (
            len({run.subject for run in kind if is_file(run.path)}),
            len({run.subject for run in kind}),
            entities.get("desc") in ("clean", "denoised"),
            is_smoothed(kind[0].path),
            entities.get("space", "").startswith("MNI"),
        )

    return max(kinds.values(), key=merit)


def _onsets(runs: Sequence[Run], root: Path) -> list[float]:
    """Every run's, or none."""
    with suppress(InputError):
        tables = [table for run in runs if (table := events_of(run, root))]
        if len(tables) == len(runs):
            return [story_onset(table, None) for table in tables]
    return []


def _models(groups: list[str]) -> str:
    if len(groups) < 2:
        return ""
    names = {_scalar(group): f"model{number}" for number, group in enumerate(groups, 1)}
    variants = "".join(
        f"#     {name}: {{corpus: stories.csv, positive: [{group}], negative: [other]}}\n"
        for group, name in names.items()
    )
    assigned = ", ".join(f"{group}: {name}" for group, name in names.items())
    return f"{_MODELS}{variants}# groups: {{{assigned}}}\n"


def _tally(values: Sequence[str]) -> str:
    return listing(f"{value} ({count})" for value, count in Counter(values).most_common())


def _scalar(text: str) -> str:
    """Quoted wherever YAML needs it, inside brackets too."""
    listed = yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=2**20)
    return listed.strip()[1:-1]
