"""The statistics as plain array code, for NumPy or torch. No xarray, Dask or files."""
