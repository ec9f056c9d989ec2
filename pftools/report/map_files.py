"""Values along the `voxel` axis as files, in the format in which the scans came."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from pftools.report.tables import write_tsv
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace


def write_map(
    space: Space,
    layers: Mapping[str, np.ndarray],
    folder: Path,
    stem: str,
    significant: np.ndarray | None = None,
) -> dict[str, str]:
    """Write named (voxel,) arrays, the statistic first. Returns what each new file holds."""
    if isinstance(space, ParcelSpace):
        flags = {} if significant is None else {"significant": significant}
        file = _write_columns(space, {**layers, **flags}, folder / f"{stem}_statmap")
        return {file: ", ".join(layers)}
    files: dict[str, str] = {}
    for name, values in layers.items():
        written = _write_image(space, values, np.nan, folder, f"{stem}_stat-{bids_label(name)}")
        files |= dict.fromkeys(written, name)
    if significant is not None:
        # Zero rather than NaN, which is what viewers draw as transparent.
        name, values = next(iter(layers.items()))
        stem = f"{stem}_stat-{bids_label(name)}_desc-thresholded"
        written = _write_image(space, np.where(significant, values, 0), 0, folder, stem)
        files |= dict.fromkeys(written, f"{name}, thresholded")
    return files


def bids_label(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = re.findall("[A-Za-z0-9]+", unaccented)
    return "".join(words[:1] + [word[0].upper() + word[1:] for word in words[1:]])


def _write_image(
    space: Space, values: np.ndarray, fill: float, folder: Path, stem: str
) -> list[str]:
    images: dict[str, nib.filebasedimages.FileBasedImage] = {}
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
        image.to_filename(folder / file)
    return list(images)


def _write_columns(space: ParcelSpace, columns: Mapping[str, np.ndarray], stem: Path) -> str:
    if space.file_format == "hdf5":
        import h5py

        path = stem.with_name(f"{stem.name}.h5")
        with h5py.File(path, "w") as file:
            file.update(columns)
    else:
        path = stem.with_name(f"{stem.name}.tsv")
        write_tsv(pd.DataFrame({"region": list(space.names), **columns}), path)
    return path.name
