"""A demo's study file."""

from pathlib import Path
from typing import Any

import yaml

from pftools.errors import InputError

_HEADER = "# A synthetic study from `pftools demo`: generated texts, simulated people.\n"


def write_study_file(folder: Path, study: dict[str, Any]) -> Path:
    """Into a new folder, or an earlier demo's."""
    file = folder / "study.yaml"
    content = (_HEADER + yaml.safe_dump(study, sort_keys=False, default_flow_style=None)).encode()
    is_ours = file.is_file() and file.read_bytes() == content
    if not is_ours and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} holds other files, or a study that was edited. Name a new folder for the"
            f" demo, or use `pftools run {file}`."
        )
    folder.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file
