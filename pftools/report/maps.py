"""`maps/` as a BIDS derivative: labels for file names, and the data set's description."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pftools.report.map_files import bids_label, write_json

_LONGEST_LABEL = 48


def file_labels(texts: list[str]) -> dict[str, str]:
    """A BIDS label for each text, distinct even on a file system that ignores case."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        taken = {name.lower() for name in names.values()}
        plain = bids_label(text)[:_LONGEST_LABEL] or "unnamed"
        candidates = itertools.chain([plain], (f"{plain}{n}" for n in itertools.count(2)))
        names[text] = next(name for name in candidates if name.lower() not in taken)
    return names


def describe_dataset(attrs: Mapping[Any, Any], folder: Path) -> None:
    """`attrs` are those of the results' root."""
    origin = "synthetic " if attrs["synthetic"] else ""
    generator = {
        "Name": "pftools",
        "Version": attrs["pftools_version"],
        "Description": f"Statistical maps of a {origin}study of the kind {attrs['kind']}",
    }
    description = {
        "Name": attrs["name"],
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [generator],
    }
    write_json(description, folder / "dataset_description.json")


def subject_labels(names: list[str]) -> dict[str, str]:
    bare = file_labels([name.removeprefix("sub-") for name in names])
    distinct = bare if len(bare) == len(names) else file_labels(names)  # both `01` and `sub-01`
    return dict(zip(names, distinct.values(), strict=True))
