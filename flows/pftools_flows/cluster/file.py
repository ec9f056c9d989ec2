"""The operator's cluster file. It names code to run, so no study or flow parameter can."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pftools.errors import InputError
from pftools.inputs.files import read_text
from pftools.inputs.problems import ProblemList

_MAX_BYTES = 1_000_000


class Pool(BaseModel):
    """Workers of one sort. Their number follows the work, between the two bounds."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    minimum: int = Field(0, ge=0)
    maximum: int = Field(ge=1)
    options: dict[str, Any] = {}  # the manager's keyword arguments

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.minimum > self.maximum:
            raise ValueError("minimum is above maximum")
        return self


class ClusterFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    manager: str
    trusted_network: bool = False
    options: dict[str, Any] = {}  # for both pools
    cpu: Pool
    gpu: Pool | None = None


def read_cluster_file(path: Path) -> ClusterFile:
    try:
        return ClusterFile.model_validate(tomllib.loads(read_text(path, _MAX_BYTES)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"PFTOOLS_CLUSTER: {path} is not valid TOML ({error}).") from None
    except ValidationError as invalid:  # its own text would repeat values, which may be secret
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in invalid.errors()]
        raise ProblemList(faults, f"The cluster file {path}") from None
