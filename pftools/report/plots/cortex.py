"""Both hemispheres, inflated, from the side and from the middle.

A mesh is rasterised once, into the vertex that each pixel shows. Every map is then a look-up,
where Matplotlib's 3-D axes would sort and paint all faces again.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw

from pftools.report.plots.slices import Slicer, nearest
from pftools.report.plots.templates import WHITE, fsaverage5, fsaverage5_depth
from pftools.spaces.mesh import Mesh

# Each hemisphere, and the side of the x axis from which it is seen.
_VIEWS = [("left", "lateral", -1), ("left", "medial", 1), ("right", "medial", -1)]
_VIEWS += [("right", "lateral", 1)]
_WIDTH = 460  # pixels
_VERTICES_PER_INFLATION_STEP = 400
_DEPTHS = np.linspace(0, 1, 5)  # from the white to the pial surface


@dataclass(frozen=True, eq=False)
class View:
    title: str
    vertices: np.ndarray  # (row, column): the nearest vertex, or -1 beside the brain
    light: np.ndarray  # (row, column), from 0 to 1
    grey: np.ndarray  # (row, column): the bare cortex as a grey level


@cache
def template_views() -> list[View]:
    inflated = fsaverage5("infl")
    return _views(inflated, len(inflated.coordinates) // 2, fsaverage5_depth())


@lru_cache(maxsize=2)
def mesh_views(mesh: Mesh, left_vertices: int) -> list[View]:
    """Of the scans' own mesh, whose folds, in which results would hide, are flattened."""
    if np.array_equal(mesh.coordinates, fsaverage5("pial").coordinates):
        return template_views()
    coordinates, degree = mesh.coordinates, np.maximum(mesh.neighbours.sum(axis=1), 1)[:, None]
    for _ in range(len(coordinates) // _VERTICES_PER_INFLATION_STEP):
        coordinates = mesh.neighbours @ coordinates / degree
    inflated = Mesh(coordinates, mesh.faces)
    depth = np.sum((coordinates - mesh.coordinates) * _normals(inflated), axis=1)
    return _views(inflated, left_vertices, depth - np.median(depth))


def on_template_cortex(slicer: Slicer, values: np.ndarray) -> np.ndarray:
    """Per fsaverage5 vertex, the value of greatest magnitude through the cortex's depth."""
    white, pial = (fsaverage5(surface).coordinates for surface in ("white", "pial"))
    places = nearest(
        slicer.places, slicer.affine, white + _DEPTHS[:, None, None] * (pial - white), -1
    )
    samples = np.concatenate([values, [np.nan]])[places]
    strongest = np.nan_to_num(np.abs(samples), nan=-1).argmax(axis=0)
    return samples[strongest, np.arange(len(white))]


def _normals(mesh: Mesh) -> np.ndarray:
    normals = np.zeros(mesh.coordinates.shape)
    np.add.at(normals, mesh.faces, mesh.face_normals[:, None])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)


def _views(mesh: Mesh, left_vertices: int, depth: np.ndarray) -> list[View]:
    light = 0.55 + 0.45 * np.abs(_normals(mesh)[:, 0])
    on_left = mesh.faces[:, 0] < left_vertices
    spans = np.ptp(mesh.coordinates[:, 1:], axis=0)
    scale = (_WIDTH - 12) / spans.max()
    height = int(spans[1] * scale) + 12
    centre = mesh.coordinates[:, 1:].min(axis=0) + spans / 2
    views = []
    for side, aspect, eye in _VIEWS:
        faces = mesh.faces[on_left == (side == "left")]
        faces = faces[np.argsort(eye * mesh.coordinates[faces, 0].mean(axis=1))]
        points = (mesh.coordinates[:, 1:] - centre) * (eye * scale, -scale)
        inside, corners, weights = _rasterise(
            points + np.array([_WIDTH, height]) / 2, faces, height
        )
        vertices, lit, grey = (np.full(inside.shape, fill) for fill in (-1, 1.0, WHITE))
        vertices[inside] = corners[np.arange(len(corners)), weights.argmax(axis=1)]
        lit[inside] = np.sum(light[corners] * weights, axis=1)
        in_sulcus = np.tanh(4 * np.sum(depth[corners] * weights, axis=1) / (depth.std() or 1))
        grey[inside] = lit[inside] * (208 - 24 * in_sulcus)
        views.append(View(f"{side}, {aspect}", vertices, lit, grey.astype(np.uint8)))
    return views


def _rasterise(
    points: np.ndarray, faces: np.ndarray, height: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Paint faces in order. Returns the pixels covered, and their faces' vertices and weights."""
    image = Image.new("I", (_WIDTH, height), -1)
    canvas = ImageDraw.Draw(image)
    for number, outline in enumerate(points[faces].reshape(-1, 6).round().tolist()):
        canvas.polygon(outline, fill=number)
    painted = np.asarray(image)
    inside = painted >= 0
    corners = faces[painted[inside]]
    offsets = points[corners] - np.argwhere(inside)[:, None, ::-1]
    first, second = np.roll(offsets, 1, axis=1), np.roll(offsets, 2, axis=1)
    areas = np.abs(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]) + 1e-9
    return inside, corners, areas / areas.sum(axis=1, keepdims=True)
