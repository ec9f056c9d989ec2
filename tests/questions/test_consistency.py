"""People's maps are compared only where they have places in common."""

import numpy as np
import pytest
import xarray as xr

from pftools.report.encoding.reading import SubjectResults
from pftools.report.questions.consistency import MAP, MAP_OF_REGIONS, between_people
from pftools.report.questions.reading import Person
from pftools.spaces import ParcelSpace, VolumeSpace
from pftools.spaces.volume import NIFTI_MNI

WEIGHTS = np.random.default_rng(0).standard_normal((2, 27))


def person(name, space, weights):
    scores = xr.Dataset({"r": (("features", "voxel"), np.ones((1, space.size)))})
    node = xr.Dataset({"weights": (("kept_question", "voxel"), weights)})
    node = node.assign_coords(kept_question=["A?", "B?"])
    return Person(SubjectResults(name, scores, space, 0.05), node, np.ones(space.size, bool))


def in_volume(name, inside, code):
    space = VolumeSpace(inside.reshape(3, 3, 3), np.eye(4), code)
    return person(name, space, WEIGHTS[:, inside])


@pytest.mark.parametrize(("code", "rows"), [(NIFTI_MNI, 2), (1, 0)])
def test_different_masks_meet_in_mni_space_and_not_in_the_scanners(code, rows):
    cells = np.arange(27)
    found = between_people([in_volume("a", cells > 4, code), in_volume("b", cells < 20, code)])
    assert found[["kind", "points"]].values.tolist() == [[MAP, 15]] * rows
    assert list(found["r"]) == pytest.approx([1] * rows)


@pytest.mark.parametrize(("file_format", "rows"), [("table", 2), ("hdf5", 0)])
def test_parcels_meet_by_name_unless_they_are_only_columns(file_format, rows):
    one = person("a", ParcelSpace(tuple("wxyz"), file_format), WEIGHTS[:, :4])
    other = person("b", ParcelSpace(tuple("zyxw"), file_format), WEIGHTS[:, 3::-1])
    found = between_people([one, other])
    assert list(found["kind"]) == [MAP_OF_REGIONS] * rows
    assert list(found["r"]) == pytest.approx([1] * rows)
