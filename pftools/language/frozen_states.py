"""The frozen layers' output for documents, kept where it is quickest to have again."""

import hashlib
from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch

from pftools.compute.devices import gpu_memory, mixed_precision
from pftools.language.encoder import Encoder
from pftools.language.frozen_cache import FrozenCache
from pftools.language.windows import Windows, passes

_SHARE_OF_GPU = 0.25  # of its whole memory: what is free would differ from run to run


class FrozenStates:
    """Computes them each time. `identity` names the weights, the device and the precision."""

    def __init__(self, encoder: Encoder, identity: str, precision: torch.dtype) -> None:
        self._encoder, self._identity, self._precision = encoder, identity, precision

    def of(self, documents: Sequence[Windows], tokens_per_pass: int) -> torch.Tensor:
        """A row per token."""
        windows = [window for document in documents for window in document]
        runs = passes([len(window) for window in windows], tokens_per_pass, self._encoder.is_padded)
        with mixed_precision(self._encoder.pretrained.device, self._precision):
            states = torch.cat([self._encoder.lower(windows[run]) for run in runs])
        return states.to(self._precision) if self._encoder.is_split else states

    def expect(self, documents: Sequence[Windows], tokens_per_pass: int) -> None:
        """These will be asked for many times."""

    def release(self) -> None:
        """The device's memory ran out."""

    def _key(self, windows: Windows) -> str:
        digest = hashlib.sha256(f"{self._identity} {[len(each) for each in windows]}".encode())
        digest.update(torch.cat(windows).numpy().tobytes())
        return digest.hexdigest()


class OnDisk(FrozenStates):
    def __init__(
        self, encoder: Encoder, identity: str, precision: torch.dtype, cache: FrozenCache
    ) -> None:
        super().__init__(encoder, identity, precision)
        self._cache = cache

    def of(self, documents: Sequence[Windows], tokens_per_pass: int) -> torch.Tensor:
        found = []
        for windows in documents:
            states = self._cache.get(key := self._key(windows))
            if states is None:
                # One document at a time, so its rounding never depends on what else was missing.
                self._cache.put(key, states := super().of([windows], tokens_per_pass))
            found.append(states)
        return torch.cat(found)


class OnGpu(FrozenStates):
    """A GPU computes them faster than a disk gives them, if its passes are full."""

    def __init__(self, encoder: Encoder, identity: str, precision: torch.dtype) -> None:
        super().__init__(encoder, identity, precision)
        self._kept: dict[str, torch.Tensor] = {}

    def of(self, documents: Sequence[Windows], tokens_per_pass: int) -> torch.Tensor:
        keys = [self._key(windows) for windows in documents]
        missing = [own for own, key in zip(documents, keys, strict=True) if key not in self._kept]
        at_hand = ChainMap(self._kept, self._compute(missing, tokens_per_pass))
        return torch.cat([at_hand[key] for key in keys])

    def expect(self, documents: Sequence[Windows], tokens_per_pass: int) -> None:
        """In the corpus's order, so that a resumed run rounds as an unbroken one does."""
        pretrained = self._encoder.pretrained
        token_bytes = pretrained.model.config.hidden_size * self._precision.itemsize
        room = _SHARE_OF_GPU * gpu_memory(pretrained.device) / token_bytes
        sizes = [sum(map(len, windows)) for windows in documents]
        fitting = sizes[: np.searchsorted(np.cumsum(sizes), room)]
        with suppress(torch.OutOfMemoryError):
            for run in passes(fitting, tokens_per_pass):
                self._kept |= self._compute(documents[run], tokens_per_pass)

    def release(self) -> None:
        self._kept.clear()

    def _compute(self, documents: Sequence[Windows], tokens: int) -> dict[str, torch.Tensor]:
        if not documents:
            return {}
        states = super().of(documents, tokens).split([sum(map(len, own)) for own in documents])
        return dict(zip(map(self._key, documents), states, strict=True))


def frozen_states(
    encoder: Encoder, identity: str, precision: torch.dtype, cache: FrozenCache
) -> FrozenStates:
    if encoder.is_padded:
        return OnGpu(encoder, identity, precision)
    if encoder.is_split:
        return OnDisk(encoder, identity, precision, cache)
    return FrozenStates(encoder, identity, precision)
