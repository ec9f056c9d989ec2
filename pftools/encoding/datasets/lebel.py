"""OpenNeuro ds003020 (LeBel et al., 2023), as it is downloaded."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from pftools.encoding.datasets.base import Dataset
from pftools.encoding.datasets.regions import reverse_axes
from pftools.encoding.stories import Grid, Intake, Recording, Story, Subject
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.files import open_hdf5, read_text, reading
from pftools.inputs.locations import (
    is_folder,
    is_there,
    matching,
)
from pftools.inputs.problems import Problems
from pftools.inputs.scans.images import open_image
from pftools.inputs.scans.masks import read_mask
from pftools.inputs.scans.survey import typical
from pftools.inputs.words import read_words
from pftools.spaces import ParcelSpace, Space, VolumeSpace

TR, FIRST_VOLUME, TRIMMED = 2.0, 11.0, 20
_RESPONSES, _REPEATS = "data", "individual_repeats"
_NOT_WORDS = ("sp", "br", "lg", "ls", "ns", "sl", "cg", "ig")


class Lebel(Dataset):
    layout: Literal["lebel"] = "lebel"
    root: UserPath
    """The dataset's top folder"""

    @cached_property
    def derivatives(self) -> Path:
        if found := derivatives_in(self.root):
            return found
        raise InputError(
            f"{self.root} holds no derivative/preprocessed_data. Name the top folder of ds003020 "
            "as `root`."
        )

    def responses(self, subject: str, story: str) -> Path:
        return self.derivatives / "preprocessed_data" / subject / f"{story}.hf5"

    def list_stories(self) -> dict[str, list[str]]:
        listed = {
            folder.name: [file.stem for file in matching(folder) if _is_responses(file.name)]
            for folder in matching(self.derivatives / "preprocessed_data")
            if is_folder(folder)
        }
        if not any(listed.values()):
            raise InputError(f"{self.derivatives}/preprocessed_data is empty. Download a subject.")
        return {subject: stories for subject, stories in listed.items() if stories}

    def open_recordings(
        self,
        name: str,
        train: Sequence[str],
        test: Sequence[str],
        notes: list[str],
        earlier: VolumeSpace | None = None,
    ) -> Subject:
        problems, recordings, widths = Problems(), [], []
        lengths = self._stated_lengths()
        for story in (*train, *test):
            with problems.catching(f"{name}, story {story}"):
                recording, width = self._open_recording(name, story, lengths.get(story))
                recordings.append(recording)
                widths.append(width)
        problems.raise_any()
        voxels = widths[typical(widths)]
        for recording, width in zip(recordings, widths, strict=True):
            if width != voxels:
                problems.add(
                    f"{recording.files[0]} has {width:,} voxels, and the other stories of {name} "
                    f"have {voxels:,}. Download it again, or exclude the story."
                )
        problems.raise_any()
        space = self._space(name, voxels, notes)
        parts = recordings[: len(train)], recordings[len(train) :]
        if not isinstance(space, VolumeSpace):
            return Subject(name, space, *parts)
        intake = Intake(volume=space, axes_reversed=True)
        return Subject(name, reverse_axes(space), *parts, axes_reversed=True, intake=intake)

    def _stated_lengths(self) -> dict[str, int]:
        path = self.derivatives / "respdict.json"
        if not is_there(path):
            return {}
        with reading(path, "JSON", TypeError, AttributeError):
            return {story: int(n) - TRIMMED for story, n in json.loads(read_text(path)).items()}

    def _open_recording(self, subject: str, name: str, stated: int | None) -> tuple[Recording, int]:
        path = self.responses(subject, name)
        with (
            reading(path, f"HDF5 with the matrix {_RESPONSES!r}", KeyError),
            open_hdf5(path, whole=False) as f,
        ):
            volumes, voxels = f[_RESPONSES].shape
            repeats = f[_REPEATS].shape if _REPEATS in f else (0, volumes, voxels)
        if stated not in (None, volumes) or repeats[1:] != (volumes, voxels):
            expected = (
                f"respdict.json implies {stated}" if stated != volumes else "its repeats differ"
            )
            raise InputError(
                f"responses and story disagree in length: {path} has {volumes} rows, but "
                f"{expected}. Download it again, or exclude the story."
            )
        return Recording(
            self.story(name),
            Grid(FIRST_VOLUME, TR, volumes),
            (path,),
            partial(read_matrices, path, _RESPONSES),
            partial(read_matrices, path, _REPEATS) if repeats[0] > 1 else None,
        ), voxels

    def transcript(self, story: str) -> Path:
        return self.derivatives / "TextGrids" / f"{story}.TextGrid"

    def read_story(self, name: str) -> Story:
        path, audio = self.transcript(name), self.root / "stimuli" / f"{name}.wav"
        return Story(name, read_transcript(path), path, audio)

    def _space(self, subject: str, voxels: int, notes: list[str]) -> Space:
        transform = self.derivatives / "pycortex-db" / subject / "transforms" / f"{subject}_auto"
        path = transform / "mask_thick.nii.gz"
        if not is_there(path):
            notes.append(f"{subject} has no {path.name}, so maps have a value per column.")
            names = tuple(f"column {column}" for column in range(voxels))
            return ParcelSpace(names, file_format="hdf5")
        image = open_image(path)
        space = VolumeSpace(read_mask(path, image), image.affine, xform_code=1)
        if space.size != voxels:
            raise InputError(
                f"{path} holds {space.size:,} voxels, but the responses of {subject} have "
                f"{voxels:,}. Download both from one version of the dataset."
            )
        return space


def derivatives_in(root: Path) -> Path | None:
    """Its name differs between versions of the dataset."""
    homes = (root / name for name in ("derivative", "derivatives"))
    return next((home for home in homes if is_folder(home / "preprocessed_data")), None)


def read_transcript(path: Path) -> pd.DataFrame:
    """The words in lower case, without the dataset's marks for breaths, laughs and the like."""
    words = read_words(path)
    words["word"] = words["word"].str.lower()
    return words[~words["word"].isin(_NOT_WORDS)].reset_index(drop=True)


def _is_responses(name: str) -> bool:
    return name.endswith(".hf5") and not name.startswith(".")


def read_matrices(path: Path, key: str) -> Iterator[np.ndarray]:
    """One repeat at a time: together they are 2 GB."""
    with reading(path, "HDF5", KeyError), open_hdf5(path, whole=True) as file:
        if file[key].ndim == 2:
            yield file[key][()]
        else:
            yield from file[key]
