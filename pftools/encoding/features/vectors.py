"""Static word vectors: Eng1000 as ds003020 ships it, or GloVe, word2vec and fastText as text."""

import functools
import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pftools.encoding.features.base import Events, FeatureSpace, FileDigest, spoken
from pftools.encoding.stories import Recording, Story
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.files import open_hdf5, read_text, reading, require_file, version_of

_MAX_TEXT_BYTES = 2**32


class WordVectors(FeatureSpace):
    type: Literal["vectors"] = "vectors"
    path: UserPath
    """Eng1000's `english1000sm.hf5`, or GloVe, word2vec or fastText as text"""

    def check(self, recordings: Sequence[Recording]) -> None:
        require_file(self.path)

    def describe(self) -> str:
        return f"the word vectors of {self.path.name}"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return [file_digest(self.path), spoken(story)]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        """A word without a vector gets zeros."""
        require_file(self.path)
        row_of, vectors = _read_vectors(self.path, str(version_of(self.path)))
        rows = np.array(
            [
                row_of.get(word, row_of.get(word.lower().strip(string.punctuation), -1))
                for word in story.words["word"]
            ]
        )
        if np.mean(rows >= 0) < 0.5:
            raise InputError(
                f"{self.path} has vectors for only {np.mean(rows >= 0):.0%} of the words of "
                f"{story.name}. Use vectors of the story's language."
            )
        return [Events(vectors[rows] * (rows >= 0)[:, None], story.word_times)]


@functools.lru_cache(maxsize=1)
def _read_vectors(path: Path, version: str) -> tuple[dict[str, int], np.ndarray]:
    """`version` is there to make the memo forget a file that was rewritten."""
    is_hdf5 = path.suffix.lower() in (".hf5", ".h5", ".hdf5")
    words, vectors = _read_hdf5(path) if is_hdf5 else _read_lines(path)
    if vectors.ndim != 2 or len(words) != len(vectors) or not np.isfinite(vectors).all():
        raise InputError(f"{path} must give every word one vector of finite numbers. Correct it.")
    return {word: row for row, word in enumerate(words)}, vectors


def _read_hdf5(path: Path) -> tuple[list[str], np.ndarray]:
    form = "HDF5 with `vocab`, and `data` with a column per word"
    with reading(path, form, KeyError, TypeError), open_hdf5(path, whole=True) as file:
        return list(file["vocab"].asstr("utf-8")[()]), file["data"][()].T.astype(np.float32)


def _read_lines(path: Path) -> tuple[list[str], np.ndarray]:
    with reading(path, "lines of a word and its numbers", IndexError):
        lines = [line for line in read_text(path, _MAX_TEXT_BYTES).split("\n") if line.strip()]
        if all(map(str.isdecimal, lines[0].split())):  # word2vec starts with its two sizes
            del lines[0]
        width = len(lines[0].split()) - 1
        entries = (line.rsplit(maxsplit=width) for line in lines)  # a few words hold spaces
        words, rows = zip(*((e[0], np.array(e[1:], np.float32)) for e in entries), strict=True)
        return list(words), np.stack(rows)
