"""What every layout of dataset provides, and the checks that they share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace

from pydantic import Field

from pftools.encoding.datasets.regions import in_atlas, read_region
from pftools.encoding.stories import Recording, Subject
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.locations import (
    identity,
)
from pftools.inputs.options import Name, Names, Options
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.scans.options import Atlas
from pftools.inputs.words.overlap import given_away
from pftools.spaces import VolumeSpace

MIN_VOLUMES = 10  # of any story
MIN_TEST_VOLUMES = 50  # the significance test drops the first 20
MIN_TRAINING_VOLUMES = 80  # two folds of a chunk each


class Dataset(Options, ABC):
    """The `dataset` section of a study file."""

    layout: str
    subjects: Names | None = None
    """Who is analysed; by default all"""
    test_stories: Names
    """Held out from every fit and every choice. Each subject needs all of them."""
    stories: Names | None = None
    """The training stories, by default all others. A subject trains on those that they heard."""
    exclude: Names | None = None
    """Stories to leave out"""
    regions: dict[Name, dict[Name, UserPath]] = Field(default_factory=dict)
    """`{SUBJECT: {NAME: FILE}}`: a NIfTI mask on that person's grid, or a text file with a 0 or 1
    per voxel, vertex or column"""
    atlas: Atlas | None = None
    """Names the regions in tables, or reduces the data to them. `{subject}` in its path, or in
    that of a `mask` or `mesh`, stands for each person's name."""
    length_tolerance: float = Field(30.0, ge=0, le=86_400)
    """How far a story's responses and transcript may differ in length"""

    @abstractmethod
    def list_stories(self) -> dict[str, list[str]]:
        """Every subject's stories, whether or not their files are here."""

    @abstractmethod
    def open_recordings(
        self,
        name: str,
        train: Sequence[str],
        test: Sequence[str],
        notes: list[str],
        earlier: VolumeSpace | None = None,
    ) -> Subject:
        """Check a subject's files and read their transcripts, but not yet their responses.

        Scans without a mask take the voxels of `earlier`.
        """

    def open_subject(
        self,
        name: str,
        train: Sequence[str],
        test: Sequence[str],
        notes: list[str],
        earlier: VolumeSpace | None = None,
    ) -> Subject:
        subject, problems = self.open_recordings(name, train, test, notes, earlier), Problems()
        if self.atlas:
            with problems.catching("atlas"):
                subject = in_atlas(subject, self.atlas, notes)
        problems.raise_any()
        return subject

    def open(self) -> tuple[list[Subject], list[str]]:
        """The chosen subjects, and notes for the user. Reports all problems at once."""
        problems, subjects, available = Problems(), [], self.list_stories()
        notes: list[str] = []
        names = self.subjects or sorted(available)
        self._check_names(available, problems)
        problems.raise_any()
        for name in names:
            with problems.catching():
                train = self._training_stories(name, available[name])
                subject = self.open_subject(name, train, self.test_stories, notes)
                self._check_recordings(subject, problems, notes)
                subjects.append(self._with_regions(subject, problems))
        problems.raise_any()
        return subjects, list(dict.fromkeys(notes))

    def _check_names(self, available: dict[str, list[str]], problems: Problems) -> None:
        stories = sorted({story for own in available.values() for story in own})
        fields: dict[str, tuple[Collection[str] | None, Collection[str]]] = {
            "subjects": (self.subjects, available),
            "regions": (self.regions, available),
            "test_stories": (self.test_stories, stories),
            "stories": (self.stories, stories),
            "exclude": (self.exclude, stories),
        }
        for field, (written, known) in fields.items():
            for name in written or ():
                if name not in known:
                    problems.add(f"{name!r} is not in the dataset. {suggest(name, known)}", field)
        for field, listed in (("stories", self.stories), ("exclude", self.exclude)):
            if both := [story for story in listed or () if story in self.test_stories]:
                what = "also be in training" if field == "stories" else "be excluded"
                problems.add(f"the test story {listing(both)} cannot {what}. Remove it.", field)

    def _training_stories(self, subject: str, own: list[str]) -> list[str]:
        if absent := [story for story in self.test_stories if story not in own]:
            raise InputError(
                f"{subject} has no responses to the test story {listing(absent)}. Choose another "
                "test story, or leave this subject out of `subjects`."
            )
        left_out = {*self.test_stories, *(self.exclude or ())}
        train = sorted(set(own).intersection(self.stories or own) - left_out)
        if not train:
            raise InputError(f"{subject} has no story left to train on. Check `stories`.")
        return train

    def _check_recordings(self, subject: Subject, problems: Problems, notes: list[str]) -> None:
        for recording in subject.recordings:
            with problems.catching(f"{subject.name}, story {recording.story.name}"):
                least = MIN_TEST_VOLUMES if recording in subject.test else MIN_VOLUMES
                self._check_length(recording, least)
        if shifted := [
            one.story.name for one in subject.recordings if not self._ends_together(one)
        ]:
            notes.append(
                f"The words of {listing(shifted, 5)} last as long as their responses, but end more "
                f"than {self.length_tolerance:g} s apart from them. Check that they share a clock."
            )
        if sum(recording.grid.volumes for recording in subject.train) < MIN_TRAINING_VOLUMES:
            problems.add(
                f"{subject.name} has fewer than {MIN_TRAINING_VOLUMES} volumes to train on. "
                "Add stories."
            )
        for test in subject.test:
            files, words = (
                {identity(file) for file in test.files},
                " ".join(test.story.words["word"]),
            )
            for train in subject.train:
                shares_file = files & {identity(file) for file in train.files}
                told = " ".join(train.story.words["word"])
                if shares_file or words == told or given_away([words], [told])[0]:
                    problems.add(
                        f"the test story {test.story.name} is also in training, as "
                        f"{train.story.name}: they have the same "
                        f"{'responses' if shares_file else 'words'}. Exclude {train.story.name}."
                    )

    def _check_length(self, recording: Recording, least: int) -> None:
        grid, story = recording.grid, recording.story
        if grid.volumes < least:
            raise InputError(
                f"{recording.files[0]} has {grid.volumes} volumes, and {least} are needed. "
                "Exclude the story."
            )
        first, last = story.words["onset"].min(), story.words["offset"].max()
        lasts_as_long = abs(grid.end - (last - first)) <= self.length_tolerance
        if not self._ends_together(recording) and not (lasts_as_long and abs(first) < grid.end / 2):
            raise InputError(
                f"responses and transcript disagree in length: the {grid.volumes} volumes of "
                f"{recording.files[0]} end at {grid.end:.0f} s, but the words of "
                f"{story.transcript} run from {first:.0f} to {last:.0f} s. Check the files, the "
                "TR and the onset; exclude the story; or raise `length_tolerance`."
            )

    def _ends_together(self, recording: Recording) -> bool:
        last_word = recording.story.words["offset"].max()
        return bool(abs(recording.grid.end - last_word) <= self.length_tolerance)

    def _with_regions(self, subject: Subject, problems: Problems) -> Subject:
        regions = {}
        for region, path in self.regions.get(subject.name, {}).items():
            with problems.catching(f"regions.{subject.name}.{region}"):
                regions[region] = read_region(path, subject)
        return replace(subject, regions=regions)
