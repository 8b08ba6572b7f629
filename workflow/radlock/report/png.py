"""A figure as a PNG. Pillow, which matplotlib would use, tries five filters on each row, and takes twice as long."""

import struct
import zlib

import imagecodecs
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_DPI = 170
_END_OF_HEADER = 33


def as_png(figure: Figure) -> bytes:
    """Draw the figure, with the resolution that gives it its true size in a document."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    png = bytes(imagecodecs.png_encode(np.asarray(canvas.buffer_rgba()), level=3, filter=imagecodecs.PNG.FILTER.NONE))
    per_metre = round(_DPI / 0.0254)
    chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    resolution = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:_END_OF_HEADER] + resolution + png[_END_OF_HEADER:]
