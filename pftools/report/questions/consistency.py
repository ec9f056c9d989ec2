"""How far people's maps agree, where they share a space or regions."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from pftools.report.plots.brains import is_in_mni
from pftools.report.questions.reading import Person
from pftools.spaces import ParcelSpace, SurfaceSpace, VolumeSpace

_LEAST_POINTS = 3
MAP, MAP_OF_REGIONS, PROFILE = "map", "map of regions", "profile of a region"


def between_people(people: Sequence[Person]) -> pd.DataFrame:
    """Pearson r of two people's weights, among the voxels that both models predict.

    A question's map is compared across voxels or regions, a region's profile across questions.
    """
    rows = [
        (one.subject.name, other.subject.name, *row)
        for one, other in combinations(people, 2)
        for row in _pair(one, other)
    ]
    return pd.DataFrame(rows, columns=["subject", "other", "kind", "of", "points", "r"]).dropna()


def _pair(one: Person, other: Person) -> Iterator[tuple[str, str, int, float]]:
    questions = [question for question in one.maps if question in other.maps]
    regions = one.regions.index.intersection(other.regions.index)
    first, second = (each.regions.loc[regions, questions] for each in (one, other))
    here, there = _shared_voxels(one, other)
    for question in questions:
        if len(here):
            yield (
                MAP,
                question,
                len(here),
                _r(one.maps[question][here], other.maps[question][there]),
            )
        else:
            yield MAP_OF_REGIONS, question, len(regions), _r(first[question], second[question])
    for region in regions:
        yield PROFILE, region, len(questions), _r(first.loc[region], second.loc[region])


def _shared_voxels(one: Person, other: Person) -> tuple[np.ndarray, np.ndarray]:
    """Where the same places lie on each person's axis."""
    first, second = one.subject.space, other.subject.space
    if isinstance(first, VolumeSpace) and isinstance(second, VolumeSpace):
        same_grid = first.mask.shape == second.mask.shape and np.allclose(
            first.affine, second.affine
        )
        # Two people's own grids can coincide, but their own masks never do.
        in_one_space = is_in_mni(first) and is_in_mni(second)
        shared = same_grid and (in_one_space or np.array_equal(first.mask, second.mask))
    elif isinstance(first, SurfaceSpace) and isinstance(second, SurfaceSpace):
        shared = (first.left_vertices, len(first.mask)) == (second.left_vertices, len(second.mask))
    else:  # parcels are matched by name, as regions
        shared = not isinstance(first, ParcelSpace) and first.to_dataset().equals(
            second.to_dataset()
        )
    if not shared:
        return np.empty(0, int), np.empty(0, int)
    places = [np.flatnonzero(getattr(each, "mask", np.ones(each.size))) for each in (first, second)]
    _, here, there = np.intersect1d(places[0], places[1], return_indices=True)
    both = one.predicted[here] & other.predicted[there]
    return here[both], there[both]


def _r(one: np.ndarray | pd.Series, other: np.ndarray | pd.Series) -> float:
    if len(one) < _LEAST_POINTS or not (np.ptp(one) and np.ptp(other)):
        return np.nan
    return float(np.corrcoef(one, other)[0, 1])
