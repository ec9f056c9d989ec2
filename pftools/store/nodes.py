"""Datasets in zarr, checked against the schema on the way in and on the way out."""

import warnings
from pathlib import Path

import numpy as np
import xarray as xr
from zarr.errors import ZarrUserWarning

from pftools.errors import StoreError
from pftools_schema.variables import variables_of


def conform(node: str, dataset: xr.Dataset) -> xr.Dataset:
    """`dataset` with the declared order of dimensions, types and descriptions."""
    variables = {}
    for name, values in dataset.data_vars.items():
        declared = variables_of(node).get(str(name))
        if declared is None or set(values.dims) != set(declared.dims):
            raise StoreError(f"{node}/{name} on {values.dims} is not in the schema: {declared}.")
        plain = _as_type(values.transpose(*declared.dims).values, declared.dtype)
        variables[name] = xr.Variable(declared.dims, plain, {"long_name": declared.description})
    labels = {name: index.to_numpy() for name, index in dataset.indexes.items()}
    return xr.Dataset(variables, labels, dataset.attrs)


def _as_type(values: np.ndarray, dtype: str) -> np.ndarray:
    # zarr has no stable type for NumPy's fixed-width text, and xarray takes an empty array of
    # objects for numbers.
    return values.astype(np.dtypes.StringDType() if dtype == "str" else dtype, copy=False)


def write_tree(folder: Path, nodes: dict[str, xr.Dataset], attrs: dict | None = None) -> None:
    checked = {name: conform(name, dataset) for name, dataset in nodes.items()}
    tree = xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **checked})
    with warnings.catch_warnings():
        # Without consolidated metadata it is the reader who gets a warning.
        warnings.filterwarnings("ignore", "Consolidated metadata", ZarrUserWarning)
        tree.to_zarr(folder, mode="w", zarr_format=3, consolidated=True, write_empty_chunks=True)


def read_tree(folder: Path) -> xr.DataTree:
    tree = xr.load_datatree(folder, engine="zarr")
    checked = {name: conform(name, dataset) for name, dataset in _nodes_of(tree).items()}
    return xr.DataTree.from_dict({"/": tree.to_dataset(), **checked})


def read_nodes(*folders: Path) -> dict[str, xr.Dataset]:
    return {name: node for folder in folders for name, node in _nodes_of(read_tree(folder)).items()}


def _nodes_of(tree: xr.DataTree) -> dict[str, xr.Dataset]:
    """By path, as in `encoding/UTS03`. A node that only holds others is left out."""
    return {node.relative_to(tree): node.to_dataset() for node in tree.leaves if node is not tree}
