"""Fine-tuning and embeddings. Needs no Prefect, Dask, xarray or zarr."""
