"""Praat TextGrids in the long, short and chronological text formats.

All three are one stream of numbers and quoted strings; Praat ignores whatever stands between.
The libraries that read them are GPL, or refuse chronological files or slight overlaps.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.files import read_text
from pftools.inputs.problems import listing, suggest

Interval = tuple[str, float, float]

_TOKEN = re.compile(
    r'"(?P<string>(?:[^"]|"")*+)"'
    r"|!.*"
    r"|(?<![^\s=])(?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?!\S)"
)


@dataclass
class _Tier:
    name: str
    has_intervals: bool
    intervals: list[Interval] = field(default_factory=list)


class _Tokens:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, read_text(path)
        self.rest = deque(match for match in _TOKEN.finditer(self.text) if match.lastgroup)

    def take(self, kind: str) -> str:
        if not self.rest:
            raise InputError(f"{self.path} ends too early for a TextGrid. Copy or save it again.")
        if self.rest[0].lastgroup != kind:
            raise self.fault(f"a {kind} was expected")
        return self.rest.popleft()[kind]

    def string(self) -> str:
        return self.take("string").replace('""', '"')

    def number(self) -> float:
        return float(self.take("number"))

    def count(self) -> int:
        if self.rest and not self.rest[0][0].isdecimal():
            raise self.fault("a whole number was expected")
        return int(self.take("number"))

    def fault(self, what: str) -> InputError:
        line = self.text.count("\n", 0, self.rest[0].start() if self.rest else None) + 1
        return InputError(f"{self.path}, near line {line}: {what}. Save it again from Praat.")


def read_textgrid(path: Path, tier: str | None) -> list[Interval]:
    """The (label, onset, offset) of every interval in the word tier."""
    tokens = _Tokens(path)
    file_type = tokens.rest.popleft()[0] if tokens.rest else ""
    if "chronological TextGrid" in file_type:
        tiers = _read_chronological(tokens)
    elif "ooTextFile" in file_type and tokens.string() == "TextGrid":
        tiers = _read_tier_by_tier(tokens)
    else:
        raise InputError(f"{path} is not a TextGrid in text form. Save it from Praat as text.")
    return _word_tier(path, [each for each in tiers if each.has_intervals], tier).intervals


def _read_tier_by_tier(tokens: _Tokens) -> list[_Tier]:
    tiers = []
    for _ in range(_tier_count(tokens)):
        tiers.append(_read_tier_header(tokens))
        for _ in range(tokens.count()):
            _read_item(tokens, tiers[-1])
    if tokens.rest:
        raise tokens.fault("there are more intervals than the tier's size says")
    return tiers


def _read_chronological(tokens: _Tokens) -> list[_Tier]:
    tiers = [_read_tier_header(tokens) for _ in range(_tier_count(tokens))]
    while tokens.rest:
        number = tokens.count()
        if not 1 <= number <= len(tiers):
            raise tokens.fault(f"there is no tier {number}")
        _read_item(tokens, tiers[number - 1])
    return tiers


def _tier_count(tokens: _Tokens) -> int:
    _skip_time_domain(tokens)
    return tokens.count()


def _skip_time_domain(tokens: _Tokens) -> None:
    tokens.number()
    tokens.number()


def _read_tier_header(tokens: _Tokens) -> _Tier:
    kind, name = tokens.string(), tokens.string()
    _skip_time_domain(tokens)
    return _Tier(name, has_intervals=kind == "IntervalTier")


def _read_item(tokens: _Tokens, tier: _Tier) -> None:
    onset = tokens.number()
    offset = tokens.number() if tier.has_intervals else onset
    tier.intervals.append((tokens.string(), onset, offset))


def _word_tier(path: Path, tiers: list[_Tier], wanted: str | None) -> _Tier:
    names = [tier.name for tier in tiers]
    if wanted is not None:
        if wanted not in names:
            raise InputError(f"{path} has no interval tier {wanted!r}. {suggest(wanted, names)}")
        return tiers[names.index(wanted)]
    named = [tier for tier in tiers if re.search(r"\bwords?\b", tier.name, re.IGNORECASE)]
    candidates = named or [tier for tier in tiers if "phon" not in tier.name.casefold()]
    if len(candidates) != 1:
        raise InputError(
            f"{path} has no single tier of words; its interval tiers are: "
            f"{listing(names) or 'none'}. Name one as `tier`."
        )
    return candidates[0]
