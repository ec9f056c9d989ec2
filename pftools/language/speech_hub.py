"""Find a speech model's files. It has a description of its input where others have a tokenizer."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pftools.errors import InputError
from pftools.language.hub import check_model

_PATTERNS = ("config.json", "preprocessor_config.json", "model*.safetensors", "model*.index.json")


def speech_model_folder(name: str) -> Path:
    """The folder with the model's files, which are downloaded unless they are here already."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if folder := _at_hand(name):
        return folder
    try:
        with disable_progress_bars():
            downloaded = snapshot_download(name, allow_patterns=list(_PATTERNS))
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        raise InputError(
            f"The speech model '{name}' could not be downloaded ({type(error).__name__}). Check "
            "the name and the network, or give a folder that holds the model."
        ) from error
    return _complete(Path(downloaded), name)


def local_speech_config(name: str) -> dict[str, Any]:
    """Its config.json, or nothing for a model that has yet to be downloaded. No network."""
    folder = _at_hand(name)
    return dict(json.loads((folder / "config.json").read_bytes())) if folder else {}


def speech_model_identity(name: str) -> str:
    """Its hub revision, or a digest of its files' sizes and times."""
    folder = speech_model_folder(name)
    if not Path(name).is_dir():
        return folder.name
    files = sorted(file for pattern in _PATTERNS for file in folder.glob(pattern))
    seen = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(json.dumps(seen).encode()).hexdigest()


def _at_hand(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return _complete(Path(name), name)
    check_model(name)
    config = try_to_load_from_cache(name, "config.json")
    is_here = isinstance(config, str) and not _missing(Path(config).parent)
    return Path(str(config)).parent if is_here else None


def _missing(folder: Path) -> list[str]:
    return [pattern.replace("*", "") for pattern in _PATTERNS[:3] if not any(folder.glob(pattern))]


def _complete(folder: Path, name: str) -> Path:
    if missing := _missing(folder):
        raise InputError(
            f"The speech model '{name}' lacks {', '.join(missing)}. Save the model and its feature "
            "extractor together with save_pretrained; weights are read from safetensors only."
        )
    return folder
