"""The runs to decode: single files, and the experiments of OpenNeuro ds004510."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from pftools.decoding.settings import Task
from pftools.encoding.datasets.base import Dataset
from pftools.encoding.datasets.checks import MIN_VOLUMES
from pftools.encoding.datasets.lebel import FIRST_VOLUME, TR, Lebel, read_transcript
from pftools.encoding.datasets.regions import in_atlas, own_file, with_axes_reversed
from pftools.encoding.datasets.runs import naming_dataset_options, recording_of
from pftools.encoding.stories import Grid, Intake, Recording, Story, Subject
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.locations import is_folder, is_there, matching
from pftools.inputs.options import ClockTime, Name, Names, Options
from pftools.inputs.problems import listing, suggest
from pftools.inputs.scans.cohort import Cohort
from pftools.inputs.scans.formats import format_of
from pftools.inputs.scans.options import Atlas, RepetitionTime
from pftools.inputs.scans.preparation import prepare_cohort
from pftools.inputs.scans.repetition_time import sidecar_tr
from pftools.inputs.scans.scan import Scan
from pftools.inputs.scans.survey import SpaceOptions
from pftools.inputs.words import read_words, without_capitals
from pftools.spaces import Space, VolumeSpace

# Each experiment's task, and the centre of its first volume in seconds.
EXPERIMENTS: dict[str, tuple[Task, float]] = {
    "perceived_speech": ("heard", FIRST_VOLUME),
    "imagined_speech": ("imagined", TR / 2),
    "perceived_movie": ("film", FIRST_VOLUME),
    "perceived_multispeaker": ("attended", FIRST_VOLUME),
}
_SLOWEST_SPEECH = 0.1  # words per second
_NO_WORDS = pd.DataFrame({"word": [], "onset": [], "offset": []})


@dataclass(frozen=True, eq=False)
class Trial:
    """One run of one person. Its story is the reference text, and may have no words."""

    subject: str
    task: str
    recording: Recording
    space: Space

    @property
    def name(self) -> str:
        return self.recording.story.name

    @property
    def title(self) -> str:
        return f"{self.subject}/{self.name}"

    @property
    def reference(self) -> Story | None:
        return None if self.recording.story.words.empty else self.recording.story


class RunFile(Options):
    """An item of a study's `runs`."""

    subject: Name
    """Whose decoder reads it"""
    responses: UserPath
    """A scan in any [format](inputs.md)"""
    name: Name | None = None
    """By default the file's"""
    task: Task = "heard"
    """What the person was doing"""
    words: UserPath | None = None
    """The reference, without which the run is not scored"""
    tier: Name | None = None
    """Its TextGrid's tier of words"""
    start: ClockTime | None = None
    """The first volume's centre on the reference's clock; by default half a TR"""
    tr: RepetitionTime | None = None
    """Where the file misstates it. It must be the decoder's."""
    mask: UserPath | None = None
    """As in `dataset`, and by default the same"""
    grey_matter: bool = False
    """As in `dataset`, and by default the same"""
    mesh: UserPath | None = None
    """As in `dataset`, and by default the same"""
    atlas: Atlas | None = None
    """As in `dataset`, and by default the same"""
    confounds: UserPath | None = None
    """The run's table of confounds, if the decoder's training runs were cleaned of any"""

    def placed_like(self, dataset: Dataset | None) -> Self:
        """With the dataset's choice of voxels, where this run states none."""
        shared = {
            name: getattr(dataset, name)
            for name in ("mask", "grey_matter", "mesh", "atlas")
            if hasattr(dataset, name) and name not in self.model_fields_set
        }
        return self.model_copy(update=shared)

    def open(self, tr: float, intake: Intake, words: pd.DataFrame | None = None) -> Trial:
        """`tr` and `intake` are the decoder's. Its TR holds where no other is stated."""
        path, preparation = self.responses, intake.preparation
        mask, mesh = own_file(self.mask, self.subject), own_file(self.mesh, self.subject)
        options = SpaceOptions(mask, mesh=mesh, grey_matter=self.grey_matter, earlier=intake.volume)
        survey = format_of(path).survey([path], options)
        check_tr(str(path), self.tr or sidecar_tr(path) or survey.header_trs[0] or tr, tr)
        if (volumes := survey.volumes[0]) < MIN_VOLUMES:
            raise InputError(f"{path} has {volumes} volumes, and {MIN_VOLUMES} are needed.")
        grid = Grid(tr / 2 if self.start is None else self.start, tr, volumes)
        if words is None:
            words = without_capitals(read_words(self.words, self.tier)) if self.words else _NO_WORDS
        story = Story(self.name or path.name.partition(".")[0], words, self.words)
        _check_reference(story, grid, path)
        if preparation.confounds and not self.confounds:
            raise InputError(
                f"the decoder's training runs were cleaned of {listing(preparation.confounds)}, "
                f"and {path.name} must be too. Name its table as `confounds`."
            )
        scan = Scan(path.name, "", path, tr, tr / 2 - grid.first, 0, volumes, self.confounds)
        with naming_dataset_options():
            scans = prepare_cohort(Cohort(survey.space, [scan], []), preparation).scans
        recording = recording_of(story, grid, scans, survey.space)
        person = Subject(self.subject, survey.space, [], [recording])
        if intake.axes_reversed and isinstance(person.space, VolumeSpace):
            person = with_axes_reversed(person)
        person = in_atlas(person, self.atlas, []) if self.atlas else person
        return Trial(self.subject, self.task, person.test[0], person.space)


