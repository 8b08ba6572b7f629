"""The one kind of figure: estimates with their intervals, in rows, series and panels."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from radlock.core.files import atomic

# Okabe and Ito's colours, which the colour-blind can tell apart; the markers differ too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "osD^vPX<"
MAX_SERIES = len(_COLOURS)
_STYLE: dict[Any, Any] = {"font.size": 8, "axes.titlesize": 8, "pdf.fonttype": 42, "text.parse_math": False}


@dataclass(frozen=True)
class Forest:
    name: str
    caption: str
    points: pd.DataFrame
    """The columns `panel`, `row`, `series`, `estimate`, `low` and `high`. A panel is named by its axis label."""
    guides: dict[str, float]
    """By panel, where to draw a reference line."""
    styles: dict[str, int]
    """By series, so that a model looks the same in every figure."""

    def save(self, folder: Path, notice: str) -> list[Path]:
        with mpl.rc_context(_STYLE):
            figure, paths = self._draw(notice), []
            for suffix, metadata in ((".png", {}), (".pdf", {"CreationDate": None})):
                paths.append(folder / f"{self.name}{suffix}")
                with atomic(paths[-1]) as temporary:
                    figure.savefig(temporary, dpi=170, metadata=metadata)
                # The layout is the slow part, and the same for both.
                figure.set_layout_engine("none")
        return paths

    def _draw(self, notice: str) -> Figure:
        panels, rows, series = (list(self.points[column].unique()) for column in ("panel", "row", "series"))
        per_row = self.points.groupby(["panel", "row"]).size().max()
        legend_columns = 1 if max(map(len, series)) > 48 else min(len(series), 2 if max(map(len, series)) > 28 else 3)
        lines = sum(len(textwrap.wrap(label, 100)) for label in series) / legend_columns
        height = 0.75 + len(rows) * max(0.24, 0.085 * per_row + 0.1) + 0.17 * np.ceil(lines) + 0.22 * bool(notice)
        figure = Figure(figsize=(7, height), layout="constrained")
        for axes, panel in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels, strict=True):
            self._draw_panel(axes, panel, rows)
            axes.set_xlabel(textwrap.fill(panel, 90 // len(panels)))
        handles = [Line2D([], [], label=textwrap.fill(label, 100), **self._look(label)) for label in series]
        figure.legend(handles=handles, loc="outside lower center", ncols=legend_columns, frameon=False)
        if notice:
            figure.suptitle(notice, color="#B00020", fontweight="bold", fontsize=8)
        return figure

    def _look(self, series: str) -> dict[str, Any]:
        return {
            "color": _COLOURS[self.styles[series]],
            "marker": _MARKERS[self.styles[series]],
            "markersize": 3.5,
            "linewidth": 1,
        }

    def _draw_panel(self, axes: Any, panel: str, rows: list[str]) -> None:
        points = self.points[self.points["panel"] == panel]
        within = points.groupby("row")
        count = within["row"].transform("size")
        points = points.assign(
            y=points["row"].map(rows.index) + (within.cumcount() - (count - 1) / 2) * 0.75 / np.maximum(count, 2)
        )
        for index, row in enumerate(rows):
            if index % 2:
                axes.axhspan(index - 0.5, index + 0.5, color="#F2F2F2", linewidth=0, zorder=0)
            if points["estimate"][points["row"] == row].isna().all():
                where = axes.get_yaxis_transform()
                axes.text(
                    0.02,
                    index,
                    "undefined: too few data",
                    transform=where,
                    va="center",
                    color="#666666",
                    style="italic",
                )
        if panel in self.guides:
            axes.axvline(self.guides[panel], color="#555555", linewidth=0.7, linestyle="--", zorder=1)
        for label, own in points.groupby("series"):
            look, solid = self._look(str(label)), own["low"].notna()
            axes.hlines(own["y"][solid], own["low"][solid], own["high"][solid], color=look["color"], linewidth=1)
            axes.plot(own["estimate"][solid], own["y"][solid], linestyle="none", **look)
            axes.plot(own["estimate"][~solid], own["y"][~solid], linestyle="none", markerfacecolor="white", **look)
        axes.set_yticks(range(len(rows)), [textwrap.fill(row, 34) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=max(3, 8 // self.points["panel"].nunique()))
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
