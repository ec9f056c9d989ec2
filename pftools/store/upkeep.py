"""What a cache holds, whether it is sound, and removing what no result uses."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from pftools.errors import Damaged, InputError, StoreError
from pftools.inputs.locations import as_path, files_under, is_folder, is_there, is_url
from pftools.store import objects
from pftools.store.manifests import manifest_or_empty, read_manifest, read_through
from pftools.store.output import RESULTS_NAME, UNDER_WAY, published_key
from pftools.store.turns import taking_turns
from pftools.store.usage import BOOKS, Use, read_uses
from pftools_schema.manifest import MANIFEST_NAME

_PAID = "answers"  # stages whose names start so cost money, or hours of a GPU
_FROZEN = "frozen"  # fine-tuning's own cache of the frozen layers' output
_STAGE_FILE = re.compile(r"([^/]+/[0-9a-f]{32}|frozen(?=/[^/]+\.frozen\.safetensors$))/(.+)")


@dataclass
class Entry:
    """A stage, finished or not."""

    path: str  # NAME/KEY
    files: dict[str, int] = field(default_factory=dict)  # sizes by name
    users: set[str] = field(default_factory=set)  # outputs

    @property
    def name(self) -> str:
        return self.path.partition("/")[0]

    @property
    def size(self) -> int:
        return sum(self.files.values())

    @property
    def is_paid(self) -> bool:
        return self.name.startswith(_PAID)

    @property
    def manifests(self) -> list[str]:
        """The folders that have one: its own, or one for each batch of a fan-out."""
        found = (re.fullmatch(rf"((?:[0-9a-f]{{32}}/)?){MANIFEST_NAME}", n) for n in self.files)
        return [f"{self.path}/{match[1]}".rstrip("/") for match in found if match]


def list_stages(root: Path, *, unfinished_runs: bool = True) -> list[Entry]:
    """A stage is used by the last finished run of each output, and by those that have yet to."""
    entries: dict[str, Entry] = {}
    for name, known in sorted(files_under(root).items()):
        if match := _STAGE_FILE.fullmatch(name):
            entries.setdefault(match[1], Entry(match[1])).files[match[2]] = known["size"]
    for use in read_uses(root).values():
        if _counts(use, unfinished_runs):
            for path in entries.keys() & use.stages:
                entries[path].users.add(use.output)
    for entry in [entry for entry in entries.values() if entry.users]:
        for path in entries.keys() & manifest_or_empty(root / entry.path).keeps:
            entries[path].users |= entry.users
    return list(entries.values())


def damage_in(root: Path, entry: Entry) -> Iterator[str]:
    """Reads every byte, and changes nothing."""
    for folder in (root / path for path in entry.manifests):
        try:
            read_through(folder, read_manifest(folder / MANIFEST_NAME))
        except Damaged as fault:
            yield str(fault)


def prune(
    root: Path, *, dry_run: bool = False, unfinished: bool = False, answers: bool = False
) -> list[Entry]:
    """Remove the stages that nothing uses and the abandoned parts of the others, and list them."""
    if not is_folder(root / BOOKS):
        raise InputError(f"No run has used {root} as its cache. Name the `cache` of a study.")
    with taking_turns(root / BOOKS) as confirm_turn:  # a run that starts now waits for this
        if live := sorted({use.output for use in read_uses(root).values() if use.is_live}):
            raise StoreError(
                f"A run for {', '.join(live)} is using {root}. Prune when it has ended; one that "
                "was killed counts for five minutes more."
            )
        removed = []
        for entry in list_stages(root, unfinished_runs=not unfinished):
            if entry.is_paid and not answers:
                continue
            waste = _abandoned(root, entry) if entry.users else entry
            with contextlib.suppress(Timeout), _unless_being_built(root, waste):
                if waste.files and not dry_run:
                    confirm_turn()
                    _remove(root, waste, is_whole=waste is entry)
                removed += [waste] if waste.files else []
    return removed


def _counts(use: Use, unfinished_runs: bool) -> bool:
    if use.state != "finished":
        return unfinished_runs or use.is_live
    output = as_path(use.output)
    # An output whose surroundings are missing too may lie on a disk that only others see.
    is_elsewhere = not is_url(output) and not is_folder(output.parent)
    return is_elsewhere or is_there(output / RESULTS_NAME) or published_key(output) == UNDER_WAY


def _abandoned(root: Path, entry: Entry) -> Entry:
    """The parts that a crash or a lost race left beside the stage's own."""
    own = manifest_or_empty(root / entry.path).part
    parts = {name: size for name, size in entry.files.items() if name.startswith("part-")}
    return Entry(entry.path, {n: size for n, size in parts.items() if n.split("/")[0] != own})


def _unless_being_built(root: Path, entry: Entry) -> contextlib.AbstractContextManager:
    """A notebook builds stages without being a run."""
    if is_url(root) or not entry.files or entry.name == _FROZEN:
        return contextlib.nullcontext()
    return FileLock(root / entry.path / "lock", timeout=0)


def _remove(root: Path, entry: Entry, is_whole: bool) -> None:
    objects.remove(*(root / folder / MANIFEST_NAME for folder in entry.manifests))
    for top in [""] if is_whole else {name.split("/")[0] for name in entry.files}:
        objects.remove_folder(root / entry.path / top if top else root / entry.path)
