"""Datasets of a scan per hearing, whether a table lists them or BIDS names them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pftools.encoding.datasets.base import Dataset
from pftools.encoding.datasets.regions import own_file
from pftools.encoding.datasets.runs import in_dataset_terms, naming_dataset_options, recording_of
from pftools.encoding.stories import Grid, Intake, Story, Subject
from pftools.errors import InputError
from pftools.inputs.options import Name
from pftools.inputs.participants import Participant
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.cohort import Cohort, survey_cohort
from pftools.inputs.scans.options import ScanOptions
from pftools.inputs.scans.preparation import prepare_cohort
from pftools.inputs.scans.scan import GRID_TOLERANCE, Scan
from pftools.inputs.scans.survey import SpaceOptions
from pftools.inputs.words import read_words, without_capitals
from pftools.spaces import VolumeSpace


@dataclass(frozen=True)
class Hearing:
    subject: str
    story: str
    responses: Path
    onset: float  # how far into the scan the audio starts
    confounds: Path | None = None
    sidecars: tuple[Path, ...] = ()
    mask: Path | None = None
    mesh: Path | None = None
    tr: float | None = None


class ScannedDataset(ScanOptions, Dataset, ABC):
    tier: Name | None = None
    """The TextGrids' tier of words; by default `word` or `words`"""

    @abstractmethod
    def hearings(self, subject: str, stories: Sequence[str], notes: list[str]) -> list[Hearing]:
        """All of one person's hearings of these stories."""

    @abstractmethod
    def story_files(self, story: str) -> tuple[Path, Path | None]:
        """Its words, and its audio if there is any."""

    def open_recordings(
        self,
        name: str,
        train: Sequence[str],
        test: Sequence[str],
        notes: list[str],
        earlier: VolumeSpace | None = None,
    ) -> Subject:
        problems, stories = Problems(), {}
        for story in (*train, *test):
            with problems.catching(f"story {story}"):
                stories[story] = self.story(story)
        with problems.catching(name), naming_dataset_options():
            hearings = self.hearings(name, [*train, *test], notes)
            cohort = prepare_cohort(self._survey(name, hearings, earlier), self.preparation)
            notes += map(in_dataset_terms, cohort.notes)
        problems.raise_any()
        recordings = []
        for story, told in stories.items():
            scans = [scan for scan in cohort.scans if scan.group == story]
            with problems.catching(f"{name}, story {story}"):
                recordings.append(recording_of(told, self._grid(scans), scans, cohort.space))
        problems.raise_any()
        parts = recordings[: len(train)], recordings[len(train) :]
        volume = cohort.space if isinstance(cohort.space, VolumeSpace) else None
        intake = Intake(self.preparation, volume)
        return Subject(name, cohort.space, *parts, intake=intake, steps=cohort.steps)

    def read_story(self, name: str) -> Story:
        words, audio = self.story_files(name)
        return Story(name, without_capitals(read_words(words, self.tier)), words, audio)

    def _survey(
        self, subject: str, hearings: Sequence[Hearing], earlier: VolumeSpace | None
    ) -> Cohort:
        """One person's runs must agree as a cohort's scans do. Their stories are the groups."""
        mask, mesh = (
            the_only([getattr(each, name) or own_file(default, subject) for each in hearings], name)
            for name, default in (("mask", self.mask), ("mesh", self.mesh))
        )
        if len(stated := {each.tr or self.tr for each in hearings} - {None}) > 1:
            raise InputError(f"the runs differ in TR: {listing(stated)}. Resample them to one.")
        runs = [
            Participant(h.responses.name, h.story, h.responses, h.onset, h.confounds, h.sidecars)
            for h in hearings
        ]
        options = SpaceOptions(mask, mesh=mesh, grey_matter=self.grey_matter, earlier=earlier)
        return survey_cohort(runs, options, next(iter(stated), None), onset=0, lag=0)

    def _grid(self, scans: Sequence[Scan]) -> Grid:
        """The volumes that all hearings cover, from the start of the audio on."""
        tr = scans[0].tr
        first = tr / 2 - min(scan.onset for scan in scans)
        first += tr * max(0, math.ceil(-first / tr - GRID_TOLERANCE))
        left = [scan.volumes - math.ceil(scan.positions(np.array([first]))[0]) for scan in scans]
        if (max(left) - min(left)) * tr > self.length_tolerance or min(left) < 1:
            raise InputError(
                f"{listing(scan.path for scan in scans)} disagree with the story in length: "
                f"{listing(max(n, 0) for n in left)} volumes follow its start. Check the onsets."
            )
        return Grid(first, tr, min(left))


def the_only(files: Sequence[Path | None], what: str) -> Path | None:
    named = sorted({file for file in files if file})
    if len(named) > 1:
        raise InputError(f"several files are given as its `{what}`: {listing(named)}. Keep one.")
    return named[0] if named else None
