"""Labelled segment embeddings, their common components, and the distance between two."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from pftools.errors import InputError
from pftools.perspective.maps import finite


def embed_segments(
    model: str | Path, segments: pd.DataFrame, *, device: str | None = None
) -> xr.DataArray:
    """Each segment's mean last-layer state, read with two neighbours on each side.

    `model` is a Hugging Face name or folder. The result, (segment, component), has one
    component per hidden unit; `reduce_embeddings` makes it small enough to regress on.
    """
    from pftools.language.segments import segment_embeddings  # torch is slow to import

    if "text" not in segments:
        raise InputError(f"segments needs a `text` column; it has {list(segments)}.")
    values = segment_embeddings(model, list(segments["text"]), device=device)
    return xr.DataArray(
        values, dims=("segment", "component"), coords={"segment": segments.index.to_numpy()}
    )


def reduce_embeddings(
    embeddings: Mapping[str, xr.DataArray], components: int = 32
) -> dict[str, xr.DataArray]:
    """Project embeddings on the principal components of all of them stacked.

    A cosine distance needs that common basis. `attrs["variance_kept"]` is its share.
    """
    from sklearn.decomposition import PCA

    if not all("segment" in getattr(each, "dims", ()) for each in embeddings.values()):
        raise InputError("Each embedding must be a DataArray of (segment, component).")
    matrices = {
        name: finite(embedding.transpose("segment", ...), f"The embedding {name}")
        for name, embedding in embeddings.items()
    }
    if len(shapes := {matrix.shape for matrix in matrices.values()}) != 1:
        raise InputError(f"The embeddings must have one shape; got {sorted(shapes)}.")
    stacked = np.vstack([matrices[name] for name in sorted(matrices)])
    if not 1 <= components <= min(stacked.shape):
        raise InputError(f"components must be from 1 to {min(stacked.shape)}; got {components}.")
    pca = PCA(components, svd_solver="full").fit(stacked)
    return {
        name: xr.DataArray(
            pca.transform(matrix),
            dims=("segment", "component"),
            coords={"segment": labels}
            if (labels := embeddings[name].indexes.get("segment")) is not None
            else {},
            attrs={"variance_kept": float(pca.explained_variance_ratio_.sum())},
        )
        for name, matrix in matrices.items()
    }


def model_distance(first: xr.DataArray, second: xr.DataArray) -> xr.DataArray:
    """The cosine distance of two embeddings in a common basis, per segment."""

    def dot(a: xr.DataArray, b: xr.DataArray) -> xr.DataArray:
        return (a * b).sum("component").drop_attrs()

    return 1 - dot(first, second) / (dot(first, first) * dot(second, second)) ** 0.5
