"""The templates and surfaces that nilearn ships."""

from importlib.util import find_spec
from pathlib import Path


def shipped_file(name: str) -> Path:
    """Found by its path, because importing nilearn.datasets takes seconds."""
    nilearn = find_spec("nilearn")
    assert nilearn is not None
    return Path(str(nilearn.origin)).parent / "datasets/data" / name
