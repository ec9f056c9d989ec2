"""A figure, drawn once for both the page and `figures/`."""

import base64
import io
import warnings
from dataclasses import dataclass

from matplotlib.figure import Figure
from PIL import Image

from pftools.report.plots.style import DPI, house_style

_MEDIA = {"svg": "image/svg+xml", "png": "image/webp"}


@dataclass(frozen=True)
class Picture:
    source: str  # a data URI
    caption: str
    inches: float  # its share of a row goes by its width, so that all lettering is of one size
    name: str  # of the exported file; if empty, the headings above it name it
    suffix: str
    file: bytes
    figure: Figure
    rank: int = 0  # the highest, if above 0, stands for the whole study

    def thumbnail(self) -> bytes:
        """Of a PNG: half as wide and in 256 colours, so that it fits into a message."""
        buffer = io.BytesIO()
        image = Image.open(io.BytesIO(self.file)).reduce(2)
        image.quantize(method=Image.Quantize.FASTOCTREE).save(buffer, "png")
        return buffer.getvalue()


def picture(figure: Figure, caption: str, name: str = "", rank: int = 0) -> Picture:
    """As a 300 dpi PNG if the figure holds images, otherwise as SVG."""
    suffix = "png" if any(axes.images for axes in figure.axes) else "svg"
    with house_style(), warnings.catch_warnings():
        # The browser sets an SVG's text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        file, embedded = _raster(figure) if suffix == "png" else (_vector(figure),) * 2
    source = f"data:{_MEDIA[suffix]};base64,{base64.b64encode(embedded).decode()}"
    return Picture(source, caption, figure.get_figwidth(), name, suffix, file, figure, rank)


def _vector(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def _raster(figure: Figure) -> tuple[bytes, bytes]:
    """Lossless for print, and a tenth of that size for the page."""
    raw = io.BytesIO()
    figure.savefig(raw, format="rgba")
    width = int(figure.get_figwidth() * DPI)
    image = Image.frombytes("RGBA", (width, raw.tell() // 4 // width), raw.getvalue()).convert(
        "RGB"
    )
    exact, small = io.BytesIO(), io.BytesIO()
    image.save(exact, "png", dpi=(DPI, DPI), compress_level=1)
    image.save(small, "webp", quality=80, method=0)
    return exact.getvalue(), small.getvalue()
