"""A size-capped folder of tensors that are costly to compute, shared between processes."""

import os
import shutil
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError

DEFAULT_CACHE_BYTES = 20 * 2**30
# Other processes write too, so the folder is measured again after each such share of the cap.
_SHARE_PER_SURVEY = 0.05


class FrozenCache:
    """One safetensors file per key. A damaged or missing file is a miss, never an error.

    Room is made by removing the least recently used files, but none used since this cache was
    opened: epochs go round the corpus, and would otherwise evict what the next one needs.
    """

    def __init__(self, folder: Path, max_bytes: int = DEFAULT_CACHE_BYTES) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._max_bytes = max_bytes
        self._opened = time.time_ns()
        self._room = 0
        self._full = False

    def get(self, key: str) -> torch.Tensor | None:
        file = self._file(key)
        try:
            stored = safetensors.torch.load(file.read_bytes())
            _mark_used(file)
            intact = stored["checksum"].item() == _checksum(stored["states"])
        except OSError, KeyError, SafetensorError:
            return None
        return stored["states"] if intact else None

    def put(self, key: str, states: torch.Tensor) -> None:
        """Keep `states` if there is room."""
        if self._full:
            return
        states = states.cpu().contiguous()
        content = safetensors.torch.save(
            {"states": states, "checksum": torch.tensor(_checksum(states))}
        )
        if not self._reserve(len(content)):
            return
        draft = self._file(f"draft-{uuid.uuid4().hex}")
        try:
            draft.write_bytes(content)
            _mark_used(draft)
            draft.replace(self._file(key))
        except OSError:  # a full disk costs time, not the run
            draft.unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.frozen.safetensors"

    def _reserve(self, size: int) -> bool:
        if size > self._max_bytes:
            return False
        if size > self._room:
            self._room = self._make_room(max(size, int(_SHARE_PER_SURVEY * self._max_bytes)))
            self._full = size > self._room
        self._room -= size
        return not self._full

    def _make_room(self, wanted: int) -> int:
        files = []
        for file in self._folder.glob(self._file("*").name):
            with suppress(FileNotFoundError):
                status = file.stat()
                files.append((status.st_mtime_ns, status.st_size, file))
        held = sum(size for _, size, _ in files)
        # The rest of the disk is left for the results.
        cap = min(self._max_bytes, (shutil.disk_usage(self._folder).free + held) // 2)
        for used, size, file in sorted(files):
            if cap - held >= wanted or used >= self._opened:
                break
            file.unlink(missing_ok=True)
            held -= size
        return min(wanted, cap - held)


def _mark_used(file: Path) -> None:
    # The file system's own clock is coarser than the one that dates the opening.
    now = time.time_ns()
    os.utime(file, ns=(now, now))


def _checksum(states: torch.Tensor) -> int:
    layout = f"{states.dtype}{tuple(states.shape)}".encode()
    return zlib.crc32(states.view(torch.uint8).numpy().data, zlib.crc32(layout))
