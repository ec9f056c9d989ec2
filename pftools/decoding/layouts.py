"""Whether two sets of responses have their voxels in the same places."""

import numpy as np

from pftools.spaces import ParcelSpace, Space
from pftools.store.stages import digest


def layout_of(space: Space) -> str | None:
    """None for a bare matrix, of which only the number of columns can be compared."""
    if isinstance(space, ParcelSpace):
        return None if space.file_format == "hdf5" else digest(space.names)
    places = np.nan_to_num(space.coordinates).round(1) + 0.0  # which has no negative zero
    return digest([space.kind, places])
