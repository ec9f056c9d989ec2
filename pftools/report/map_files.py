"""Values along the `voxel` axis as files, in the format in which the scans came."""

import json
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
import xarray as xr
from isal import igzip

from pftools.report.tables import write_tsv
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace


def write_map(
    space: Space,
    layers: Mapping[str, np.ndarray | xr.DataArray],
    folder: Path,
    stem: str,
    significant: np.ndarray | None = None,
    about: Mapping[str, Any] | None = None,
) -> dict[str, str]:
    """Write named (voxel,) arrays, the statistic first. Returns what each new file holds.

    Each file gets a JSON sidecar, with `about` and the `long_name` of its arrays.
    """
    meanings = {
        name: getattr(values, "attrs", {}).get("long_name", name) for name, values in layers.items()
    }
    arrays = {name: np.asarray(values) for name, values in layers.items()}
    if isinstance(space, ParcelSpace):
        if significant is not None:
            arrays["significant"], meanings["significant"] = significant, "passes the threshold"
        file = _write_columns(space, arrays, folder / f"{stem}_statmap")
        columns = {name: {"Description": meaning} for name, meaning in meanings.items()}
        _write_sidecar({**(about or {}), **columns}, folder / file)
        return {file: ", ".join(layers)}

    files: dict[str, str] = {}

    def write(name: str, values: np.ndarray, thresholded: bool) -> None:
        entities = f"{stem}_stat-{bids_label(name)}{'_desc-thresholded' * thresholded}"
        # Zero rather than NaN, which is what viewers draw as transparent.
        for file in _write_image(space, values, 0 if thresholded else np.nan, folder, entities):
            files[file] = f"{name}{', thresholded' * thresholded}"
            facts = {"Statistic": meanings[name], "Thresholded": thresholded}
            _write_sidecar({**(about or {}), **facts, **_reference(space)}, folder / file)

    for name, values in arrays.items():
        write(name, values, False)
    if significant is not None:
        name, values = next(iter(arrays.items()))
        write(name, np.where(significant, values, 0), True)
    return files


def write_json(content: Mapping[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def bids_label(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = re.findall("[A-Za-z0-9]+", unaccented)
    return "".join(words[:1] + [word[0].upper() + word[1:] for word in words[1:]])


def _write_sidecar(content: Mapping[str, Any], file: Path) -> None:
    write_json(content, file.with_name(f"{file.name.partition('_statmap')[0]}_statmap.json"))


def _reference(space: Space) -> dict[str, Any]:
    """A header's code does not say which MNI template, so the file names have no `space-`."""
    if not isinstance(space, VolumeSpace):
        return {}
    return {"CoordinateSystem": nib.nifti1.xform_codes.label[space.xform_code]}


def _write_image(
    space: Space, values: np.ndarray, fill: float, folder: Path, stem: str
) -> list[str]:
    images: dict[str, nib.filebasedimages.SerializableImage] = {}
    if isinstance(space, VolumeSpace):
        images[f"{stem}_statmap.nii.gz"] = space.to_image(values, fill)
    elif isinstance(space, SurfaceSpace):
        for side, vertices in space.hemispheres():
            images[f"{stem}_hemi-{side[0].upper()}_statmap.func.gii"] = nib.GiftiImage(
                meta=nib.gifti.GiftiMetaData(AnatomicalStructurePrimary=f"Cortex{side.title()}"),
                darrays=[nib.gifti.GiftiDataArray(space.unmasked(values, fill)[vertices])],
            )
    elif isinstance(space, GrayordinateSpace):
        axes = nib.cifti2.ScalarAxis([stem]), space.axis
        dense = nib.Cifti2Image(values[None].astype(np.float32), axes)
        dense.nifti_header.set_intent("ConnDenseScalar")
        images[f"{stem}_statmap.dscalar.nii"] = dense
    else:
        raise TypeError(f"Maps of a {type(space).__name__} cannot be exported.")
    for file, image in images.items():
        content = image.to_bytes()
        if file.endswith(".gz"):  # nibabel's gzip is several times slower
            content = igzip.compress(content, 1, mtime=0)
        (folder / file).write_bytes(content)
    return list(images)


def _write_columns(space: ParcelSpace, columns: Mapping[str, np.ndarray], stem: Path) -> str:
    if space.file_format == "hdf5":
        import h5py

        path = stem.with_name(f"{stem.name}.h5")
        with h5py.File(path, "w") as file:
            file.update(columns)
    elif space.file_format == "cifti":
        path = stem.with_name(f"{stem.name}.pscalar.nii")
        space.to_cifti(columns).to_filename(path)
    else:
        path = stem.with_name(f"{stem.name}.tsv")
        write_tsv(pd.DataFrame({"region": list(space.names), **columns}), path)
    return path.name
