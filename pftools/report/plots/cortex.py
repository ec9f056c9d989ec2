"""Both hemispheres, inflated, from the side and from the middle.

nilearn's `plot_surf` goes through Matplotlib's 3-D axes, which take many times as long as
painting the visible faces from back to front.
"""

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from pftools.report.plots.style import COLOUR_MAP
from pftools.spaces import SurfaceSpace
from pftools.spaces.mesh import Mesh

# The side of the x axis from which each hemisphere is seen.
_VIEWS = [("left", "lateral", -1), ("left", "medial", 1), ("right", "medial", -1)]
_VIEWS += [("right", "lateral", 1)]
_VERTICES_PER_INFLATION_STEP = 400


def draw_cortex(figure: Figure, space: SurfaceSpace, levels: np.ndarray) -> None:
    """`levels` are places on the colour bar from 0 to 1, and NaN where nothing is shown."""
    assert space.mesh is not None
    mesh = _inflated(space.mesh)
    # The highest corner colours a face, so that a lone vertex shows.
    of_face = np.fmax.reduce(space.unmasked(levels)[mesh.faces], axis=1)
    colours = np.where(np.isnan(of_face)[:, None], 0.86, colormaps[COLOUR_MAP](of_face)[:, :3])
    normals = mesh.face_normals
    facing = np.abs(normals[:, 0]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
    colours *= np.where(np.isnan(of_face), 0.55 + 0.45 * facing, 1)[:, None]
    corners, on_left = mesh.coordinates[mesh.faces], mesh.faces[:, 0] < space.left_vertices
    for column, (side, view, eye) in enumerate(_VIEWS):
        faces = np.flatnonzero(on_left == (side == "left"))
        faces = faces[np.argsort(eye * corners[faces, :, 0].mean(axis=1))]
        axes = figure.add_axes((column / 4, 0.3, 0.25, 0.58), aspect="equal")
        outlines = corners[faces, :, 1:] * (eye, 1)
        axes.add_collection(
            PolyCollection(
                outlines,
                facecolors=colours[faces],
                linewidths=0,
                antialiaseds=False,
                rasterized=True,
            )
        )
        axes.autoscale_view()
        axes.set_title(f"{side}, {view}", size=8)
        axes.set_axis_off()


def _inflated(mesh: Mesh) -> Mesh:
    """Flatten the folds, in which results would hide."""
    coordinates, degree = mesh.coordinates, np.maximum(mesh.neighbours.sum(axis=1), 1)[:, None]
    for _ in range(len(coordinates) // _VERTICES_PER_INFLATION_STEP):
        coordinates = mesh.neighbours @ coordinates / degree
    return Mesh(coordinates, mesh.faces)
