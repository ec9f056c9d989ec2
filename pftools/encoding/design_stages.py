"""A design and its decompositions in the cache. Workers map these files, and so share them.

Neither depends on any response, so people who heard the same stories share them too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pftools.encoding.design import Scaling, delayed, resample
from pftools.encoding.feature_stages import read_events
from pftools.encoding.folds import folds_by_chunk, folds_by_group
from pftools.encoding.kernels.forms import Dual, Fold, Form, Primal, band_slices, form_for
from pftools.encoding.kernels.spectrum import Spectrum
from pftools.encoding.settings import RidgeSettings
from pftools.encoding.stories import Grid, Subject
from pftools.store.stages import Builder, Cache, Jobs, Stage, Stored

_FORMS: dict[str, type[Form]] = {"Primal": Primal, "Dual": Dual}


@dataclass(frozen=True)
class Band:
    """A feature space at its chosen layers."""

    events: Mapping[str, Sequence[Stored]]  # by story, then layer
    components: int | None = None
    units: Sequence[int] | None = None  # those that selection kept


def design_job(
    cache: Cache, subject: Subject, bands: Sequence[Band], ridge: RidgeSettings
) -> tuple[Stage, Builder]:
    train = {each.story.name: each.grid for each in subject.train}
    test = {each.story.name: each.grid for each in subject.test}
    delays = ridge.delays_at(subject.train[0].grid.tr)
    folds = ridge.folds, ridge.folds_by_story(len(train))
    inputs = [
        [[[b.events[story] for story in train | test], b.components, b.units] for b in bands],
        [[astuple(grid) for grid in part.values()] for part in (train, test)],
        [delays, folds],
    ]
    build = partial(_write_design, train, test, bands, delays, *folds)
    names = "the features", "the volumes", "the delays or folds"
    return cache.stage("design", 1, inputs, names=names), build


def spectrum_jobs(cache: Cache, design: Stored, gammas: np.ndarray, least_alpha: float) -> Jobs:
    """A decomposition for each candidate, of each fold and of all rows."""
    return {
        spectrum_name(candidate, fold): (
            cache.stage("spectra", 1, [design, gamma, fold, least_alpha]),
            partial(_write_spectrum, design, gamma, fold, least_alpha),
        )
        for candidate, gamma in enumerate(gammas)
        for fold in (*range(design.info["folds"]), None)
    }


def spectrum_name(candidate: int, fold: int | None) -> str:
    return f"{candidate}-{fold}"


def open_form(design: Stored) -> Form:
    x, moments, fold_of = (map_array(design, name) for name in ("train", "moments", "fold_of"))
    folds = [
        Fold(np.flatnonzero(fold_of != at), np.flatnonzero(fold_of == at))
        for at in range(design.info["folds"])
    ]
    # Responses and features are centred within each story, which is an intercept per story.
    return _FORMS[design.info["form"]](x, design.info["widths"], folds, False, moments)


def open_spectrum(stored: Stored) -> Spectrum:
    return Spectrum(**{name: map_array(stored, name) for name in stored.info["arrays"]})


def read_scaling(design: Stored, band: int) -> Scaling:
    with np.load(design.file(f"scaling-{band}.npz")) as arrays:
        return Scaling(**arrays)


def map_array(stored: Stored, name: str) -> np.ndarray:
    # Copy-on-write, because torch will not wrap a read-only array.
    return np.asarray(np.load(stored.file(f"{name}.npy"), mmap_mode="c"))


def _write_design(
    train: Mapping[str, Grid],
    test: Mapping[str, Grid],
    bands: Sequence[Band],
    delays: Sequence[int],
    count: int,
    by_story: bool,
    folder: Path,
) -> dict[str, Any]:
    grids, scaled = {**train, **test}, []
    for at, band in enumerate(bands):
        rows = {
            story: resample([read_events(layer) for layer in band.events[story]], grid)
            for story, grid in grids.items()
        }
        if band.units is not None:
            rows = {story: own[:, band.units] for story, own in rows.items()}
        scaling = Scaling.fit([rows[story] for story in train], band.components)
        np.savez(folder / f"scaling-{at}.npz", **_arrays_of(scaling))
        scaled.append([scaling.apply(rows[story]) for story in grids])
    lengths = [grid.volumes for grid in grids.values()]
    widths = [len(delays) * stories[0].shape[1] for stories in scaled]
    design = np.empty((sum(lengths), sum(widths)), np.float32)
    for columns, stories in zip(band_slices(widths), scaled, strict=True):
        for volumes, story in zip(band_slices(lengths), stories, strict=True):
            design[volumes, columns] = delayed(story, delays)

    story_of = np.repeat(range(len(train)), lengths[: len(train)])
    x, x_test = np.split(design, [len(story_of)])
    folds = folds_by_group(story_of, count) if by_story else folds_by_chunk(len(x), count)
    fold_of = np.empty(len(x), int)
    for at, fold in enumerate(folds):
        fold_of[fold.test] = at
    form = form_for(x.shape[1], folds)(x, widths, folds, False)
    arrays = {"train": x, "test": x_test, "moments": form.moments, "fold_of": fold_of}
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    return {"form": type(form).__name__, "widths": widths, "folds": len(folds), "delays": delays}


def _write_spectrum(
    design: Stored, gamma: np.ndarray, fold: int | None, least_alpha: float, folder: Path
) -> dict[str, Any]:
    arrays = _arrays_of(open_form(design).decompose(gamma, fold, least_alpha))
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    return {"arrays": list(arrays)}


def _arrays_of(record: Any) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if value is not None}
