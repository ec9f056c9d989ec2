"""The options of a perspective study. `docs/study-file.md` describes each."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from pftools.inference.settings import MAX_PERMUTATIONS, PermutationSettings
from pftools.inputs.options import ClockTime, FileSection, Name, Names, Options
from pftools_flows.perspective.study.bold import Bold
from pftools_flows.perspective.study.variants import Models
from pftools_flows.study.fields import Study

HeaderRows = Annotated[int, Field(ge=1, le=2)]


class AudioFile(FileSection):
    clock_offset: ClockTime = 0.0


class TimedFile(FileSection):
    clock_offset: ClockTime = 0.0
    unit: Literal["s", "ms"] = "s"


class SegmentColumns(Options):
    onset: Name | None = None
    offset: Name | None = None
    text: Name | None = None


class SegmentsFile(TimedFile):
    columns: SegmentColumns = SegmentColumns()
    header_rows: HeaderRows = 1


class Cutting(Options):
    by: Literal["pause", "sentence", "duration"] = "pause"
    duration: float = Field(4.0, ge=0.5, le=600)
    pause: float = Field(0.25, gt=0, le=60)
    min_duration: float = Field(1.0, ge=0, le=600)
    max_duration: float = Field(15.0, gt=0, le=600)


class WordsFile(TimedFile):
    tier: Name | None = None
    cut: Cutting = Cutting()


class RatingsFile(FileSection):
    raters: dict[Name, Names] | None = Field(None, min_length=1)
    header_rows: HeaderRows = 1

    @field_validator("raters", mode="before")
    @classmethod
    def _one_rater_per_listed_column(cls, value: Any) -> Any:
        return {str(column): column for column in value} if isinstance(value, list) else value


class Story(Options):
    segments: SegmentsFile | None = None
    words: WordsFile | None = None
    audio: AudioFile | None = None
    ratings: RatingsFile | None = None


class Statistics(PermutationSettings):
    selection_q: float = Field(0.01, gt=0, le=1)
    selection_skip: float = Field(40.0, ge=0, le=3600)
    max_selection_permutations: int = Field(100_000, ge=1, le=MAX_PERMUTATIONS)
    cluster_extent: float = Field(100.0, ge=0, le=2_000_000)
    cluster_area: float = Field(20.0, ge=0, le=200_000)


class PerspectiveStudy(Study):
    kind: Literal["perspective"]
    bold: Bold
    story: Story
    models: Models = Field(default_factory=Models)
    groups: dict[Name, Name] = Field(default_factory=dict, max_length=20)
    controls: list[Annotated[list[Name], Field(max_length=20)]] = Field(
        default_factory=list, max_length=100
    )
    statistics: Statistics = Statistics()
