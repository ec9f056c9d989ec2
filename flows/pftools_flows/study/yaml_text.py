"""YAML without its traps: values stay text for the model to convert, and keys are unique."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from pftools.errors import InputError
from pftools.inputs.files import read_text

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
_TEXT, _MERGE = "tag:yaml.org,2002:str", "<<"


class _Composer(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            mark = self.peek_event().start_mark
            raise yaml.MarkedYAMLError(None, None, f"it nests past {MAX_DEPTH} levels", mark)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def read_yaml(path: Path) -> Any:
    """Dicts, lists and strings; None for a key with no value."""
    text = read_text(path, MAX_BYTES)
    try:
        root = yaml.compose(text, _Composer)
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark.line if error.problem_mark else 0) + 1
        written = [*text.split("\n"), ""][line - 1]
        shown = re.sub(r"://\S*", "://…", written).strip()[:80]  # a URL may hold credentials
        problem = " ".join(filter(None, [error.context, error.problem]))
        raise InputError(
            f"{path}, line {line} is not valid YAML ({problem}): {shown!r}. "
            f"{_syntax_remedy(written)}"
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML ({error}). Remove that character.") from error
    return None if root is None else _Builder(path).build(root, depth=0)


def _syntax_remedy(line: str) -> str:
    if "\t" in line:
        return "Use spaces, not tabs."
    if "\\" in line:
        return "Write paths with /, or in single quotation marks."
    return (
        "Check the indentation and brackets up to there, and put quotation marks around values "
        "that hold * or : or #."
    )


class _Builder:
    """Aliases can make a small file a large or endless tree, so building it is bounded too."""

    def __init__(self, path: Path) -> None:
        self.path, self.values = path, 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if depth > MAX_DEPTH or self.values > MAX_VALUES:
            limits = f"{MAX_DEPTH} levels or {MAX_VALUES:,} values"
            raise self._fault(node, f"the file grows past {limits}. Write its aliases out")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if node.tag != _TEXT:
            raise self._fault(node, f"the tag {node.tag} has no meaning here. Remove it")
        return node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key_node, value in node.value:
            key = self.build(key_node, depth)
            if not isinstance(key, str):
                raise self._fault(key_node, "a key must be a plain name. Remove its brackets")
            if key.strip() in own:
                raise self._fault(key_node, f"the key {key!r} is given twice. Keep one")
            own[key.strip()] = None if _is_null(value) else self.build(value, depth)
        merged = own.pop(_MERGE, [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._fault(node, f"{_MERGE} merges mappings only. Give it one's alias")
            own = defaults | own
        return own

    def _fault(self, node: yaml.Node, what: str) -> InputError:
        return InputError(f"{self.path}, line {node.start_mark.line + 1}: {what}.")


def _is_null(node: yaml.Node) -> bool:
    plain = isinstance(node, yaml.ScalarNode) and node.style is None
    return plain and bool(re.fullmatch("|~|null", node.value))
