"""Figures of the study as a whole: its design, and each lead across datasets."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from radlock.core.notes import notes_of
from radlock.report.drawing import LINE_INCHES, WIDTH_INCHES, Drawing, wrap
from radlock.report.forest import Forest, on_lines
from radlock.report.formats import over_findings, point_of
from radlock.report.view import MOST_MODELS, View
from radlock.report.words import capital, minus, subset_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BOX = {"boxstyle": "round,pad=0.4", "facecolor": "#F4F8FB", "edgecolor": "#0072B2", "linewidth": 0.7}


@dataclass(frozen=True)
class Design(Drawing):
    """Boxes and arrows from each source table, through its cohort, to the models."""

    rows: list[tuple[str, ...]]
    """Per dataset, the text of each box from left to right."""

    def draw(self) -> "Figure":
        """Draw a row of boxes for each dataset."""
        from matplotlib.figure import Figure

        heights = [LINE_INCHES * max(text.count("\n") + 1 for text in row) + 0.3 for row in self.rows]
        figure = Figure(figsize=(WIDTH_INCHES, sum(heights) + 0.3))
        axes, top = figure.add_axes((0, 0, 1, 1)), 0.0
        for row, height in zip(self.rows, heights, strict=True):
            middle, previous = top + height / 2, None
            for x, text in zip((0.16, 0.5, 0.84), row, strict=True):
                box = axes.text(x, middle, text, ha="center", va="center", fontsize=7, bbox=_BOX)
                if previous:
                    arrow = {"arrowstyle": "->", "color": "#555555", "shrinkA": 4, "shrinkB": 4}
                    axes.annotate("", (0, 0.5), (1, 0.5), xycoords=box, textcoords=previous, arrowprops=arrow)
                previous = box
            top += height
        axes.set(xlim=(0, 1), ylim=(top, -0.3))
        axes.set_axis_off()
        return figure


def design_figures(view: View) -> list[Design]:
    """Return the figure of the design, unless there is one dataset and nothing was left out of it."""
    flow = view.results.flow
    if not view.has_several_datasets and flow["items_removed"].isin([0]).all():
        return []
    rows = [_boxes(view, str(name), list(steps.itertuples())) for name, steps in flow.groupby("dataset", sort=False)]
    return [Design("design", "Each dataset, what was left out of it, and the models evaluated on it.", rows)]


def _boxes(view: View, dataset: str, steps: list[Any]) -> tuple[str, ...]:
    rows = view.results.cohort.query("dataset == @dataset and subset == 'all' and finding == ''").itertuples()
    sizes = {row.group: row for row in rows}
    items = capital(view.items(dataset))
    source = [view.dataset(dataset), f"In the source: {view.count('flow', steps[0], 'items')}"]
    cohort = [f"{items} in the cohort: {view.count('cohort', sizes['all'], 'n')}"]
    if view.knows_patients(dataset):
        cohort.append(f"Patients: {view.count('cohort', sizes['all'], 'n_units')}")
    if "held out" in sizes:
        cohort.append(f"{items} held out: {view.count('cohort', sizes['held out'], 'n')}")
    for step in steps:
        box = cohort if notes_of(step, "not_scored_by_all") else source
        if notes_of(step, "questions_drawn"):
            box.append(f"{step.step}: {view.count('flow', step, 'items')}")
        elif pd.isna(step.items_removed):
            box.append(f"{step.step}:\u00a0hidden")
        elif step.items_removed:
            box.append(f"{step.step}:\u00a0\u2212{step.items_removed:,}")
    models = [view.model(model, dataset) for model, each in view.evaluated if each == dataset]
    if models[MOST_MODELS:]:
        models[MOST_MODELS:] = ["and more"]
    return tuple(wrap("\n".join(box), 32) for box in (source, cohort, models))


def leads_figure(view: View) -> Forest | None:
    """Return the leads in macro AUROC of the pairs of models that meet on more than one dataset, if any do."""
    leads: dict[tuple[str, ...], Any] = {}
    for name in view.plan.analyses:
        for row in view.find(name, "vs_model", metric="auroc", finding="macro", group="all"):
            leads.setdefault((row.dataset, row.prompt, row.subset, row.model, row.vs_model), row)
    meetings = Counter((model, other) for _, model, other in {(key[0], *key[3:]) for key in leads})
    rows = [leads[key] for key in sorted(leads, key=lambda key: key[:2]) if meetings[key[3], key[4]] > 1]
    datasets, panel, points = [row.dataset for row in rows], "Difference in macro AUROC", []
    for row in rows:
        subset = "" if row.subset == "all" else subset_words(view.plan, row.subset)
        name = on_lines(", ".join(filter(None, [view.dataset(row.dataset), subset, row.prompt])), over_findings(row))
        pair = minus(view.model(row.model, *datasets), view.model(row.vs_model, *datasets))
        points.append(point_of(row, panel, name, pair))
    pairs = list(dict.fromkeys(point.series for point in points))
    styles = {pair: index for index, pair in enumerate(pairs[:MOST_MODELS])}
    caption = "Each lead, by dataset. Datasets have different findings, so their means are over different ones."
    if pairs[MOST_MODELS:]:
        caption += f" The first {MOST_MODELS} pairs of models."
    points = [point for point in points if point.series in styles]
    return Forest("leads", caption, points, {panel: 0}, styles) if points else None
