"""What the readers of every kind of results share."""

import numpy as np
import xarray as xr

# What a place on the `voxel` axis is called, by the kind of space. Plurals take an s.
UNITS = {
    "volume": "voxel",
    "surface": "surface point",
    "grayordinates": "grayordinate",
    "parcels": "region",
}


def labels(array: xr.DataArray) -> list[str]:
    return [str(label) for label in array.values]


def critical_value(null: np.ndarray, alpha: float) -> float:
    """The value that a statistic must exceed for (1 + #{null ≥ it}) / (1 + n) < `alpha`."""
    attainable = int((np.arange(1, null.size + 1) / (null.size + 1) < alpha).sum())
    return float(np.sort(null)[-attainable]) if attainable else np.inf
