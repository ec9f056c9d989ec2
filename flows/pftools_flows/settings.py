"""Where a run executes. It is no part of a study, or of a stage's key."""

from pathlib import Path
from typing import Annotated, Any, Self

import platformdirs
from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from pftools.errors import InputError


class Settings(BaseSettings):
    """Read from environment variables: `workers` from PFTOOLS_WORKERS, and so on."""

    model_config = SettingsConfigDict(env_prefix="PFTOOLS_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("pftools"))
    server: str | None = None
    secrets: Annotated[dict[str, str], NoDecode] = {}  # a Secret block's name, by variable
    workers: int | None = Field(None, ge=1)
    worker_memory_gb: float | None = Field(None, gt=0)
    scheduler: str | None = None
    cluster: Path | None = None
    wait_minutes: float = Field(60, gt=0)
    device: str | None = Field(None, pattern=r"^(cpu|cuda(:\d+)?)$")
    frozen_cache: Path | None = None
    frozen_cache_gb: float = Field(20, ge=0)
    statistics_device: str = Field("cpu", pattern=r"^(cpu|cuda)$")

    @property
    def prefect_home(self) -> Path:
        return self.home.expanduser().absolute() / "prefect"

    @property
    def is_local(self) -> bool:
        return not (self.scheduler or self.cluster)

    @field_validator("server")
    @classmethod
    def _is_api_url(cls, url: str | None) -> str | None:
        if url and ("@" in url or not url.startswith(("http://", "https://"))):
            raise ValueError(
                "Give a URL such as https://prefect.example.org/api, without a password;"
                " that goes in PREFECT_API_AUTH_STRING"
            )
        return url and url.rstrip("/")

    @field_validator("secrets", mode="before")
    @classmethod
    def _split_pairs(cls, written: Any) -> Any:
        if not isinstance(written, str):
            return written
        pairs = [[part.strip() for part in pair.split("=")] for pair in written.split(",")]
        if not all(len(pair) == 2 and pair[0].isidentifier() and pair[1] for pair in pairs):
            raise ValueError("Write VARIABLE=block-name, with commas between several")
        return dict(pairs)

    @model_validator(mode="after")
    def _one_cluster(self) -> Self:
        if self.scheduler and self.cluster:
            raise ValueError("PFTOOLS_SCHEDULER and PFTOOLS_CLUSTER are both set. Unset one")
        return self


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as invalid:  # its own text would repeat values, which may be secret
        problems = (
            "".join(f"PFTOOLS_{str(name).upper()}: " for name in error["loc"][:1])
            + f"{error['msg'].removeprefix('Value error, ')}."
            for error in invalid.errors()
        )
        raise InputError("\n".join(problems)) from None
