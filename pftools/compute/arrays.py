"""The few primitives that the array API lacks, or that a backend does faster."""

from typing import Any

import numpy as np
import scipy
from array_api_compat import array_namespace, is_numpy_array

Array = Any  # a NumPy array or a torch tensor


def namespace(x: Array) -> Any:
    # NumPy follows the standard by itself, and the wrapper's `clip` is slow.
    return np if is_numpy_array(x) else array_namespace(x)


def on_device(x: np.ndarray, device: Any) -> Array:
    """`None` and "cpu" keep NumPy, which has the faster BLAS; any other device means torch."""
    if device is None or (isinstance(device, str) and device == "cpu"):
        return x
    import torch

    return torch.as_tensor(x, device=device)


def beside(x: np.ndarray, other: Array) -> Array:
    """`x` on the backend and device of `other`."""
    return x if is_numpy_array(other) else on_device(x, other.device)


def to_numpy(x: Array) -> np.ndarray:
    return x if is_numpy_array(x) else x.cpu().numpy()


def on_cpu(x: Array) -> bool:
    return is_numpy_array(x) or x.device.type == "cpu"


def rfft(x: Array) -> Array:
    """The spectrum along the last axis. SciPy's is twice as fast as NumPy's."""
    return scipy.fft.rfft(x) if is_numpy_array(x) else namespace(x).fft.rfft(x)


def interleave(z: Array) -> Array:
    """Complex (..., n) as real (..., 2n), so that a real product gives Re(conj(a)·b)."""
    if is_numpy_array(z):
        return np.ascontiguousarray(z).view(z.real.dtype)
    import torch

    return torch.view_as_real(z.resolve_conj().contiguous()).flatten(-2)


def sum_squares(x: Array, axis: int) -> Array:
    """Σx² along an axis, without a temporary the size of `x`."""
    if not is_numpy_array(x):
        return x.square().sum(axis)
    axes = list(range(x.ndim))
    return np.einsum(x, axes, x, axes, [kept for kept in axes if kept != axes[axis]])


def safe_divide(numerator: Array, denominator: Array) -> Array:
    """A ratio that is 0 where both are 0, as they are in a voxel without data."""
    return numerator / namespace(denominator).clip(denominator, 1e-30, None)
