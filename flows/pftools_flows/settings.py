"""Where a run executes. It is no part of a study, or of a stage's key."""

from pathlib import Path

import platformdirs
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from pftools.errors import InputError


class Settings(BaseSettings):
    """Read from environment variables: `workers` from PFTOOLS_WORKERS, and so on."""

    model_config = SettingsConfigDict(env_prefix="PFTOOLS_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("pftools"))
    workers: int | None = Field(None, ge=1)
    scheduler: str | None = None
    device: str | None = Field(None, pattern=r"^(cpu|cuda(:\d+)?)$")
    frozen_cache: Path | None = None
    frozen_cache_gb: float = Field(20, ge=0)
    statistics_device: str = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$")


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as invalid:
        problems = (f"PFTOOLS_{str(e['loc'][0]).upper()}: {e['msg']}." for e in invalid.errors())
        raise InputError("\n".join(problems)) from None
