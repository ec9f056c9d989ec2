"""`results.zarr`: what users keep, in a format that every later release opens."""

import time
from pathlib import Path
from typing import Any

import xarray as xr

from pftools import __version__
from pftools.errors import Damaged, InputError, StoreError
from pftools.inputs.copies import draft_folder
from pftools.inputs.locations import as_path, is_folder, is_url
from pftools.store.manifests import fetch, inventory, read_manifest, verify, write_manifest
from pftools.store.nodes import read_tree, write_tree
from pftools.store.output import RESULTS_NAME, UNDER_WAY, published_key
from pftools_schema import FORMAT_VERSION
from pftools_schema.manifest import MANIFEST_NAME, Manifest

PUBLICATION_SECONDS = 15.0  # for which a reader waits while a run replaces the results


def write_results(
    output: Path, nodes: dict[str, xr.Dataset], attrs: dict[str, Any], key: str
) -> None:
    folder = output / RESULTS_NAME
    stamp = {"format_version": FORMAT_VERSION, "pftools_version": __version__}
    write_tree(folder, nodes, attrs | stamp)
    write_manifest(folder / MANIFEST_NAME, Manifest(key=key, files=inventory(folder)))


def open_results(output: str | Path) -> xr.DataTree:
    """Verify and load the results in a study's output folder or URL, one node per analysis."""
    folder, deadline = as_path(output), time.monotonic() + PUBLICATION_SECONDS
    home = folder.parent if folder.name == RESULTS_NAME else folder
    while True:
        before = published_key(home)
        try:
            return _open(folder)
        except Damaged, InputError:
            if before == published_key(home) != UNDER_WAY:
                raise
        if time.monotonic() > deadline:
            raise StoreError(
                f"A run is replacing the results in {home}, or was stopped while it did so. "
                "Wait for it, or run the study again."
            )
        time.sleep(0.25)


def _open(folder: Path) -> xr.DataTree:
    if is_folder(folder / RESULTS_NAME):
        folder /= RESULTS_NAME
    elif folder.suffix != ".zarr" or not is_folder(folder):
        raise InputError(f"{folder} holds no {RESULTS_NAME}. Name the output of a finished run.")
    manifest = read_manifest(folder / MANIFEST_NAME)
    if manifest.format_version > FORMAT_VERSION:
        raise StoreError(
            f"{folder} has format {manifest.format_version}, and this pftools reads up to"
            f" {FORMAT_VERSION}. Upgrade pftools."
        )
    if is_url(folder):
        with draft_folder() as copy:
            fetch(folder, manifest, copy)
            return read_tree(copy)
    verify(folder, manifest)
    try:
        return read_tree(folder)
    finally:
        verify(folder, manifest)  # a run may have replaced the folder meanwhile
