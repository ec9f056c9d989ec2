"""WAV files, as they are stored and as the 16 kHz mono that speech models hear."""

import struct
import warnings
from math import gcd
from pathlib import Path

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import local_file, reading

RATE = 16_000


def read_audio(path: Path) -> np.ndarray:
    """float32 samples from -1 to 1."""
    from scipy.signal import resample_poly

    rate, stored = open_wav(path)
    samples = stored.reshape(len(stored), -1).mean(axis=1, dtype=np.float32)
    if stored.dtype.kind in "iu":
        half = 2.0 ** (8 * stored.dtype.itemsize - 1)
        samples = samples / half - (stored.dtype.kind == "u")
    if not np.isfinite(samples).all():
        raise InputError(f"{path} holds samples that are not numbers. Export it again.")
    common = gcd(RATE, rate)
    return resample_poly(samples, RATE // common, rate // common).astype(np.float32)


def audio_seconds(path: Path) -> float:
    rate, stored = open_wav(path)
    return len(stored) / rate


def open_wav(path: Path) -> tuple[int, np.ndarray]:
    from scipy.io import wavfile

    form = f"WAV audio, which `ffmpeg -i FILE {path.stem}.wav` writes"
    with reading(path, form, struct.error, UnboundLocalError), warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # about an editor's own chunks
        try:
            rate, stored = wavfile.read(local_file(path), mmap=True)
        except ValueError:  # 24-bit samples cannot be mapped
            rate, stored = wavfile.read(local_file(path))
    if rate < 1 or len(stored) < rate:
        raise InputError(f"{path} holds less than a second of sound. Export it again.")
    return rate, stored
