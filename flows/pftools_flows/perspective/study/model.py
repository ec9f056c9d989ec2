"""The options of a perspective study."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from pftools.inference.refinement import MOST_PERMUTATIONS
from pftools.inference.settings import MAX_PERMUTATIONS, PermutationSettings
from pftools.inputs.options import ClockTime, FileSection, Name, Names, Options
from pftools_flows.perspective.study.bold import Bold
from pftools_flows.perspective.study.variants import Models
from pftools_flows.study.fields import Study

HeaderRows = Annotated[int, Field(ge=1, le=2)]


class AudioFile(FileSection):
    clock_offset: ClockTime = 0.0
    """The time in the recording at which the story's clock reads 0"""


class TimedFile(FileSection):
    clock_offset: ClockTime = 0.0
    """The time on this file's clock at which the story's clock reads 0: 21 if the story starts 21 s
    into the audio"""
    unit: Literal["s", "ms"] = "s"
    """Unit of its times"""


class SegmentColumns(Options):
    onset: Name | None = None
    """Start of a segment; by default `onset` or `start`"""
    offset: Name | None = None
    """Its end; by default `offset`, `end` or `stop`; else onset plus `duration`"""
    text: Name | None = None
    """Its words; by default `text`, `transcript` or `sentence`"""


class SegmentsFile(TimedFile):
    columns: SegmentColumns = SegmentColumns()
    """The table's own names for its columns"""
    header_rows: HeaderRows = 1
    """Rows that hold the columns' names"""


class Cutting(Options):
    by: Literal["pause", "sentence", "duration"] = "pause"
    """What ends a segment"""
    duration: float = Field(4.0, ge=0.5, le=600)
    """For `duration`: words in one window of this length are a segment, whatever the minimum and
    maximum"""
    pause: float = Field(0.25, gt=0, le=60)
    """A silence this long ends a segment"""
    min_duration: float = Field(1.0, ge=0, le=600)
    """A shorter segment joins its nearer neighbour, unless that passes the maximum"""
    max_duration: float = Field(15.0, gt=0, le=600)
    """A longer segment is split at its longest pause"""


class WordsFile(TimedFile):
    tier: Name | None = None
    """Name of a TextGrid's word tier; by default the one called `word` or `words`"""
    cut: Cutting = Cutting()
    """How words become segments when there is no table"""


class RatingsFile(FileSection):
    raters: dict[Name, Names] | None = Field(None, min_length=1)
    """A list with one entry per rater, or each rater's columns: `{IT: "*_IT", JG: [belief_JG,
    mood_JG]}`. By default every column is a rater."""
    header_rows: HeaderRows = 1
    """Rows that hold the columns' names"""

    @field_validator("raters", mode="before")
    @classmethod
    def _one_rater_per_listed_column(cls, value: Any) -> Any:
        return {str(column): column for column in value} if isinstance(value, list) else value


class Story(Options):
    segments: SegmentsFile | None = None
    """The segment table; without it, segments are cut from the words"""
    words: WordsFile | None = None
    """Timed words"""
    audio: AudioFile | None = None
    """The recording as a WAV file, for `lag: auto`"""
    ratings: RatingsFile | None = None
    """Ratings of the segments"""


class Statistics(PermutationSettings):
    selection_q: float = Field(0.01, gt=0, le=1)
    """A voxel is selected if its ISC has a smaller q in every group"""
    selection_skip: float = Field(40.0, ge=0, le=3600)
    """Seconds at the story's start that selection ignores; 20 volumes must remain"""
    max_selection_permutations: int = Field(MOST_PERMUTATIONS, ge=1, le=MAX_PERMUTATIONS)
    """Cap on the permutations drawn when their number limits the selection"""
    cluster_extent: float = Field(100.0, ge=0, le=2_000_000)
    """Smallest cluster reported, in mm³"""
    cluster_area: float = Field(20.0, ge=0, le=200_000)
    """The same on a surface, in mm²"""


class PerspectiveStudy(Study):
    kind: Literal["perspective"]
    bold: Bold
    """The listeners' [scans](inputs.md)"""
    story: Story
    """Give `segments`, `words` or both. Each file is a path, or a mapping with `path` and
    options."""
    models: Models = Field(default_factory=Models)
    """The [language models](finetuning.md)"""
    groups: dict[Name, Name] = Field(default_factory=dict, max_length=20)
    """Each group of the participants, and its model: a variant or, by default, `base`. With
    variants it is required, with 2 to 20 groups that each have another model."""
    controls: list[Annotated[list[Name], Field(max_length=20)]] = Field(
        default_factory=list, max_length=100
    )
    """Up to 100 other assignments, each a list with a different model per group, in the order of
    `groups`"""
    statistics: Statistics = Statistics()
    """The [tests](methods.md). `alpha` is a family-wise level."""
