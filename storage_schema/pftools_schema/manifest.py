"""The list of files that makes a stored folder readable. It is always written last."""

from typing import Any

from pydantic import BaseModel

from pftools_schema import FORMAT_VERSION

MANIFEST_NAME = "manifest.json"


class FileRecord(BaseModel):
    size: int
    crc32c: int


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    key: str  # digest of all that the content depends on
    part: str = "."  # the folder of the files, relative to the manifest
    files: dict[str, FileRecord]
    tags: dict[str, str] = {}  # a remote store's own checksum of each file
    keeps: list[str] = []  # stages, as NAME/KEY, that were made on the way and can serve again
    info: dict[str, Any] = {}
