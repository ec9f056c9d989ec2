"""The look that all plots share, applied only while one is made or saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#a3adb8", "#1d2733"
_SERIES = [BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK]
# Both are perceptually uniform. The second, for signed maps, fades into the brain at zero.
COLOUR_MAP, SIGNED_COLOUR_MAP = "plasma", "coolwarm"
DPI = 300

NARROW, WIDE, HEIGHT = 3.5, 5.4, 2.35  # inches

_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,  # labels are users' text, and may hold dollar signs
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#586575",
    "axes.prop_cycle": cycler(color=_SERIES),
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.4,
    "legend.columnspacing": 1.2,
    "savefig.dpi": DPI,
    "savefig.bbox": "standard",  # a user's `tight` would change a raster's width
    "image.origin": "upper",
    "svg.fonttype": "none",
    "svg.hashsalt": "pftools",  # the same results give the same bytes
}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_SETTINGS):
        yield


def chart(
    x: str, y: str, width: float = NARROW, height: float = HEIGHT, fitted: bool = True
) -> tuple[Figure, Axes]:
    """An empty figure whose axes are labelled `x` and `y`.

    Fitting the margins takes half of a plot's time. Fixed ones hold numbers and two legend rows.
    """
    figure = Figure(figsize=(width, height))
    figure.set_layout_engine("constrained" if fitted else "none")
    if not fitted:
        figure.subplots_adjust(0.75 / width, 0.46 / height, 1 - 0.1 / width, 1 - 0.42 / height)
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.locator_params(nbins=5)
    return figure, axes


def legend_above(figure: Figure, columns: int = 2) -> None:
    fitted = isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine)
    figure.legend(
        loc="outside upper right" if fitted else "upper right", ncols=columns, borderaxespad=0
    )


def short(label: str, length: int = 28) -> str:
    """A user's label as one printable line that leaves room for the plot."""
    line = "".join(character if character.isprintable() else " " for character in label)
    if line.startswith("_"):  # which would hide it from a legend
        line = f" {line}"
    half = length // 2
    return line if len(line) <= length else f"{line[:half]}…{line[1 - half :]}"
