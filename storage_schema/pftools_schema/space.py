"""The variables that say what the `voxel` axis means, in every kind of study."""

from pftools_schema.declaration import variable

SPACE = {
    "ijk": variable("voxel axis", "int32", "grid indices, for volumes"),
    "region": variable("voxel", "str", "region name, for region time series"),
}
