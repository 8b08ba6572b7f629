"""A grid of small square plots, one per finding.

Making an Axes with ticks for each, and laying them out, took most of a report's time. So all are drawn in one bare
Axes whose unit is the inch.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radlock.report.drawing import Drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS = 16
GREY = "#888888"
_WIDTH, _LEFT, _TOP, _LINE = 7, 0.25, 0.3, 0.135
# Beside and below each panel, for the numbers on its axes.
_GUTTER, _FOOT = 0.42, 0.26


class Trace(NamedTuple):
    """A line or points, in the panel's own units. `look` holds matplotlib's keywords for a line."""

    x: ArrayLike
    y: ArrayLike
    look: dict[str, Any]
    band: tuple[ArrayLike, ArrayLike] | None = None
    """The lower and upper edge of a band around it."""


class Panel(NamedTuple):
    """One plot. Both axes have ticks at 0, at their top, and half way."""

    title: str
    traces: Sequence[Trace]
    right: float = 1
    top: float = 1
    bottom: float = 0
    corner: Sequence[tuple[str, str]] = ()
    """Lines of text for the lower right corner, each with its colour."""
    instead: str = ""
    """Why nothing is drawn."""


@dataclass(frozen=True)
class Panels(Drawing):
    """A figure of panels that share their axes' names and a legend."""

    panels: Sequence[Panel]
    x_name: str
    y_name: str
    legend: dict[str, dict[str, Any]]
    """By label, the look of its line."""

    def draw(self) -> "Figure":
        """Draw the panels row by row, with the legend below them."""
        from matplotlib.figure import Figure
        from matplotlib.lines import Line2D

        count = len(self.panels)
        columns = 4 if count > 9 or count in {4, 7, 8} else min(count, 3)
        side = min((_WIDTH - _LEFT - 0.15) / columns - _GUTTER, 2.6)
        titles = [textwrap.fill(panel.title, int(side * 17)) for panel in self.panels]
        head = _LINE * max(title.count("\n") + 1 for title in titles) + 0.08
        labels = [textwrap.fill(label, 100) for label in self.legend]
        longest = max(map(len, labels))
        abreast = min(len(labels), 1 if longest > 48 else 2 if longest > 28 else 3 if longest > 18 else 4)
        below = 0.35 + 0.17 * math.ceil(sum(label.count("\n") + 1 for label in labels) / abreast)
        height = _TOP + math.ceil(count / columns) * (head + side + _FOOT) + below

        figure = Figure(figsize=(_WIDTH, height))
        axes = figure.add_axes(
            (0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(0, height), autoscale_on=False, xticks=[], yticks=[]
        )
        axes.set_axis_off()
        left = (_WIDTH + _LEFT - 0.15 - columns * (side + _GUTTER)) / 2
        one_scale = len({(panel.right, panel.top, panel.bottom) for panel in self.panels}) == 1
        strokes: list[tuple[float, float]] = []
        for index, (panel, title) in enumerate(zip(self.panels, titles, strict=True)):
            row, column = divmod(index, columns)
            x, y = left + column * (side + _GUTTER) + _GUTTER, height - _TOP - (row + 1) * (head + side + _FOOT) + _FOOT
            axes.text(x + side / 2, y + side + 0.06, title, ha="center", va="bottom")
            # Text is the slow part, and a scale that all panels share need only be named at the grid's edges.
            is_lowest = index + columns >= count
            placed = _Placed(axes, panel, x, y, side)
            strokes += placed.scales(is_lowest or not one_scale, not column or not one_scale)
            placed.draw()
        axes.plot(*zip(*strokes, strict=True), color="black", linewidth=0.6, zorder=1.5)
        axes.text(left + (columns * (side + _GUTTER) + _GUTTER) / 2, below, self.x_name, ha="center", va="top")
        axes.text(left - 0.02, (below + height - _TOP) / 2, self.y_name, ha="right", va="center", rotation=90)
        handles = [Line2D([], [], **look) for look in self.legend.values()]
        figure.legend(handles, labels, loc="lower center", ncols=abreast, frameon=False)
        return figure


class _Placed(NamedTuple):
    """A panel whose lower left corner is so many inches from the figure's."""

    axes: Any
    panel: Panel
    x: float
    y: float
    side: float

    def across(self, values: ArrayLike) -> NDArray[np.float64]:
        return self.x + self.side * np.asarray(values, np.float64) / self.panel.right

    def up(self, values: ArrayLike) -> NDArray[np.float64]:
        share = (np.asarray(values, np.float64) - self.panel.bottom) / (self.panel.top - self.panel.bottom)
        return self.y + self.side * share

    def draw(self) -> None:
        from matplotlib.transforms import Bbox, TransformedBbox

        axes, panel, x, y, side = self
        box = TransformedBbox(Bbox.from_bounds(x, y, side, side).padded(0.03), axes.transData)
        for trace in panel.traces:
            drawn = axes.plot(self.across(trace.x), self.up(trace.y), **trace.look)
            if trace.band:
                look = {"color": trace.look["color"], "alpha": 0.16, "linewidth": 0}
                drawn.append(axes.fill_between(self.across(trace.x), *map(self.up, trace.band), **look))
            for each in drawn:
                each.set_clip_box(box)
        for line, (text, colour) in enumerate(reversed(panel.corner)):
            axes.text(x + side, y + 0.04 + 0.105 * line, text, color=colour, fontsize=7, ha="right")
        if panel.instead:
            axes.text(x + side / 2, y + side / 2, panel.instead, ha="center", va="center", color=GREY, style="italic")

    def scales(self, name_x: bool, name_y: bool) -> list[tuple[float, float]]:
        """Write the numbers on the axes, and return the strokes of the axes and their ticks."""
        axes, panel, x, y, side = self
        left, foot, gap = x - 0.03, y - 0.03, (np.nan, np.nan)
        strokes = [(left, y + side), (left, foot), (x + side, foot), gap]
        for share in (0, 0.5, 1):
            along, high = float(self.across(share * panel.right)), float(self.up(share * panel.top))
            strokes += [(along, foot), (along, foot - 0.035), gap, (left, high), (left - 0.035, high), gap]
            if name_x and share != 0.5:
                axes.text(along, foot - 0.06, f"{share * panel.right:g}", ha="center", va="top", fontsize=7)
            if name_y and share != 0.5:
                axes.text(left - 0.06, high, f"{share * panel.top:g}", ha="right", va="center", fontsize=7)
        return strokes