class Experiments(Options):
    """The test data of Tang et al. (2023), as it is downloaded."""

    root: UserPath
    """The top folder of ds004510"""
    include: Names | None = None
    """Only these experiments, or runs as `EXPERIMENT/RUN`"""
    folders: dict[Name, Name] = Field(default_factory=dict)
    """A subject's folder there, where it has another name: `{UTS01: S1}`"""

    def open(self, subject: str, tr: float) -> list[Trial]:
        derivatives = Lebel(root=self.root, test_stories=["any"]).derivatives
        people = derivatives / "preprocessed_data"
        folder = people / self.folders.get(subject, subject)
        if not is_folder(folder):
            hint = suggest(folder.name, [each.name for each in matching(people)])
            raise InputError(f"{folder} does not exist. {hint} Name it in `folders`.")
        files = {
            f"{experiment}/{file.stem}": file
            for experiment in EXPERIMENTS
            for file in matching(folder / experiment, "[!.]*.hf5")
        }
        if not files:
            raise InputError(f"{folder} holds no EXPERIMENT/RUN.hf5. Name the top of ds004510.")
        return [
            open_matrix(subject, name, files[name], derivatives / "TextGrids", tr)
            for name in dict.fromkeys(self._chosen(list(files)))
        ]

    def _chosen(self, names: Sequence[str]) -> Iterator[str]:
        for wanted in self.include or names:
            found = [name for name in names if wanted in (name, name.partition("/")[0])]
            if not found:
                known = {*names, *(name.partition("/")[0] for name in names)}
                raise InputError(f"{wanted!r} is not there. {suggest(wanted, sorted(known))}")
            yield from found


def open_matrix(subject: str, name: str, path: Path, transcripts: Path, tr: float) -> Trial:
    """`name` is EXPERIMENT/RUN, or a story of ds003020."""
    task, start = EXPERIMENTS.get(name.partition("/")[0], EXPERIMENTS["perceived_speech"])
    transcript = transcripts / f"{name.partition('_repeat-')[0]}.TextGrid"
    known = transcript if is_there(transcript) else None
    label = name.replace("/", "-")
    run = RunFile(
        subject=subject, responses=path, name=label, task=task, words=known, start=start, tr=TR
    )
    return run.open(tr, Intake(), read_transcript(known) if known else None)


def _check_reference(story: Story, grid: Grid, run: Path) -> None:
    """A run may cover a part of its story, but not a stray word, as it does of times in ms."""
    times, start = story.word_times, grid.first - grid.tr / 2
    within = np.sum((times >= start) & (times < grid.end))
    if within < min(len(times) / 2, (grid.end - start) * _SLOWEST_SPEECH):
        raise InputError(
            f"only {within} of the {len(times):,} words of {story.transcript} fall within the "
            f"volumes of {run}, from {grid.first:g} to {grid.times[-1]:g} s. Check `start`, and "
            "that the file's times are in seconds."
        )


def check_tr(name: str, tr: float, trained: float) -> None:
    if abs(tr - trained) > 1e-3 * trained:
        raise InputError(
            f"{name} has a TR of {tr:g} s, and the decoder one of {trained:g} s. Resample the run "
            "or, if its file misstates the TR, give `tr`."
        )
