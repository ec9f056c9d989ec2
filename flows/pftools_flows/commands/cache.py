"""Looking after a cache of stages."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.filesize import decimal
from rich.table import Table

from pftools.errors import InputError, StoreError
from pftools_flows.commands import app, console

if TYPE_CHECKING:
    from pftools.store.upkeep import Entry

cache = App(name="cache", help="List, verify or prune the stages in a cache.")
app.command(cache)


@cache.command(name="list")
def list_(store: str, /, *, each: bool = False) -> None:
    """List the stages and their sizes.

    Parameters
    ----------
    store
        A study file, its output or its cache, as a path or a URL.
    each
        Give every stage a row, with the outputs that use it.
    """
    from pftools.store.upkeep import list_stages

    entries = list_stages(root := _cache_of(store))
    console.print(root)
    if each:
        for entry in entries:
            state = "paid for" if entry.is_paid else "whole" if entry.manifests else "unfinished"
            users = ", ".join(sorted(entry.users)) or "unused"
            console.print(f"{entry.path}\t{decimal(entry.size)}\t{state}\t{users}")
        return
    table = Table("Stage", "Count", "Size", "Unused", "Unused size", box=None)
    for name in dict.fromkeys(entry.name for entry in entries):
        table.add_row(name, *_figures([entry for entry in entries if entry.name == name]))
    table.add_row("all", *_figures(entries), style="bold")
    console.print(table)


@cache.command
def verify(store: str, /) -> None:
    """Check every finished stage against its checksums. The next run rebuilds damaged ones.

    Parameters
    ----------
    store
        A study file, its output or its cache, as a path or a URL.
    """
    from pftools.store.upkeep import damage_in, list_stages

    root = _cache_of(store)
    entries = [entry for entry in list_stages(root) if entry.manifests]
    if faults := [fault for entry in entries for fault in damage_in(root, entry)]:
        console.print("\n".join(faults))
        raise StoreError(f"Damaged stages: {len(faults)}. A run that needs one rebuilds it.")
    console.print(f"All {len(entries)} stages ({_size(entries)}) match their checksums.")


@cache.command
def prune(
    store: str, /, *, dry_run: bool = False, unfinished: bool = False, answers: bool = False
) -> None:
    """Remove the stages that no result uses, and no unfinished run.

    Parameters
    ----------
    store
        A study file, its output or its cache, as a path or a URL.
    dry_run
        Only say what would be removed.
    unfinished
        Also remove the work of runs that failed or were stopped.
    answers
        Also remove stored answers to questions, which may have been paid for.
    """
    from pftools.store import upkeep

    root = _cache_of(store)
    removed = upkeep.prune(root, dry_run=dry_run, unfinished=unfinished, answers=answers)
    for name in dict.fromkeys(entry.name for entry in removed):
        own = [entry for entry in removed if entry.name == name]
        console.print(f"{name}: {len(own)} ({_size(own)})")
    console.print(f"{'Would remove' if dry_run else 'Removed'} {_size(removed)} from {root}.")


def _cache_of(store: str) -> Path:
    from pftools.inputs.locations import absolute, is_file, is_folder
    from pftools.store.usage import BOOKS
    from pftools_flows.study.loading import load_study

    root = absolute(store)
    if is_file(root):
        root = load_study(root).cache
    elif is_folder(root / "cache" / BOOKS):
        root /= "cache"
    if not is_folder(root):
        raise InputError(f"{root} does not exist. Name a study that has run, or its cache.")
    return root


def _figures(entries: Sequence[Entry]) -> list[str]:
    unused = [entry for entry in entries if not entry.users and not entry.is_paid]
    return [str(len(entries)), _size(entries), str(len(unused)), _size(unused)]


def _size(entries: Sequence[Entry]) -> str:
    return decimal(sum(entry.size for entry in entries))
