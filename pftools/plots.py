"""The report's plots as Matplotlib figures. Each takes what `pftools.open_results` returns.

pyplot does not know these figures, and no global setting changes.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pftools.errors import InputError
from pftools.report.perspective import charts
from pftools.report.perspective.reading import Results
from pftools.report.plots.brains import Limits, plot_map
from pftools.report.publish import report_sections
from pftools.report.reading import labels
from pftools.report.rendering import named_pictures, pictures_of
from pftools.spaces import restore_space

__all__ = [
    "assignments",
    "brain_map",
    "data_quality",
    "figures",
    "model_distance",
    "null_distribution",
    "ratings",
    "regional_series",
]


def figures(results: xr.DataTree) -> dict[str, Figure]:
    """Every figure of any kind of study, by its name in `figures/`."""
    with TemporaryDirectory() as maps:
        _, sections = report_sections(results, Path(maps))
    return {one.name: one.figure for one in pictures_of(named_pictures(sections))}


def brain_map(
    results: xr.DataTree,
    values: xr.DataArray | np.ndarray,
    shown: xr.DataArray | np.ndarray | None = None,
    *,
    statistic: str | None = None,
    limits: Limits | None = None,
    subject: str | None = None,
    subcortex: bool = False,
) -> Figure:
    """Any values along `voxel`, where `shown` is true, in the way that suits the study's space.

    `subject` names the person where each has a space of their own. CIFTI data give their cortex,
    or with `subcortex` their voxels.
    """
    spaces = results["space"]
    if spaces.children and subject not in spaces.children:
        raise InputError(f"subject must be one of {list(spaces.children)}; got {subject!r}.")
    space = restore_space((spaces.children[str(subject)] if spaces.children else spaces).dataset)
    numbers = np.asarray(values, dtype=float)
    flags = np.ones(space.size, bool) if shown is None else np.asarray(shown, dtype=bool)
    if not numbers.shape == flags.shape == (space.size,):
        raise InputError(
            f"values and shown must run along the {space.size:,} voxels alone; got "
            f"{numbers.shape} and {flags.shape}. Select one map first."
        )
    name = statistic or str(getattr(values, "name", None) or "value")
    drawn = plot_map(numbers, flags & ~np.isnan(numbers), space, name, limits)
    if not drawn:
        raise InputError("There is nothing to draw: no voxel is shown, or the space has no mesh.")
    figure, _ = drawn[-1 if subcortex else 0]
    if shown is None:  # a legend of regions would call them all significant
        figure.legends.clear()
    return figure


def null_distribution(results: xr.DataTree, analysis: str, name: str | None = None) -> Figure:
    """The null of a map's maximum. `name` is its group or pair; the default is the first."""
    study = _having(results, analysis)
    maps = {each.label: each for each in study.maps if each.node == analysis and each.analysed}
    return charts.plot_map_null(study, maps[_chosen(name, list(maps), f"map of {analysis}")])


def model_distance(results: xr.DataTree, pair: str | None = None) -> Figure:
    """A pair's cosine distance over the story; the default is the study's own."""
    study = _having(results, "distance")
    pair = _chosen(pair, labels(study["distance"]["pair"]), "pair")
    return charts.plot_model_distance(study, pair)


def regional_series(results: xr.DataTree, site: int = 0) -> Figure:
    """A site's neural distance beside the models', and their cross-correlation."""
    return charts.plot_site(_having(results, "regional"), site)


def ratings(results: xr.DataTree) -> Figure:
    """Each pair's correlation with the ratings."""
    return charts.plot_ratings(_having(results, "ratings"))


def assignments(results: xr.DataTree) -> Figure:
    """How each listener was classified."""
    study = _having(results, "classification")
    if study.assignments is None:
        raise InputError("No voxel was selected, so nobody was classified.")
    return charts.plot_assignments(study, study.assignments[0])


def data_quality(results: xr.DataTree) -> Figure:
    """Each listener's correlation with the rest of their group."""
    return charts.plot_quality(_having(results, "quality"))


def _having(results: xr.DataTree, node: str) -> Results:
    if node not in results.children:
        raise InputError(f"These results have no {node!r}; they have {list(results.children)}.")
    return Results(results)


def _chosen(name: str | None, names: list[str], what: str) -> str:
    if not names or name not in (None, *names):
        raise InputError(f"There is no such {what}; the results have {names}.")
    return name or names[0]
