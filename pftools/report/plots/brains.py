"""A map, drawn in the way that suits its space."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from pftools.report.plots.cortex import draw_cortex
from pftools.report.plots.style import (
    BLUE,
    COLOUR_MAP,
    GREY,
    HEIGHT,
    WIDE,
    chart,
    house_style,
    legend_above,
    short,
)
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace
from pftools.spaces.volume import NIFTI_MNI

MOST_REGIONS = 15

Limits = tuple[float, float]


def is_in_mni(space: VolumeSpace) -> bool:
    return space.xform_code == NIFTI_MNI


def colour_limits(values: np.ndarray) -> Limits:
    """The range of the finite values, widened where they have none."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    return (low, high) if low < high else (low - 0.01, high + 0.01)


def plot_map(
    values: np.ndarray,
    shown: np.ndarray,
    space: Space,
    statistic: str,
    limits: Limits | None = None,
) -> list[tuple[Figure, str]]:
    """Figures of the `shown` voxels in any space, with captions; none if they would be empty."""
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
        caption = "The vertices that pass, on the inflated cortex."
        return [(plot_surface(values, shown, space, statistic, limits), caption)]
    if isinstance(space, VolumeSpace):
        view = (
            "projected through the left hemisphere, from above, and through the right"
            if is_in_mni(space)
            else "in slices through their peak, on the mask; the scans do not state MNI space"
        )
        figure = plot_volume(values, shown, space, statistic, limits)
        return [(figure, f"The voxels that pass, {view}.")]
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
    limits = limits or colour_limits(values[shown])
    figure = Figure(figsize=(WIDE, 0.8 * HEIGHT))
    draw_cortex(figure, space, np.where(shown, np.interp(values, limits, (0, 1)), np.nan))
    _add_colour_bar(figure, limits, statistic, bottom=0.24)
    return figure


@house_style()
def plot_volume(
    values: np.ndarray,
    shown: np.ndarray,
    space: VolumeSpace,
    statistic: str,
    limits: Limits | None = None,
) -> Figure:
    """The `shown` voxels: in a glass brain for MNI space, else in slices through their peak."""
    # Imported here: nilearn takes seconds to load, and regions and empty maps do without it.
    from nilearn import plotting

    low, high = limits or colour_limits(values[shown])
    # nilearn hides zeros and projects magnitudes, so it is given positions on the colour bar.
    image = space.to_image(np.where(shown, np.interp(values, (low, high), (1, 2)), 0), fill=0)
    figure = Figure(figsize=(WIDE, HEIGHT))
    options = {
        "figure": figure,
        "axes": figure.add_axes((0, 0.26, 1, 0.74)),
        "cmap": COLOUR_MAP,
        "vmin": 1,
        "vmax": 2,
        "threshold": 0.5,
        "colorbar": False,
        "annotate": False,
        "black_bg": False,
        "resampling_interpolation": "nearest",
    }
    if is_in_mni(space):
        display = plotting.plot_glass_brain(image, display_mode="lzr", **options)
    else:
        peak = space.coordinates[np.where(shown, values, -np.inf).argmax()]
        mask = space.to_image(np.ones(space.size), fill=0)
        display = plotting.plot_img(
            image, peak, bg_img=mask, bg_vmin=0, bg_vmax=1.15, draw_cross=False, **options
        )
    display.annotate(size=9)
    _add_colour_bar(figure, (low, high), statistic, bottom=0.19)
    return figure


def _add_colour_bar(figure: Figure, limits: Limits, statistic: str, bottom: float) -> None:
    figure.colorbar(
        ScalarMappable(Normalize(*limits), COLOUR_MAP),
        cax=figure.add_axes((0.28, bottom, 0.44, 0.04)),
        orientation="horizontal",
        label=statistic,
    ).ax.locator_params(nbins=5)


@house_style()
def plot_regions(
    values: np.ndarray, significant: np.ndarray, space: ParcelSpace, statistic: str
) -> Figure:
    """The regions with the highest values, by name."""
    ranked = np.argsort(-values, kind="stable")
    highest = ranked[np.isfinite(values[ranked])][:MOST_REGIONS]
    rows = np.arange(len(highest))
    figure, axes = chart(statistic, "Region", WIDE, max(HEIGHT, 0.9 + 0.17 * len(rows)))
    passed = significant[highest]
    for chosen, colour, name in [(passed, BLUE, "significant"), (~passed, GREY, "not significant")]:
        if chosen.any():
            axes.barh(rows[chosen], values[highest][chosen], color=colour, label=name)
    axes.set_yticks(rows, [short(space.names[region]) for region in highest])
    axes.invert_yaxis()
    legend_above(figure)
    return figure
