"""The data of the page's map viewer, which `templates/viewer.js` draws."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from pftools.report.brains import Layer, is_nameless
from pftools.report.plots.brains import colour_limits, colour_scale, strongest
from pftools.report.plots.cortex import mesh_views
from pftools.report.plots.slices import Slicer
from pftools.report.plots.templates import is_in_mni
from pftools.report.wording import p_value
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace

_MISSING = np.iinfo(np.int16).min
_COLOURS = 64


@dataclass(frozen=True)
class Viewer:
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, str] = field(default_factory=dict)  # by digest, so that viewers share them

    def keep(self, values: np.ndarray, dtype: str) -> dict[str, Any]:
        """Add an array, and return what refers to it in the settings."""
        raw = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<")).tobytes()
        name = hashlib.sha256(raw).hexdigest()[:16]
        if name not in self.arrays:
            self.arrays[name] = base64.b64encode(zlib.compress(raw, 4)).decode()
        return {"array": name, "dtype": dtype, "shape": values.shape}


def make_viewer(space: Space, layers: Sequence[Layer]) -> Viewer | None:
    """None where nothing was analysed, or the space has neither places nor names."""
    viewer, layers = Viewer(), [layer for layer in layers if np.isfinite(layer.values).any()]
    if not layers or is_nameless(space):
        return None
    parts = space.parts() if isinstance(space, GrayordinateSpace) else [(space, None)]
    for part, index in parts:
        # A part's places on the whole axis. -1, for no voxel, stays.
        whole = np.append(np.arange(space.size) if index is None else index, -1)
        if isinstance(part, VolumeSpace):
            viewer.settings["volume"] = _volume(viewer, part, whole)
        elif isinstance(part, SurfaceSpace) and part.mesh is not None:
            viewer.settings["surface"] = _surface(viewer, part, whole)
            viewer.settings["coordinates"] = viewer.keep(_whole_mm(space.coordinates), "int16")
        elif isinstance(part, ParcelSpace):
            viewer.settings["parcels"] = True
    if not viewer.settings:
        return None
    viewer.settings["regions"] = _labelled(viewer, space.region_names)
    viewer.settings["layers"] = [_layer(viewer, layer) for layer in layers]
    return viewer


def _volume(viewer: Viewer, space: VolumeSpace, whole: np.ndarray) -> dict[str, Any]:
    slicer = Slicer.of(space)
    anatomy, affine = slicer.anatomy, slicer.anatomy_affine
    if is_in_mni(space):  # at 2 mm and in 64 grey levels it takes a tenth of the room
        anatomy, affine = anatomy[::2, ::2, ::2] | 3, affine * (2, 2, 2, 1)
    return {
        # Steps between neighbours deflate far better than the places themselves.
        "placeSteps": viewer.keep(np.diff(whole[slicer.places].ravel(), prepend=0), "int32"),
        "shape": space.mask.shape,
        "affine": space.affine.tolist(),
        "inverse": np.linalg.inv(space.affine).tolist(),
        "anatomy": viewer.keep(anatomy, "uint8"),
        "anatomyInverse": np.linalg.inv(affine).tolist(),
        "box": slicer.box.tolist(),
        "step": slicer.step,
    }


def _surface(viewer: Viewer, space: SurfaceSpace, whole: np.ndarray) -> list[dict[str, Any]]:
    assert space.mesh is not None
    places = np.append(np.where(space.mask, np.cumsum(space.mask) - 1, -1), -1)
    return [
        {
            "title": view.title,
            "places": viewer.keep(whole[places[view.vertices]], "int32"),
            "grey": viewer.keep(view.grey | 3, "uint8"),
        }
        for view in mesh_views(space.mesh, space.left_vertices)
    ]


def _layer(viewer: Viewer, layer: Layer) -> dict[str, Any]:
    values = layer.values.astype(float)
    finite = np.isfinite(values)
    # As many decimals as 16 bits hold, and three for a correlation.
    largest = np.abs(values[finite]).max() or 1.0
    decimals = int(np.clip(np.floor(np.log10((9_999 if largest < 1 else 32_767) / largest)), -9, 9))
    decimals = min(decimals, 3) if largest >= 0.1 else decimals
    steps = np.where(finite, np.rint(values * 10.0**decimals), _MISSING)
    shown = layer.shown & finite
    limits = layer.limits or colour_limits(values[shown if shown.any() else finite])
    return {
        "name": layer.name,
        "statistic": layer.statistic,
        "values": viewer.keep(steps, "int16"),
        "decimals": decimals,
        "shown": viewer.keep(shown, "uint8"),
        "peak": strongest(values, shown) if layer.peak is None else layer.peak,
        "p": None if layer.p is None else _p_values(viewer, layer.p),
        "pName": layer.p_name,
        "scales": {"shown": _scale(limits), "all": _scale(colour_limits(values))},
    }


def _scale(limits: tuple[float, float]) -> dict[str, Any]:
    colours = colour_scale(limits).to_rgba(np.linspace(*limits, _COLOURS))
    return {"limits": limits, "colours": "".join(to_hex(colour)[1:] for colour in colours)}


def _p_values(viewer: Viewer, p: np.ndarray) -> dict[str, Any]:
    distinct, places = np.unique(p, return_inverse=True)
    return _labelled(viewer, np.array([p_value(value) for value in distinct.tolist()])[places])


def _labelled(viewer: Viewer, texts: np.ndarray) -> dict[str, Any]:
    distinct, codes = np.unique(texts, return_inverse=True)
    dtype = "uint16" if len(distinct) < 2**16 else "int32"
    return {"labels": distinct.tolist(), "codes": viewer.keep(codes, dtype)}


def _whole_mm(coordinates: np.ndarray) -> np.ndarray:
    return np.nan_to_num(coordinates).round()
