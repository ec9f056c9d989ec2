"""What the terminal shows while a flow runs: one row per stage, and the findings at the end."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from pftools.progress import Progress, silent
from pftools.report.overview import Overview

_LINE = 72  # characters of live text
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # users' text must not drive the terminal


@dataclass
class _Display:
    bars: Bars
    unprinted: dict[str, str] = field(default_factory=dict)  # live text short of a line

    def print(self, text: str, style: str | None = None) -> None:
        self.bars.console.print(_CONTROL.sub("", text), style=style, markup=False)


_shown: list[_Display] = []  # no ContextVar, since workers' messages arrive on Dask's thread


@contextmanager
def terminal_display(console: Console) -> Iterator[None]:
    """Show the stages of the flows that run inside this block."""
    bars = Bars(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", style="dim", markup=False),
        console=console,
        refresh_per_second=2,
        disable=not console.is_interactive,
    )
    _shown.append(_Display(bars))
    try:
        with bars:
            yield
    finally:
        _shown.pop()


@contextmanager
def stage_row(title: str, note: str = "") -> Iterator[Progress]:
    """A row that follows the progress it yields. A log file gets a line when the stage ends."""
    if not _shown:
        yield silent
        return
    display, bars = _shown[-1], _shown[-1].bars
    row = bars.add_task(title, total=None, note=note)
    task = bars.tasks[-1]
    try:
        yield lambda done, total: bars.update(row, completed=0.99 * done / total, total=1)
    except BaseException:
        bars.update(row, total=1, note="stopped")
        bars.stop_task(row)
        raise
    bars.update(row, completed=1, total=1)
    while display.unprinted:
        display.print("{}: {}".format(*display.unprinted.popitem()), "italic")
    if bars.disable:
        display.print(f"{title}: {note or f'{task.elapsed:.0f} s'}")


def show_text(label: str, words: str) -> None:
    """Add words to a running text, which is printed a line at a time."""
    for display in _shown[-1:]:
        lines = textwrap.wrap(f"{display.unprinted.pop(label, '')} {words}".strip(), _LINE)
        if lines:
            display.unprinted[label] = lines.pop()
        for line in lines:
            display.print(f"{label}: {line}", "italic")


def show_warning(message: str) -> None:
    for display in _shown[-1:]:
        display.print(f"Warning: {message}", "yellow")


def show_note(message: str) -> None:
    for display in _shown[-1:]:
        display.print(message, "dim")


def statements_of(overview: Overview) -> dict[str, list[str]]:
    """By heading."""
    origin = " (synthetic data)" if overview.synthetic else ""
    lists = {f"Findings{origin}": overview.statements, "Cautions": overview.cautions}
    return {heading: lines for heading, lines in lists.items() if lines}


def print_statements(console: Console, overview: Overview) -> None:
    for heading, lines in statements_of(overview).items():
        console.print(f"\n{heading}", style="bold")
        console.print("\n".join(f"- {_CONTROL.sub('', line)}" for line in lines))
