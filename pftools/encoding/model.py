"""A fitted encoding model: saved with its scaling, and applied to a new story."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import TypeAdapter

from pftools.encoding.design import Scaling, delayed, resample
from pftools.encoding.design_stages import read_scaling
from pftools.encoding.features import AnyFeatureSpace
from pftools.encoding.features.base import Events, FeatureSpace
from pftools.encoding.features.questions import Questions
from pftools.encoding.fit_stages import Fit
from pftools.encoding.stories import Grid, Story
from pftools.errors import InputError
from pftools.inputs.locations import absolute, as_path, is_url
from pftools.inputs.words import SUFFIXES, read_words, without_capitals
from pftools.store.results import open_results, write_results

SECONDS_PER_WORD = 0.36  # the pace of the storytellers of ds003020
_KIND = "encoding model"


@dataclass(frozen=True, eq=False)
class EncodingModel:
    """One person's weights on one or more feature spaces. `load_encoding_model` reads it."""

    spaces: dict[str, FeatureSpace]
    scalings: dict[str, Scaling]
    tr: float
    delays: list[int]
    fitted: xr.Dataset  # `weights` (voxel, column), and what each column means

    def weights(self, space: str) -> xr.DataArray:
        """(voxel, delay, unit) on the z-scored units of one space, whatever its components."""
        own = self.fitted["column_band"].values == list(self.spaces).index(space)
        weights = self.fitted["weights"].values[:, own]
        weights = weights.reshape(len(weights), len(self.delays), -1)
        if (projection := self.scalings[space].projection) is not None:
            weights = weights @ projection.T
        labels: dict[str, Any] = {"delay": self.delays}
        if isinstance(options := self.spaces[space], Questions):
            labels["unit"] = options.asked()
        return xr.DataArray(weights, labels, ("voxel", "delay", "unit"))

    def predict(
        self,
        words: str | Path | pd.DataFrame,
        *,
        audio: str | Path | None = None,
        arrays: Mapping[str, np.ndarray] | None = None,
        start: float | None = None,
        volumes: int | None = None,
        device: str | None = None,
    ) -> xr.DataArray:
        """The responses to a new story, (time, voxel), in standard deviations of each voxel.

        `words` is plain text, read at an even pace; a `Path` to word timings; or a table like
        `read_words`'s. `arrays` gives the values of each `array` space, and may give those of
        any other by volume. The first volume is centred at `start` seconds, and by default the
        last comes when the response has ended.
        """
        story = _as_story(words, audio)
        start = self.tr / 2 if start is None else start
        if volumes is None:
            heard = (story.words["offset"].max() - start) / self.tr
            volumes = max(int(np.ceil(heard)), 0) + max(self.delays) + 1
        grid = Grid(start, self.tr, volumes)
        columns = []
        for name, space in self.spaces.items():
            if space.type == "array" or name in (arrays or {}):
                events = [self._given(name, arrays or {}, story, grid)]
            else:
                events = space.extract(story, space.layers, device)
            scaled = self.scalings[name].apply(resample(events, grid), own_mean=False)
            columns.append(delayed(scaled, self.delays))
        predicted = np.hstack(columns) @ self.fitted["weights"].values.T
        return xr.DataArray(predicted, {"time": grid.times}, ("time", "voxel"))

    def _given(self, name: str, arrays: Mapping[str, Any], story: Story, grid: Grid) -> Events:
        by_word = getattr(self.spaces[name], "rows", None) == "words"
        shape = len(story.words) if by_word else grid.volumes, len(self.scalings[name].mean)
        values = np.asarray(arrays.get(name, []), dtype=float)
        if values.shape not in (shape, shape[:1]) or values.size != np.prod(shape):
            raise InputError(f"This model needs arrays={{{name!r}: ...}} of the shape {shape}.")
        return Events(values.reshape(shape), story.word_times if by_word else None)


