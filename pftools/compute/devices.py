"""Where a language model runs, in what precision, and on how many cores."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import joblib
import torch

from pftools.errors import InputError

# torch's random state and thread count belong to the process, and one task fills the device anyway.
_TORCH_IN_USE = threading.RLock()


def choose_device(name: str | None = None) -> torch.device:
    """The named device; by default CUDA where there is one, and otherwise the CPU."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name == "cpu":
        return torch.device(name)
    if kind != "cuda" or not (index or "0").isdecimal():
        raise InputError(f"Unknown device '{name}'. Use cpu, cuda, or cuda:N for the Nth GPU.")
    if int(index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"The device '{name}' was asked for, but torch sees {torch.cuda.device_count()} GPUs. "
            "Use cpu, or install a CUDA build of torch on a machine with a GPU."
        )
    return torch.device("cuda", int(index) if index else torch.cuda.current_device())


def fastest_precision(device: torch.device) -> torch.dtype:
    """The narrowest type that the device multiplies in hardware; emulation would be slower."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
        return torch.bfloat16 if native else torch.float16
    features = torch.cpu.get_capabilities()
    native = any(features.get(feature) for feature in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device, precision: torch.dtype) -> AbstractContextManager[object]:
    """Multiply matrices in `precision`, while the weights stay in float32."""
    return torch.autocast(device.type, dtype=precision, enabled=precision != torch.float32)


def gpu_memory(device: torch.device) -> int:
    return torch.cuda.get_device_properties(device).total_memory


def available_cores() -> int:
    """The physical cores that this process may use, given its affinity and container quota."""
    return int(joblib.cpu_count(only_physical_cores=True))


@contextmanager
def exclusive_use(device: torch.device) -> Iterator[None]:
    """Run torch reproducibly on every available core, and leave its global state as it was.

    The thread count ignores OMP_NUM_THREADS, which Dask sets to 1 in workers and their parent.
    """
    gpus = [device] if device.type == "cuda" else []
    with _TORCH_IN_USE, torch.random.fork_rng(gpus), _deterministic(device):
        threads = torch.get_num_threads()
        torch.set_num_threads(available_cores())
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def seed_device(device: torch.device, seed: int) -> None:
    """Seed the generators that `exclusive_use` restores, and no other GPU's."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)


@contextmanager
def _deterministic(device: torch.device) -> Iterator[None]:
    if device.type == "cpu" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    mode: Any = torch.utils.deterministic
    fills, mode.fill_uninitialized_memory = mode.fill_uninitialized_memory, False  # a call a tensor
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        mode.fill_uninitialized_memory = fills
        torch.use_deterministic_algorithms(False)
