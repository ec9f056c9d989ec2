"""The variables that say what the `voxel` axis means, in every kind of study."""

from pftools_schema.declaration import variable

SPACE = {
    "ijk": variable("voxel axis", "int32", "grid indices, for volumes; -1 for CIFTI's vertices"),
    "vertex": variable(
        "voxel", "int32", "vertex number: through both hemispheres for GIFTI, in its own for CIFTI"
    ),
    "structure": variable("voxel", "str", "CIFTI brain structure"),
    "mesh_coordinates": variable("mesh_vertex axis", "float32", "in mm, the left hemisphere first"),
    "mesh_faces": variable("mesh_face axis", "int32", "the three vertices of each triangle"),
    "region": variable("voxel", "str", "region name, from the scans or an atlas"),
}
