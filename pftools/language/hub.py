"""Find a model's files, in a folder, at a URL or on the Hugging Face hub. Imports no torch."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

from pftools.errors import InputError
from pftools.inputs.files import local_folder
from pftools.inputs.locations import is_url, matching

# Weights only as safetensors and no Python files: loading a model must not run its code.
MODEL_FILES = (
    "config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "chat_template.jinja",
    "*.model",
    "preprocessor_config.json",
)
# A vocabulary, or what a speech model has instead.
_INPUT_DESCRIPTIONS = ("tokenizer.json", "vocab.*", "*.model", "preprocessor_config.json")


def check_model(name_or_folder: str) -> None:
    """Refuse a folder that holds no model, or a name that no hub model can have. It is quick."""
    from huggingface_hub.utils import validate_repo_id

    if is_url(name_or_folder):
        local_folder(name_or_folder, ["config.json"])
        return
    if Path(name_or_folder).is_dir():
        _require_model(Path(name_or_folder), name_or_folder)
        return
    try:
        validate_repo_id(name_or_folder)
    except ValueError:
        raise InputError(
            f"The model '{name_or_folder}' is neither a folder nor a Hugging Face name. "
            "Give a folder written by save_pretrained, or a name such as "
            "google-bert/bert-base-uncased."
        ) from None


def model_folder(name_or_folder: str | Path) -> Path:
    """The folder with the model's files, which are downloaded unless they are here already."""
    name = str(name_or_folder)
    if is_url(name):
        folder = local_folder(name, MODEL_FILES)
        _require_model(folder, name)
        return folder
    check_model(name)
    if Path(name).is_dir():
        return Path(name)
    return _downloaded_before(name) or _download(name)


def model_config(name_or_folder: str, *, download: bool) -> dict[str, Any]:
    """The model's config.json; empty for a model that is not at hand, unless it may be fetched."""
    try:
        if is_url(name_or_folder):
            found: Path | None = local_folder(name_or_folder, ["config.json"])
        elif download or Path(name_or_folder).is_dir():
            found = model_folder(name_or_folder)
        else:
            found = _downloaded_before(name_or_folder)
    except ValueError:
        if download:
            raise
        return {}  # `check_model` names the fault
    try:
        return dict(json.loads((found / "config.json").read_bytes())) if found else {}
    except (TypeError, ValueError) as error:
        raise InputError(f"{found}/config.json is damaged ({error}). Save it again.") from None


def model_identity(name_or_folder: str | Path) -> str:
    """A string that changes when the model does: its hub revision, or a digest of its files."""
    folder = model_folder(name_or_folder)
    if not is_url(name_or_folder) and not Path(name_or_folder).is_dir():
        return folder.name
    digest = hashlib.sha256()
    for file in _files(folder, MODEL_FILES):
        status = file.stat()
        digest.update(file.name.encode())
        digest.update(_file_digest(file.resolve(), status.st_size, status.st_ctime_ns))
    return digest.hexdigest()


@functools.cache
def _file_digest(file: Path, size: int, changed: int) -> bytes:
    """`size` and `changed` are there to make the memo forget a file that was rewritten."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _downloaded_before(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    if isinstance(config, str) and not _missing_files(Path(config).parent):
        return Path(config).parent
    return None


def limit_hub_timeout() -> None:
    """The hub's HTTP library overflows on a timeout of over 24 days, as is set to mean none."""
    from huggingface_hub import constants

    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), 86_400))


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    limit_hub_timeout()
    try:
        with disable_progress_bars():
            folder = Path(snapshot_download(name, allow_patterns=list(MODEL_FILES)))
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"The model '{name}' is not a folder, and could not be downloaded ({reason}). "
            "Check the name and the network, or give a folder that holds the model."
        ) from error
    _require_model(folder, name)
    return folder


def _require_model(folder: Path, name: str) -> None:
    if missing := _missing_files(folder):
        raise InputError(
            f"The model '{name}' lacks {', '.join(missing)}. Save the model and its tokenizer "
            "(or feature extractor) into one folder with save_pretrained; weights are read from "
            "safetensors only."
        )


def _missing_files(folder: Path) -> list[str]:
    missing = [name for name in ("config.json", *_weights(folder)) if not (folder / name).is_file()]
    if not _files(folder, _INPUT_DESCRIPTIONS):
        missing.append("tokenizer.json")
    return missing


def _files(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    """Without links whose content was never fetched."""
    return sorted({file for each in patterns for file in matching(folder, each) if file.is_file()})


def _weights(folder: Path) -> list[str]:
    index = folder / "model.safetensors.index.json"
    if not index.is_file():
        return ["model.safetensors"]
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))


def model_depth(config: dict[str, Any]) -> int | None:
    """Its layers, under whichever name its family gives them."""
    names = "encoder_layers", "num_hidden_layers", "n_layer", "n_layers", "num_layers"
    return next(filter(None, map(config.get, names)), None)


def is_encoder(config: dict[str, Any]) -> bool:
    """Whether it states that it reads later words, and so cannot write text."""
    return _is_of(config, "ForMaskedLM", "BertModel")


def is_causal(config: dict[str, Any]) -> bool:
    """Whether it states that it writes text. Many models state neither."""
    return _is_of(config, "CausalLM", "LMHeadModel")


def _is_of(config: dict[str, Any], *endings: str) -> bool:
    return any(str(family).endswith(endings) for family in config.get("architectures") or ())
