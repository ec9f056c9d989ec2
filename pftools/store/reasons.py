"""Why a stage has to run: told from what the same step of the same study asked for last time."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from pftools.inputs.locations import is_there
from pftools.inputs.problems import listing
from pftools.store import objects
from pftools.store.recipes import changes
from pftools.store.stages import Cache, Stage, digest
from pftools.store.usage import BOOKS
from pftools_schema.manifest import MANIFEST_NAME


def explain(
    cache: Cache, output: Path, title: str, stages: Mapping[str, Stage], missing: Collection[str]
) -> str:
    """Why the `missing` ones of a step's stages must be built; empty if there are none.

    Call it for cached steps too, because it remembers the stages for next time.
    """
    path = cache.root / BOOKS / "steps" / f"{digest([str(output), title])}.json"
    try:
        before = dict(json.loads(objects.read(path)))
    except FileNotFoundError, ValueError:
        before = {}
    by_reason: dict[str, list[str]] = {}
    for name in missing:
        by_reason.setdefault(_reason(stages[name], before.get(name)), []).append(name)
    now = before | {name: [stage.root.name, stage.recipe] for name, stage in stages.items()}
    if now != before:
        objects.write(path, json.dumps(now).encode())
    if len(by_reason) == 1 and ((len(stages) == 1 and "" in stages) or len(missing) == len(now)):
        return next(iter(by_reason))
    return "; ".join(f"{listing(names, 4)}: {reason}" for reason, names in by_reason.items())


def _reason(stage: Stage, before: list | None) -> str:
    if is_there(stage.root / MANIFEST_NAME):
        return "damaged"
    if before is None:
        return "new"
    key, recipe = before
    return "unfinished or removed" if key == stage.root.name else changes(recipe, stage.recipe)
