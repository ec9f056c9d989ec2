"""From a person's scans to the recordings that a study reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial

import numpy as np

from pftools.encoding.stories import Grid, Recording, Story
from pftools.errors import InputError
from pftools.inputs.problems import ProblemList, Problems
from pftools.inputs.scans.formats import format_of
from pftools.inputs.scans.scan import Preparation, Scan, read_scan
from pftools.spaces import Space


def recording_of(story: Story, grid: Grid, scans: Sequence[Scan], space: Space) -> Recording:
    """Each scan is one hearing of the story."""
    read = partial(_read_runs, scans, space, grid)
    files = tuple(file for scan in scans for file in scan.files)
    settings = [astuple(grid), *(scan.settings() for scan in scans)]
    return Recording(story, grid, files, read, read if len(scans) > 1 else None, settings)


def _read_runs(scans: Sequence[Scan], space: Space, grid: Grid) -> Iterator[np.ndarray]:
    for scan in scans:
        positions = scan.positions(grid.times)
        if scan.preparation != Preparation() or (positions % 1).any():
            if np.isnan(run := read_scan(scan, space, grid.times).T).all():
                raise InputError(
                    f"{scan.path} has a censored volume, so it cannot be prepared or "
                    "interpolated. Fill that volume in, or leave the run out."
                )
            yield run
        else:  # as it is, so that a censored volume costs only itself
            wanted = range(int(positions[0]), int(positions[-1]) + 1)
            yield np.concatenate(list(format_of(scan.path).read_blocks(scan.path, space, wanted)))


def in_dataset_terms(message: str) -> str:
    """The readers of scans name the options of a perspective study."""
    message = message.replace("`bold.exclude`", "`dataset.exclude_runs`")
    return message.replace("`bold.bids.", "`bold.").replace("`bold.", "`dataset.")


@contextmanager
def naming_dataset_options() -> Iterator[None]:
    problems = Problems()
    with problems.catching():
        yield
    if problems.messages:
        raise ProblemList(list(map(in_dataset_terms, problems.messages)))
