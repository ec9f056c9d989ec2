"""What every kind of study may say about its scans."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
)

from pftools.inputs import exclusions
from pftools.inputs.bids.runs import OWN_OPTIONS
from pftools.inputs.fields import UserPath, beside_study
from pftools.inputs.locations import is_url
from pftools.inputs.options import FileSection, Name, Names, Options, one_or_many
from pftools.inputs.scans.repetition_time import PLAUSIBLE_TR
from pftools.inputs.scans.scan import Preparation

_ID = TypeAdapter(str)


def _id_or_file(entry: Any, info: ValidationInfo) -> Any:
    is_file = str(entry).lower().endswith(exclusions.SUFFIXES) or is_url(entry)
    return beside_study(entry, info) if is_file else _ID.validate_python(entry).strip()


Excluded = Annotated[
    list[
        Annotated[str | Path, PlainValidator(_id_or_file), PlainSerializer(str, when_used="json")]
    ],
    BeforeValidator(one_or_many),
    Field(max_length=10_000),
]
RepetitionTime = Annotated[float, Field(ge=PLAUSIBLE_TR[0], le=PLAUSIBLE_TR[1])]


class Atlas(FileSection):
    labels: UserPath | None = None
    """The names of a volume's labels; without it, their numbers"""
    parcels: bool = False
    """Analyse the regions' means"""


class ScanOptions(Options):
    tr: RepetitionTime | None = None
    """Repetition time; by default that of the sidecars, or else the headers"""
    mask: UserPath | None = None
    """A NIfTI mask on the scans' grid, or a GIFTI one on their surface; by default, the voxels
    with signal"""
    grey_matter: bool = False
    """Keep only the MNI template's grey matter"""
    mesh: UserPath | None = None
    """One hemisphere's surface, for GIFTI and dense CIFTI; by default fsaverage5's, if it fits"""
    smoothing: float = Field(0.0, ge=0, le=30)
    """FWHM in mm"""
    high_pass: float = Field(0.0, ge=0, le=0.1)
    """Cut-off in Hz"""
    confounds: Names | None = None
    """Columns to regress out; `*` matches any characters, as in `["trans_*", "rot_*", csf]`"""

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.smoothing, self.high_pass, tuple(self.confounds or ()))


class BidsOptions(Options):
    root: UserPath
    """The dataset's top folder, or one of its derivatives"""
    derivative: Name | None = None
    """A folder in `derivatives/`, or a path from the root; by default the only one"""
    space: Name | None = None
    """The runs' `space`; by default the only one"""
    desc: Name | None = None
    """Their `desc`; by default the only one"""
    entities: dict[Name, Name] = Field(default_factory=dict, max_length=20)
    """Any other part of their names: `{ses: 1, run: 2, res: 2, extension: .dtseries.nii}`"""

    @property
    def wanted(self) -> dict[str, str]:
        """The entities that a run must have."""
        stated = {name: getattr(self, name, None) for name in OWN_OPTIONS}
        return {name: value for name, value in stated.items() if value} | self.entities
