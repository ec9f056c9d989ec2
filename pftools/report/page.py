"""What every kind of study fills the report with: sections of blocks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pftools.report.pictures import Picture, picture
from pftools.report.viewer import Viewer

__all__ = ["Block", "Passage", "Picture", "Piece", "Scale", "Section", "Table", "picture"]

# A table's columns in order, each with its header and the way its cells are written.
Columns = Mapping[str, tuple[str, Callable[[Any], str]]]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # how many lead the table; the others hold numbers
    caption: str = ""


@dataclass(frozen=True)
class Piece:
    text: str
    shade: float | None = None  # on the block's scale
    note: str = ""  # shown on hover


@dataclass(frozen=True)
class Passage:
    heading: str
    pieces: Sequence[Piece]


@dataclass(frozen=True)
class Scale:
    label: str
    low: float
    high: float

    def level(self, value: float) -> float:
        """From 0 to 1; 0 for NaN."""
        if not value > self.low:
            return 0.0
        return 1.0 if value >= self.high else (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Block:
    heading: str = ""
    tag: str = ""
    text: str = ""
    pictures: Sequence[Picture] = ()
    table: Table | None = None
    folded: bool = False
    passages: Sequence[Passage] = ()  # side by side
    scale: Scale | None = None
    viewer: Viewer | None = None
    items: Sequence[str] = ()  # a list, an item a line


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str = ""
    blocks: Sequence[Block] = field(default_factory=list)
    references: Mapping[str, str] = field(default_factory=dict)  # by the citation in the text


# What a kind of study gives besides its maps: tables by file name, and sections in order.
Contents = tuple[dict[str, pd.DataFrame], list[Section]]


def table_of(
    frame: pd.DataFrame, columns: Columns, text_columns: int = 1, caption: str = ""
) -> Table:
    """Those of `columns` that the frame has."""
    shown = {key: column for key, column in columns.items() if key in frame}
    cells = [list(map(write, frame[key])) for key, (_, write) in shown.items()]
    header = [name for name, _ in shown.values()]
    return Table(header, list(zip(*cells, strict=True)), text_columns, caption)
