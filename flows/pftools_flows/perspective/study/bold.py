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
    group: Name | None = None
    event: Name | None = None


class Bold(ScanOptions):
    participants: UserPath | None = None
    bids: Bids | None = None
    exclude: Excluded = Field(default_factory=list)
    atlas: Atlas | None = None
    regions: Names | None = None
    onset: ClockTime = 0.0
    lag: Annotated[float | Literal["auto"], PlainValidator(_seconds_or_auto)] = 4.5
    auditory: Names | None = None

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
