"""What a BIDS file's name says, and which other files apply to it."""

import re
from pathlib import Path

from pftools.inputs.locations import matching

_ENTITY = re.compile(r"(?:^|_)([A-Za-z]+)-([A-Za-z0-9+]+)")


def entities_of(name: str) -> dict[str, str]:
    """`sub`, `task` and the like, with `suffix` and `extension`. Narratives omits some suffixes."""
    stem, dot, extension = name.partition(".")
    last = stem.rpartition("_")[2]
    return dict(_ENTITY.findall(stem)) | {
        "suffix": "" if "-" in last else last,
        "extension": dot + extension,
    }


def label_key(label: str) -> str:
    """`01`, `1` and `sub-01` are one label."""
    return re.sub(r"^(sub-)?0*", "", label.casefold())


def has_entities(entities: dict[str, str], wanted: dict[str, str]) -> bool:
    return all(
        name in entities and label_key(entities[name]) == label_key(value)
        for name, value in wanted.items()
    )


def applicable_files(scan: Path, root: Path, ending: str, ignored: str = "") -> list[Path]:
    """The files under `root` that this scan inherits from, the most specific first.

    They end in `ending`, and have no entity that the scan lacks, apart from the `ignored` one.
    """
    own, found = entities_of(scan.name), []
    folders = [root, root / f"sub-{own['sub']}"]
    if "ses" in own:
        folders.append(folders[-1] / f"ses-{own['ses']}")
    for depth, folder in enumerate([*folders, folders[-1] / "func"]):
        for file in matching(folder, f"*{ending}"):
            stated = entities_of(file.name)
            for name in ("suffix", "extension", ignored):
                stated.pop(name, None)
            if not file.name.startswith(".") and has_entities(own, stated):
                found.append((-depth, -len(stated), file))
    return [file for _, _, file in sorted(found)]
