"""What every layout of dataset provides, and the checks that they share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from pydantic import Field

from pftools.encoding.datasets.checks import check_lengths, check_training
from pftools.encoding.datasets.regions import in_atlas, read_region
from pftools.encoding.stories import Story, Subject
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.options import Name, Names, Options
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.scans.options import Atlas
from pftools.spaces import VolumeSpace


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
    def read_story(self, name: str) -> Story:
        """Its words, and where its audio is."""

    def story(self, name: str) -> Story:
        """Read once for all subjects."""
        if name not in self._stories:
            self._stories[name] = self.read_story(name)
        return self._stories[name]

    @cached_property
    def _stories(self) -> dict[str, Story]:
        return {}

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
        check_lengths(subject, self.length_tolerance, problems, notes)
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
                check_training(subject, problems)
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

    def _with_regions(self, subject: Subject, problems: Problems) -> Subject:
        regions = {}
        for region, path in self.regions.get(subject.name, {}).items():
            with problems.catching(f"regions.{subject.name}.{region}"):
                regions[region] = read_region(path, subject)
        return replace(subject, regions=regions)
