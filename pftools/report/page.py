"""The frame that every kind of study fills: sections of blocks, in one offline file."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
from matplotlib.figure import Figure

from pftools.report.findings import Findings
from pftools.report.plots.style import house_style


@dataclass(frozen=True)
class Picture:
    source: str  # a data URI
    caption: str
    inches: float  # its share of a row goes by its width, so that all lettering is of one size


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # how many lead the table; the others hold numbers
    caption: str = ""


@dataclass(frozen=True)
class Block:
    heading: str = ""
    tag: str = ""
    text: str = ""
    pictures: Sequence[Picture] = ()
    table: Table | None = None
    folded: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str = ""
    blocks: Sequence[Block] = field(default_factory=list)


def picture(figure: Figure, caption: str) -> Picture:
    """Embed a figure: as PNG if it holds voxels, otherwise as SVG."""
    raster = any(axes.images for axes in figure.axes)
    buffer = io.BytesIO()
    with house_style(), warnings.catch_warnings():
        # The browser sets an SVG's text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if raster:
            figure.savefig(buffer, format="png")
        else:
            figure.savefig(buffer, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(buffer.getvalue()).decode()
    source = f"data:image/{'png' if raster else 'svg+xml'};base64,{encoded}"
    return Picture(source, caption, figure.get_figwidth())


def render_page(attrs: Mapping[Any, Any], findings: Findings, sections: Sequence[Section]) -> str:
    """`attrs` are those of the results' root."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pftools.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("report.html.j2")
    return template.render(root=attrs, findings=findings, sections=sections)
