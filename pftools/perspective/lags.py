"""Cross-correlation of two series of segments."""

import numpy as np
import pandas as pd
import xarray as xr

_LONGEST_LAG = 10


def cross_correlation(reference: np.ndarray, other: np.ndarray) -> xr.DataArray:
    """Pearson r by `lag` in segments; at a positive lag `other` follows `reference`."""
    longest = min(_LONGEST_LAG, len(reference) // 4)
    lags = np.arange(-longest, longest + 1)
    shifted = pd.DataFrame({lag: pd.Series(other).shift(-lag) for lag in lags})
    with np.errstate(invalid="ignore", divide="ignore"):  # a flat series has no correlation
        return xr.DataArray(shifted.corrwith(pd.Series(reference)).to_numpy(), {"lag": lags})
