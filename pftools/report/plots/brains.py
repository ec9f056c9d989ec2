"""A map, drawn in the way that suits its space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from pftools.report.plots.cortex import View, mesh_views, on_template_cortex, template_views
from pftools.report.plots.slices import Slicer
from pftools.report.plots.style import (
    BLUE,
    COLOUR_MAP,
    GREY,
    HEIGHT,
    SIGNED_COLOUR_MAP,
    WIDE,
    chart,
    house_style,
    legend_above,
    short,
)
from pftools.report.plots.templates import is_in_mni
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace

MOST_REGIONS = 15
_AXIAL_SLICES = 4
_TALLEST_ROW, _TITLE, _COLOUR_BAR = 1.3, 0.22, 0.62  # inches

Limits = tuple[float, float]


@dataclass(frozen=True, eq=False)
class _Panel:
    title: str
    pixels: np.ndarray  # (row, column, RGB)
    sides: bool = False  # whether to mark left and right


def colour_limits(values: np.ndarray) -> Limits:
    """The range of the finite values: about zero if they have both signs, and never empty."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if low < 0 < high:
        return min(low, -high), max(high, -low)
    return (low, high) if low < high else (low - 0.01, high + 0.01)


def colour_scale(limits: Limits) -> ScalarMappable:
    signed = limits[0] < 0 < limits[1]
    return ScalarMappable(Normalize(*limits), SIGNED_COLOUR_MAP if signed else COLOUR_MAP)


def strongest(values: np.ndarray, shown: np.ndarray) -> int:
    """The shown voxel farthest from zero; if none is shown, the highest."""
    return int(np.nanargmax(np.where(shown, np.abs(values), np.nan) if shown.any() else values))


def plot_map(
    values: np.ndarray,
    shown: np.ndarray,
    space: Space,
    statistic: str,
    limits: Limits | None = None,
    peak: int | None = None,
) -> list[tuple[Figure, str]]:
    """Figures of the `shown` voxels in any space, with captions; none if they would be empty.

    Slices go through the voxel `peak`, by default the strongest.
    """
    if isinstance(space, ParcelSpace):
        caption = f"The regions with the highest {statistic}, {MOST_REGIONS} at most."
        return [(plot_regions(values, shown, space, statistic), caption)]
    if not shown.any():
        return []
    limits = limits or colour_limits(values[shown])
    if isinstance(space, GrayordinateSpace):
        return [
            figure
            for part, index in space.parts()
            for figure in plot_map(values[index], shown[index], part, statistic, limits)
        ]
    if isinstance(space, SurfaceSpace) and space.mesh is not None:
        caption = "On the inflated cortex."
        return [(plot_surface(values, shown, space, statistic, limits), caption)]
    if isinstance(space, VolumeSpace):
        caption = (
            "Projected on the inflated fsaverage cortex, and in slices on the MNI template."
            if is_in_mni(space)
            else "In slices, on the scans' own mask: they do not state MNI space."
        )
        return [(plot_volume(values, shown, space, statistic, limits, peak), caption)]
    return []


@house_style()
def plot_surface(
    values: np.ndarray,
    shown: np.ndarray,
    space: SurfaceSpace,
    statistic: str,
    limits: Limits | None = None,
) -> Figure:
    """The `shown` vertices of a space that has a mesh."""
    assert space.mesh is not None
    scale = colour_scale(limits or colour_limits(values[shown]))
    at_vertices = space.unmasked(np.where(shown, values, np.nan))
    row = _cortex(mesh_views(space.mesh, space.left_vertices), at_vertices, scale)
    return _arrange([row], scale, statistic)


@house_style()
def plot_volume(
    values: np.ndarray,
    shown: np.ndarray,
    space: VolumeSpace,
    statistic: str,
    limits: Limits | None = None,
    peak: int | None = None,
) -> Figure:
    """The `shown` voxels in slices through their peak; in MNI space, on the cortex as well."""
    scale, slicer = colour_scale(limits or colour_limits(values[shown])), Slicer.of(space)
    visible, slices = np.where(shown, values, np.nan), []
    points = space.coordinates
    centre = points[strongest(values, shown) if peak is None else peak]
    for axis, at in slicer.cuts(points[shown], np.abs(values[shown]), centre, _AXIAL_SLICES):
        places, grey = slicer.plane(axis, at)
        pixels = _paint(places, grey, visible, scale)
        slices.append(_Panel(f"{'xyz'[axis]} = {at:z.0f}", pixels, sides=axis > 0))
    if not is_in_mni(space):
        return _arrange([slices[:3], slices[3:]] if len(slices) > 4 else [slices], scale, statistic)
    cortex = _cortex(template_views(), on_template_cortex(slicer, visible), scale)
    return _arrange([cortex, slices], scale, statistic)


