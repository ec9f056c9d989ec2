"""`results.zarr`: what users keep, in a format that every later release opens."""

from pathlib import Path
from typing import Any

import xarray as xr

from pftools import __version__
from pftools.errors import InputError, StoreError
from pftools.store.manifests import inventory, read_manifest, verify, write_manifest
from pftools.store.nodes import read_tree, write_tree
from pftools.store.output import RESULTS_NAME
from pftools_schema import FORMAT_VERSION
from pftools_schema.manifest import MANIFEST_NAME, Manifest


def write_results(
    output: Path, nodes: dict[str, xr.Dataset], attrs: dict[str, Any], key: str
) -> None:
    folder = output / RESULTS_NAME
    stamp = {"format_version": FORMAT_VERSION, "pftools_version": __version__}
    write_tree(folder, nodes, attrs | stamp)
    write_manifest(folder / MANIFEST_NAME, Manifest(key=key, files=inventory(folder)))


def open_results(output: str | Path) -> xr.DataTree:
    """Verify and load the results in a study's output folder, one node per analysis."""
    folder = Path(output)
    if (folder / RESULTS_NAME).is_dir():
        folder /= RESULTS_NAME
    elif folder.suffix != ".zarr" or not folder.is_dir():
        raise InputError(f"{folder} holds no {RESULTS_NAME}. Name the output of a finished run.")
    manifest = read_manifest(folder / MANIFEST_NAME)
    if manifest.format_version > FORMAT_VERSION:
        raise StoreError(
            f"{folder} has format {manifest.format_version}, and this pftools reads up to"
            f" {FORMAT_VERSION}. Upgrade pftools."
        )
    verify(folder, manifest)
    return read_tree(folder)
