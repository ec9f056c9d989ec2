"""What the terminal shows while a flow runs: one row per stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from pftools.progress import Progress, silent

_BARS: ContextVar[Bars | None] = ContextVar("bars", default=None)


@contextmanager
def terminal_display(console: Console) -> Iterator[None]:
    """Show the stages of the flows that run inside this block."""
    bars = Bars(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", style="dim"),
        console=console,
        refresh_per_second=2,
        disable=not console.is_interactive,
    )
    token = _BARS.set(bars)
    try:
        with bars:
            yield
    finally:
        _BARS.reset(token)


@contextmanager
def stage_row(title: str, note: str = "") -> Iterator[Progress]:
    """A row that follows the progress it yields. A log file gets a line when the stage ends."""
    bars = _BARS.get()
    if bars is None:
        yield silent
        return
    row = bars.add_task(title, total=None, note=note)
    yield lambda done, total: bars.update(row, completed=0.99 * done / total, total=1)
    bars.update(row, completed=1, total=1)
    if bars.disable:
        bars.console.print(f"{title}: {note or f'{bars.tasks[-1].elapsed:.0f} s'}", markup=False)


def show_warning(message: str) -> None:
    if bars := _BARS.get():
        bars.console.print(f"Warning: {message}", style="yellow", markup=False)
