"""The `bold` section: where the scans are, and how they are prepared."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)

from pftools.inputs import exclusions
from pftools.inputs.fields import UserPath, beside_study, is_path
from pftools.inputs.locations import is_url
from pftools.inputs.options import Options
from pftools.inputs.scans.repetition_time import PLAUSIBLE_TR
from pftools_flows.study.fields import ClockTime, FileSection, Text, Texts

_SECONDS_OF_LAG: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, le=20)])
_ID = TypeAdapter(str)


def _seconds_or_auto(value: Any) -> Any:
    """Unlike a plain union, this reports a bad number once."""
    return value if value == "auto" else _SECONDS_OF_LAG.validate_python(value)


def _id_or_file(entry: Any, info: ValidationInfo) -> Any:
    is_file = str(entry).lower().endswith(exclusions.SUFFIXES) or is_url(entry)
    return beside_study(entry, info) if is_file else _ID.validate_python(entry).strip()


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Excluded = Annotated[
    str | Path, PlainValidator(_id_or_file), PlainSerializer(str, when_used="json")
]


class Bids(Options):
    root: UserPath
    derivative: Text | None = None
    task: Text | None = None
    space: Text | None = None
    desc: Text | None = None
    entities: dict[Text, Text] = Field(default_factory=dict, max_length=20)
    group: Text | None = None
    event: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_bare_root(cls, value: Any) -> Any:
        return {"root": value} if is_path(value) else value


class Atlas(FileSection):
    labels: UserPath | None = None
    parcels: bool = False


class Bold(Options):
    participants: UserPath | None = None
    bids: Bids | None = None
    exclude: Annotated[list[Excluded], BeforeValidator(_listed)] = Field(
        default_factory=list, max_length=10_000
    )
    mask: UserPath | None = None
    grey_matter: bool = False
    mesh: UserPath | None = None
    atlas: Atlas | None = None
    regions: Texts | None = None
    tr: float | None = Field(None, ge=PLAUSIBLE_TR[0], le=PLAUSIBLE_TR[1])
    onset: ClockTime = 0.0
    lag: Annotated[float | Literal["auto"], PlainValidator(_seconds_or_auto)] = 4.5
    auditory: Texts | None = None
    smoothing: float = Field(0.0, ge=0, le=30)
    high_pass: float = Field(0.0, ge=0, le=0.1)
    confounds: Texts | None = None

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
