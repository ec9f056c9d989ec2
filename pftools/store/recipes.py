"""A stage's inputs, taken apart and named, so that two keys can be told apart in words."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pftools.inputs.problems import listing
from pftools.store.stored import Stored, digest

# By name: a short value as it is written, or `#` and a digest.
Recipe = dict[str, str]

_LONGEST = 24
_MOST_ITEMS = 2000


def recipe_of(version: int, inputs: Any, names: Sequence[str]) -> Recipe:
    named = zip(names, inputs, strict=True) if names else [("", inputs)]
    values: dict[str, list[Any]] = {}
    for name, value in named:
        for label, leaf in _leaves(name, value):
            values.setdefault(label or "an input", []).append(leaf)
    recipe = {label: _shown(leaves) for label, leaves in values.items()}
    return recipe | {"the method's version": str(version)}


def changes(before: Recipe, now: Recipe) -> str:
    differing = [name for name in now if name in before and before[name] != now[name]]
    shown = [name for name in differing if "#" not in before[name] + now[name]]
    groups = {
        "changed": [name for name in differing if name not in shown],
        "added": [name for name in now if name not in before],
        "removed": [name for name in before if name not in now],
    }
    told = [f"{name} changed from {before[name]} to {now[name]}" for name in shown[:4]]
    told += [f"{listing(names, 4)} {verb}" for verb, names in groups.items() if names]
    return "; ".join(told) or "the order of its inputs changed"


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping) and 0 < len(value) <= _MOST_ITEMS:
        for key, item in value.items():
            yield from _leaves(f"{name} {key}".strip(), item)
    elif isinstance(value, list | tuple) and not name and len(value) <= _MOST_ITEMS:
        for item in value:
            yield from _leaves(name, item)
    else:
        yield name or (f"its {value.name}" if isinstance(value, Stored) else ""), value


def _shown(leaves: list[Any]) -> str:
    is_plain = len(leaves) == 1 and isinstance(leaves[0], str | int | float | None)
    if is_plain and len(text := json.dumps(leaves[0], ensure_ascii=False)) <= _LONGEST:
        return text
    return f"#{digest(leaves)[:12]}"
