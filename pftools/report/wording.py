"""How names and numbers are written, in the terminal and on the page alike."""

import math
import re
from collections.abc import Iterable

MISSING = "n/a"


def number(value: float, decimals: int = 2) -> str:
    return MISSING if math.isnan(value) else f"{value:z,.{decimals}f}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{share:.1%}"


def p_value(p: float) -> str:
    """Three digits, and more where those would round it onto a usual level."""
    if math.isnan(p):
        return MISSING
    text = f"{p:.3g}"
    return f"{p:.6g}" if text in (f"{p:.1g}", "0.025") else text


def position(x: float, y: float, z: float) -> str:
    return f"({x:z.0f}, {y:z.0f}, {z:z.0f})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def as_markdown(text: str) -> str:
    """One line that Markdown shows as it is: no link, image, HTML or table cell starts in it."""
    line = re.sub(r"[\s\x00-\x1f]+", " ", text).strip()
    # A decimal point starts nothing, but `1.` starts a list and `www.` a link.
    return re.sub(r"[!-$&-+\-/:<-@\[-`{-~]|(?<!\d)\.|\.(?!\d)", r"\\\g<0>", line)
