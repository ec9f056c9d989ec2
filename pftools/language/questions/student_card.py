"""What a distilled model's folder says of itself. Imports no torch."""

import hashlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from pftools.errors import InputError, StoreError
from pftools.language.hub import model_identity
from pftools.language.questions.settings import DistillationSettings
from pftools_schema import FORMAT_VERSION

CARD_FILE, HEAD_FILE = "student.json", "head.safetensors"


class StudentCard(BaseModel):
    format_version: int = FORMAT_VERSION
    questions: list[str]  # one per output
    settings: DistillationSettings
    epochs: int = 0  # of fine-tuning after the linear fit


def read_card(folder: Path) -> StudentCard:
    try:
        card = StudentCard.model_validate_json((folder / CARD_FILE).read_bytes())
        (folder / HEAD_FILE).stat()
    except OSError, ValidationError:
        raise InputError(
            f"{folder} holds no distilled model. Name a folder OUTPUT/answers/SPACE/student."
        ) from None
    if card.format_version > FORMAT_VERSION:
        raise StoreError(
            f"{folder} has format {card.format_version}, and this pftools reads up to "
            f"{FORMAT_VERSION}. Upgrade pftools."
        )
    return card


def student_identity(folder: Path) -> str:
    read_card(folder)
    return model_identity(folder) + hashlib.sha256((folder / HEAD_FILE).read_bytes()).hexdigest()
