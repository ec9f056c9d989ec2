"""The `bold` section: where the scans are, and how they are prepared."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainValidator,
    TypeAdapter,
    model_validator,
)

from pftools.inputs.fields import UserPath
from pftools.inputs.options import ClockTime, Name, Names
from pftools.inputs.scans.options import Atlas, BidsOptions, Excluded, ScanOptions

_SECONDS_OF_LAG: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, le=20)])


def _seconds_or_auto(value: Any) -> Any:
    """Unlike a plain union, this reports a bad number once."""
    return value if value == "auto" else _SECONDS_OF_LAG.validate_python(value)


class Bids(BidsOptions):
    main_option = "root"

    task: Name | None = None
    """The runs' `task`; by default the only one"""
    group: Name | None = None
    """The column that holds the groups; by default `group`, or else `condition`"""
    event: Name | None = None
    """The `trial_type` that starts the story; by default `story`, or the only event"""


class Bold(ScanOptions):
    participants: UserPath | None = None
    """The participants table. Give this or `bids`."""
    bids: Bids | None = None
    """A BIDS dataset: its folder, or these options"""
    exclude: Excluded = Field(default_factory=list)
    """Subjects, runs, or files that list them"""
    atlas: Atlas | None = None
    """An atlas: its file, or these options"""
    regions: Names | None = None
    """Names of the columns of region time series; by default their header, or `region 1`, …"""
    onset: ClockTime = 0.0
    """How far into the scan the story's clock reads 0. With `bids`, the default is each run's own,
    from `events.tsv`."""
    lag: Annotated[float | Literal["auto"], PlainValidator(_seconds_or_auto)] = 4.5
    """Haemodynamic delay, from 0 to 20"""
    auditory: Names | None = None
    """The regions that `auto` reads, such as `Heschl*`; by default around Heschl's gyri"""

    @property
    def source(self) -> Path | None:
        """The table or the dataset that lists the participants."""
        return self.bids.root if self.bids else self.participants

    @property
    def has_onset(self) -> bool:
        return "onset" in self.model_fields_set

    @model_validator(mode="after")
    def _one_source_of_each(self) -> Self:
        if (self.participants is None) == (self.bids is None):
            raise ValueError("needs either `participants`, a table, or `bids`, a dataset. Give one")
        if self.bids and self.bids.event and self.has_onset:
            raise ValueError("`onset` and `bids.event` both say when the story starts. Keep one")
        if self.auditory and self.lag != "auto":
            raise ValueError("`auditory` serves only `lag: auto`. Set that, or remove it")
        return self
