"""How names and numbers are written, in the terminal and on the page alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Analysis:
    title: str
    statistic: str
    question: str
    as_percent: bool = False

    def format(self, value: float) -> str:
        return percent(value) if self.as_percent else number(value)


ANALYSES = {
    "group_encoding": Analysis(
        "Group encoding",
        "adjusted R²",
        "Where does a group's model explain the group's mean response? Autocorrelation alone "
        "lifts adjusted R² above zero, so read it against its null mean.",
    ),
    "classification": Analysis(
        "Classification",
        "balanced accuracy",
        "Where can a listener's group be told from the model that fits their response best?",
        as_percent=True,
    ),
    "contrast": Analysis(
        "R² contrast",
        "t",
        "Where does each group lean towards its own model? Unlike accuracy, this still shows "
        "when one model fits everybody better.",
    ),
    "distance": Analysis(
        "Distance",
        "r",
        "Where do the groups' responses part at the moments when their models do? "
        "A result must pass two nulls.",
    ),
}

MISSING = "n/a"


def number(value: float, decimals: int = 2) -> str:
    return MISSING if math.isnan(value) else f"{value:z,.{decimals}f}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{share:.1%}"


def p_value(p: float) -> str:
    """Three digits, so that 0.0499 does not read as 0.05, nor 0.0001 as 0."""
    return MISSING if math.isnan(p) else f"{p:.3g}"


def position(x: float, y: float, z: float) -> str:
    return f"({x:z.0f}, {y:z.0f}, {z:z.0f})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last
