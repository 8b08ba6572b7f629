"""Estimates with their intervals, in rows, series and panels."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from radlock.report.drawing import COLOURS, LINE_INCHES, WIDTH_INCHES, Drawing, inches_of, wrap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "osD^vPX<"
_GUTTER_INCHES = 0.25


def on_lines(*parts: str) -> str:
    """Return a row's name, in which each part starts a line."""
    return "\n".join(part.strip() for part in parts if part)


class Point(NamedTuple):
    """One estimate. A panel is named by its axis label, and `otherwise` is the word for a null estimate."""

    panel: str
    row: str
    series: str
    estimate: float
    limits: tuple[float, float] | None
    otherwise: str


@dataclass(frozen=True)
class Forest(Drawing):
    """A forest plot. Its panels are placed by hand, since a layout engine takes longer than all the drawing."""

    points: list[Point]
    guides: dict[str, float | None]
    """By panel, where to draw a reference line."""
    styles: dict[str, int]
    """By series, so that a model looks the same in every figure."""
    one_scale: bool = False
    """Whether the panels share their axis."""

    @property
    def has_estimates(self) -> bool:
        """Whether there is anything to draw."""
        return any(not math.isnan(point.estimate) for point in self.points)

    def draw(self) -> "Figure":
        """Draw the panels side by side, with the rows' names on the left and the legend below."""
        from matplotlib.figure import Figure
        from matplotlib.lines import Line2D

        cells: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
        for point in self.points:
            cells[point.panel][point.row].append(point)
        rows = {point.row: wrap(point.row, 36) for point in self.points}
        series = {point.series: wrap(point.series, 100) for point in self.points}
        columns = max(min(len(series), int(WIDTH_INCHES / (max(map(inches_of, series.values())) + 0.7))), 1)
        left = max(map(inches_of, rows.values())) + 0.2
        width = (WIDTH_INCHES - left) / len(cells) - _GUTTER_INCHES
        labels = [wrap(panel, int(width * 16)) for panel in cells]
        legend = 0.18 * math.ceil(len(series) / columns) * _most_lines(series.values()) + 0.15
        bottom = legend + 0.3 + LINE_INCHES * _most_lines(labels)
        crowd = max(len(own) for panel in cells.values() for own in panel.values())
        tall = len(rows) * (max(LINE_INCHES * _most_lines(rows.values()), 0.085 * crowd) + 0.1)
        height = bottom + tall + 0.3
        figure = Figure(figsize=(WIDTH_INCHES, height))
        for index, (panel, label) in enumerate(zip(cells, labels, strict=True)):
            x = left + index * (width + _GUTTER_INCHES)
            shared = figure.axes[0] if self.one_scale and index else None
            axes = figure.add_axes(
                (x / WIDTH_INCHES, bottom / height, width / WIDTH_INCHES, tall / height), sharex=shared
            )
            self._draw_panel(axes, [cells[panel][row] for row in rows], self.guides.get(panel))
            axes.set_xlabel(label)
            axes.locator_params(axis="x", nbins=max(2, 8 // len(cells)))
        names = figure.axes[0]
        for index, name in enumerate(rows.values()):
            names.text(-0.08 / width, index, name, transform=names.get_yaxis_transform(), ha="right", va="center")
        handles = [Line2D([], [], **self._look(name)) for name in series]
        figure.legend(handles, list(series.values()), loc="lower center", ncols=columns, frameon=False)
        return figure

    def _look(self, series: str) -> dict[str, Any]:
        style = self.styles[series]
        return {"color": COLOURS[style], "marker": _MARKERS[style], "markersize": 3.5, "linewidth": 1}

    def _draw_panel(self, axes: Any, rows: list[list[Point]], guide: float | None) -> None:
        placed: dict[str, list[tuple[float, Point]]] = defaultdict(list)
        across = axes.get_yaxis_transform()
        for index, own in enumerate(rows):
            for order, point in enumerate(own):
                placed[point.series].append((index + (order - (len(own) - 1) / 2) * 0.75 / max(len(own), 2), point))
            if all(math.isnan(point.estimate) for point in own):
                words = own[0].otherwise if own else "not in these data"
                axes.text(0.02, index, words, transform=across, va="center", color="#666666", style="italic")
        between = [index + 0.5 for index in range(len(rows) - 1)]
        axes.hlines(between, 0, 1, transform=across, color="#E3E6EA", linewidth=0.6, zorder=0)
        if guide is not None:
            axes.axvline(guide, color="#555555", linewidth=0.7, linestyle="--", zorder=1)
        for series, points in placed.items():
            look = self._look(series)
            bounded = [(y, *point.limits) for y, point in points if point.limits]
            if bounded:
                axes.hlines(*zip(*bounded, strict=True), color=look["color"], linewidth=1)
            for is_solid, face in ((True, look["color"]), (False, "white")):
                if marks := [(point.estimate, y) for y, point in points if bool(point.limits) == is_solid]:
                    axes.plot(*zip(*marks, strict=True), linestyle="none", markerfacecolor=face, **look)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_yticks([])
        axes.spines[["top", "right", "left"]].set_visible(False)


def _most_lines(texts: Any) -> int:
    return max(str(text).count("\n") + 1 for text in texts)