def save_model(
    folder: Path, fit: Fit, spaces: Mapping[str, FeatureSpace], tr: float, key: str
) -> None:
    """`spaces` are the bands of the fit, each at the layers that it used."""
    delays, widths = fit.design.info["delays"], fit.design.info["widths"]
    units = [width // len(delays) for width in widths]
    model = {
        "weights": (("voxel", "column"), np.asarray(fit["weights"])),
        "band_alpha": (("voxel", "band"), np.asarray(fit["band_alpha"])),
        "column_band": ("column", np.repeat(range(len(widths)), widths)),
        "column_delay": ("column", np.concatenate([np.repeat(delays, n) for n in units])),
        "column_unit": ("column", np.concatenate([np.tile(range(n), len(delays)) for n in units])),
    }
    nodes = {"model": xr.Dataset(model, {"band": list(spaces)})}
    for band, name in enumerate(spaces):
        scaling = read_scaling(fit.design, band)
        node = xr.Dataset({"mean": ("unit", scaling.mean), "scale": ("unit", scaling.scale)})
        if scaling.projection is not None:
            node["projection"] = ("unit", "component"), scaling.projection
        nodes[f"scaling/{name}"] = node
    attrs = {
        "kind": _KIND,
        "tr": tr,
        "delays": delays,
        "spaces": {name: _saved_options(space, folder) for name, space in spaces.items()},
        "identities": {name: space.identity() for name, space in spaces.items()},
    }
    write_results(folder, nodes, attrs, key)


def _saved_options(space: FeatureSpace, folder: Path) -> dict[str, Any]:
    """A distilled model is published beside this one, and is found wherever the two move."""
    options = space.model_dump(mode="json")
    if isinstance(space, Questions) and space.distilled:
        options["distilled"] = Path(os.path.relpath(space.distilled, folder)).as_posix()
    return options


def load_encoding_model(folder: str | Path, **replaced: Mapping[str, Any]) -> EncodingModel:
    """Verify and load `OUTPUT/models/SUBJECT/NAME`.

    Where a file has moved, give its space the new place: `gpt2={"model": "/new/folder"}`.
    """
    tree = open_results(folder)
    if tree.attrs["kind"] != _KIND:
        raise InputError(f"{folder} holds no encoding model. Name OUTPUT/models/SUBJECT/NAME.")
    fitted, scalings = tree["model"].to_dataset(), {}
    spaces: dict[str, FeatureSpace] = {}
    for name in map(str, fitted["band"].values):
        options = dict(tree.attrs["spaces"][name])
        if options.get("distilled"):
            options["distilled"] = str(absolute(f"{folder}/{options['distilled']}"))
        options |= replaced.get(name, {})
        spaces[name] = TypeAdapter(AnyFeatureSpace).validate_python(options)
        stored = tree[f"scaling/{name}"].to_dataset()
        scalings[name] = Scaling(**{str(key): each.values for key, each in stored.items()})
        identity = tree.attrs["identities"][name]
        with contextlib.suppress(InputError):  # reading the weights needs no network
            identity = spaces[name].identity()
        if identity != tree.attrs["identities"][name] and name not in replaced:
            raise InputError(
                f"The network behind {name!r} has changed since {folder} was fitted. Run the "
                f"study again, or give the old one: {name}={{'model': FOLDER}}."
            )
    return EncodingModel(spaces, scalings, tree.attrs["tr"], tree.attrs["delays"], fitted)


def _as_story(words: str | Path | pd.DataFrame, audio: str | Path | None) -> Story:
    transcript = None
    if isinstance(words, Path) or (isinstance(words, str) and is_url(words)):
        transcript = as_path(words)
        words = read_words(transcript)
    elif isinstance(words, str):
        if words.lower().endswith(SUFFIXES):
            raise InputError(f"A string is read as the text itself. Give Path({words!r}).")
        onset = SECONDS_PER_WORD * np.arange(len(words.split()))
        words = pd.DataFrame({"word": words.split(), "onset": onset})
        words["offset"] = onset + SECONDS_PER_WORD
    if not {"word", "onset", "offset"} <= set(words) or words.empty:
        raise InputError("There are no words to predict from. Give text, or word, onset, offset.")
    return Story(
        "the new story", without_capitals(words), transcript, as_path(audio) if audio else None
    )
