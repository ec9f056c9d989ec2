"""Fine-tuning and embeddings. Needs no Prefect, Dask, xarray or zarr."""

import os

# torch's threads spin while they wait for each other, which makes training several times slower
# as soon as another process wants a core. OpenMP reads this once, when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
