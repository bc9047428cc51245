"""Draws a figure once, as SVG with live text.

Text is measured by estimate and drawn by the reader's browser, so any script displays whatever
fonts this machine has. The picture's edges are set afterwards from where the text fell, which
replaces matplotlib's layout engines and their second drawing.
"""

import io
import math
import re
from typing import Any

import matplotlib
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from workbench.report.labels import text_width
from workbench.report.style import report_style
from workbench.report.ticks import thin_ticks

_ASCENT, _DESCENT = 0.78, 0.22  # in ems
_MARGIN = 6  # in points, as are all lengths here
_ROOM = 500.0  # above and to the right, for legends and colour bars: marks off the canvas are lost
_GROUPS = {
    "matplotlib.axis": "axis",
    "xtick": "tick",
    "ytick": "tick",
    "legend": "legend",
    "text": "label",
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


class _MeasuringRenderer(RendererSVG):
    def __init__(self, width: float, height: float, output: io.StringIO) -> None:
        super().__init__(width + _ROOM, height + _ROOM, output, metadata=_NO_METADATA)
        self.corners = [(0.0, _ROOM), (width, _ROOM + height)]

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Only those that gather labels, and without ids, which would repeat on a page."""
        if s in _GROUPS:
            self.writer.start("g", {"class": _GROUPS[s]})

    def close_group(self, s: str) -> None:
        if s in _GROUPS:
            self.writer.end("g")

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return text_width(s) * size, size, _DESCENT * size

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        size = prop.get_size_in_points()
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        self.corners += [
            (x + along * cos - up * sin, y - along * sin - up * cos)
            for along in (0, text_width(s) * size)
            for up in (-_DESCENT * size, _ASCENT * size)
        ]
        super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)


def render_svg(figure: Figure, name: str) -> tuple[str, float]:
    """The <svg> element and its width in points. `name` keeps its ids apart from other figures'."""
    output = io.StringIO()
    width, height = figure.get_size_inches()
    with report_style(), matplotlib.rc_context({"svg.hashsalt": name}):
        renderer = _MeasuringRenderer(width * 72, height * 72, output)
        mixed: Any = MixedModeRenderer(
            figure, renderer.width / 72, renderer.height / 72, 72, renderer
        )
        thin_ticks(figure)
        figure.draw(mixed)
        renderer.finalize()
    xs, ys = zip(*renderer.corners, strict=True)
    left, top = min(xs) - _MARGIN, min(ys) - _MARGIN
    across, down = max(xs) + _MARGIN - left, max(ys) + _MARGIN - top
    content = output.getvalue().partition("<svg")[2].partition(">")[2]
    element = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{across:.0f}pt" height="{down:.0f}pt" '
        f'viewBox="{left:.1f} {top:.1f} {across:.1f} {down:.1f}">{_compact(content)}'
    )
    return element, across


def _compact(content: str) -> str:
    """Cuts coordinates to a hundredth of a point and drops the indentation."""

    def shorten(attribute: re.Match[str]) -> str:
        return re.sub(r"(\.\d\d)\d+", r"\1", attribute[0]).replace(" \n", "").replace("\n", " ")

    content = re.sub(
        r"<(?:path|use) [^>]*?(?= (?:style|transform|clip-path)=|/?>)", shorten, content
    )
    return re.sub(r">\n +<", ">\n<", content)
