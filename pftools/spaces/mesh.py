"""A triangle mesh: where its vertices lie, which are neighbours, and how much each covers."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False)
class Mesh:
    coordinates: np.ndarray  # (vertex, 3) in mm
    faces: np.ndarray  # (face, 3) vertex numbers

    @cached_property
    def neighbours(self) -> scipy.sparse.csr_array:
        """(vertex, vertex), 1 where an edge joins the two."""
        ends = self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()
        edges = scipy.sparse.csr_array(
            (np.ones(self.faces.size), ends), (len(self.coordinates),) * 2
        )
        return (edges + edges.T).sign()

    @cached_property
    def face_normals(self) -> np.ndarray:
        """(face, 3), each as long as its face's area."""
        first, second, third = self.coordinates.astype(float)[self.faces.T]
        return np.cross(second - first, third - first) / 2

    @cached_property
    def vertex_areas(self) -> np.ndarray:
        """A third of every face that meets at the vertex, in mm²."""
        thirds = np.linalg.norm(self.face_normals, axis=1).repeat(3) / 3
        return np.bincount(self.faces.ravel(), thirds, len(self.coordinates))


def mesh_variables(mesh: Mesh | None) -> dict[str, Any]:
    if mesh is None:
        return {}
    return {
        "mesh_coordinates": (("mesh_vertex", "axis"), mesh.coordinates),
        "mesh_faces": (("mesh_face", "axis"), mesh.faces),
    }


def stored_mesh(stored: xr.Dataset) -> Mesh | None:
    if "mesh_faces" not in stored:
        return None
    return Mesh(stored["mesh_coordinates"].values, stored["mesh_faces"].values)