@house_style()
def plot_regions(
    values: np.ndarray, significant: np.ndarray, space: ParcelSpace, statistic: str
) -> Figure:
    """The regions with the highest values, by name."""
    ranked = np.argsort(-values, kind="stable")
    highest = ranked[np.isfinite(values[ranked])][:MOST_REGIONS]
    rows = np.arange(len(highest))
    figure, axes = chart(statistic, "Region", height=max(HEIGHT, 0.9 + 0.17 * len(rows)))
    passed = significant[highest]
    for chosen, colour, name in [(passed, BLUE, "significant"), (~passed, GREY, "not significant")]:
        if chosen.any():
            axes.barh(rows[chosen], values[highest][chosen], color=colour, label=name)
    axes.set_yticks(rows, [short(space.names[region], 22) for region in highest])
    axes.invert_yaxis()
    legend_above(figure)
    return figure


def _cortex(views: Sequence[View], values: np.ndarray, scale: ScalarMappable) -> list[_Panel]:
    return [
        _Panel(view.title, _paint(view.vertices, view.grey, values, scale, view.light**0.3))
        for view in views
    ]


def _paint(
    places: np.ndarray,
    grey: np.ndarray,
    values: np.ndarray,
    scale: ScalarMappable,
    light: np.ndarray | None = None,
) -> np.ndarray:
    pixels = grey.astype(np.uint8)[..., None].repeat(3, axis=-1)
    at_pixels = np.concatenate([values, [np.nan]])[places]
    painted = ~np.isnan(at_pixels)
    colours = scale.to_rgba(at_pixels[painted].clip(*scale.get_clim()), bytes=True)[:, :3]
    pixels[painted] = colours if light is None else colours * light[painted, None]
    return pixels


def _arrange(rows: Sequence[Sequence[_Panel]], scale: ScalarMappable, statistic: str) -> Figure:
    """Each row at one scale, as wide as it fits, above one colour bar."""
    shapes = [np.array([panel.pixels.shape[:2] for panel in row]) for row in rows]
    sizes = [one * min(WIDE / one[:, 1].sum(), _TALLEST_ROW / one[:, 0].max()) for one in shapes]
    top = height = sum(size[:, 0].max() + _TITLE for size in sizes) + _COLOUR_BAR
    figure = Figure(figsize=(WIDE, height))
    for row, size in zip(rows, sizes, strict=True):
        tallest, left = size[:, 0].max(), (WIDE - size[:, 1].sum()) / 2
        top -= _TITLE
        for panel, (tall, wide) in zip(row, size, strict=True):
            bottom = top - (tallest + tall) / 2
            _add_panel(figure, panel, np.array([left, bottom, wide, tall]), top)
            left += float(wide)
        top -= tallest
    bar = figure.add_axes((0.3, 0.42 / height, 0.4, 0.09 / height))
    figure.colorbar(scale, bar, orientation="horizontal", label=short(statistic, 60))
    bar.locator_params(nbins=5)
    return figure


def _add_panel(figure: Figure, panel: _Panel, inches: np.ndarray, top: float) -> None:
    width, height = figure.get_size_inches()
    left, bottom, wide, tall = inches / (width, height, width, height)
    axes = figure.add_axes((left, bottom, wide, tall), label=panel.title)
    axes.set_axis_off()
    axes.imshow(panel.pixels, aspect="auto", interpolation="nearest")
    figure.text(left + wide / 2, (top + 0.03) / height, panel.title, size=7, ha="center")
    for letter, across in zip("LR" * panel.sides, (0.1, 0.9), strict=False):
        figure.text(left + across * wide, (top - 0.1) / height, letter, size=6, ha="center")
