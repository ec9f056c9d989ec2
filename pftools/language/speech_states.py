"""A speech model's state at the end of sliding windows, which never hear a later sound."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import AutoFeatureExtractor, AutoModel

from pftools.compute.devices import choose_device, exclusive_use
from pftools.errors import InputError
from pftools.language.hub import model_folder
from pftools.language.layers import LayerReader
from pftools.language.pretrained import quietly

RATE = 16_000
_WHISPER_FRAME = 320  # samples
_SECONDS_PER_BATCH = {"cpu": 30, "cuda": 240}  # wav2vec 2.0 needs 16 MB a second


class SpeechReader:
    """Whisper's encoder, or a model of the wav2vec 2.0 family, loaded once for many stories."""

    def __init__(
        self, model: str, device: str | None = None, precision: torch.dtype | None = None
    ) -> None:
        self.device = choose_device(device)
        with exclusive_use(self.device):
            network, self.extractor = _load(model)
        self.is_whisper = network.config.model_type == "whisper"
        network = (network.encoder if self.is_whisper else network).to(self.device).eval()
        self.layers = LayerReader(network, model, self.device, precision)

    def states(
        self, samples: np.ndarray, layers: Sequence[int], window: float, stride: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each window's end in seconds, and its last frame as float32 (layer, window, unit)."""
        step, length = round(stride * RATE), round(window * RATE)
        ends = np.arange(step, len(samples) + 1, step)
        clips = [samples[max(end - length, 0) : end] for end in ends]
        size = max(
            1, int(_SECONDS_PER_BATCH[self.device.type] / (30 if self.is_whisper else window))
        )
        found = []
        with self.layers.in_use():
            # Only clips of one length share a batch: padding would alter their normalisation.
            for _, group in groupby(clips, len):
                alike = list(group)
                found += [
                    self._read(alike[at : at + size], layers) for at in range(0, len(alike), size)
                ]
        return ends / RATE, np.concatenate(found, axis=1)

    def _read(self, clips: list[np.ndarray], layers: Sequence[int]) -> np.ndarray:
        name = "input_features" if self.is_whisper else "input_values"
        heard = self.extractor(clips, sampling_rate=RATE, return_tensors="pt")[name]
        states = self.layers(layers, **{name: heard.to(self.device)})
        # Whisper pads every clip to 30 s.
        last = (len(clips[0]) - 1) // _WHISPER_FRAME if self.is_whisper else -1
        return np.stack([layer[:, last].float().cpu().numpy() for layer in states])


def _load(name: str) -> tuple[Any, Any]:
    folder = model_folder(name)
    options: dict[str, Any] = {"use_safetensors": True, "output_loading_info": True}
    try:
        with quietly():
            extractor = AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
            network, loading = AutoModel.from_pretrained(
                folder, trust_remote_code=False, dtype=torch.float32, **options
            )
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"The speech model '{name}' could not be loaded ({str(error).partition('.')[0]}). "
            "Use one that transformers knows; code that comes with a model is never run."
        ) from error
    hears_waves = (
        network.main_input_name == "input_values" or network.config.model_type == "whisper"
    )
    # Absent weights would be noise. The one that masks frames is for training only.
    is_whole = all("masked_spec_embed" in key for key in loading["missing_keys"])
    if not hears_waves or not is_whole or extractor.sampling_rate != RATE:
        raise InputError(
            f"'{name}' is not a complete model of 16 kHz speech. Use Whisper, wav2vec 2.0, HuBERT "
            "or WavLM."
        )
    return network, extractor
