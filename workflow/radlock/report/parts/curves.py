"""ROC curves with their operating points, calibration curves and decision curves: a panel per finding."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from radlock.analysis.risk_curves import MOST_MODELS
from radlock.report.drawing import COLOURS
from radlock.report.formats import estimate_text, finding_name, no_value
from radlock.report.panels import GREY, MOST_PANELS, Panel, Panels, Trace
from radlock.report.part import Part, Section
from radlock.report.view import View

Columns = dict[str, NDArray[np.float64]]

_DASHES = ("-", (0, (4, 1)), (0, (1, 1)), (0, (4, 1, 1, 1)))
_GUIDE: dict[str, Any] = {"color": "#BBBBBB", "linewidth": 0.6}
_FLAG_ALL: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (2, 2))}
_POINT: dict[str, Any] = {"marker": "D", "markersize": 4.5, "markeredgecolor": "black", "markeredgewidth": 0.5}
_DOTS: dict[str, Any] = {"marker": "o", "markersize": 2.2}
_ROUND_ENDS = (0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)


def parts(view: View) -> Iterator[Part]:
    """Yield each analysis's curves. A figure that would show nothing new is left out."""
    drawn: set[object] = set()
    for name, analysis in view.analyses.items():
        figures: list[Panels] = []
        for dataset in analysis.datasets:
            own = _Curves(view, name, dataset)
            for draw, tables in ((own.roc, [own.points, own.rates]), (own.of_risks, [own.risks])):
                shown = {row for table in tables for row in _values(table)}
                if len(tables[0]) and not shown <= drawn:
                    figures += draw()
                    drawn |= shown
        yield Part(Section.CURVES, view.heading(name), figures=figures)


def _values(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    columns = ["dataset", "subset", "model", "prompt", "finding", "fpr", "tpr", "risk", "value", "metric", "estimate"]
    return zip(*(column.tolist() for _, column in table.filter(columns).dropna().items()), strict=True)


def _round_end(value: float) -> float:
    return next((end for end in _ROUND_ENDS if end >= value), 1)


def _by(table: pd.DataFrame, *keys: str) -> dict[tuple[str, ...], Columns]:
    """The columns of numbers for each combination of the keys, in the table's order."""
    numbers = {name: column.to_numpy() for name, column in table.select_dtypes("float64").items()}
    places: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for at, key in enumerate(zip(*(table[key].tolist() for key in keys), strict=True)):
        places[key].append(at)
    return {key: {name: values[own] for name, values in numbers.items()} for key, own in places.items()}


class _Curves:
    """One analysis's curves on one dataset, for its first subset, its first prompt and its first models."""

    def __init__(self, view: View, name: str, dataset: str) -> None:
        self.view, self.name, self.dataset, self.analysis = view, name, dataset, view.plan.analyses[name]
        self.models, styles = self.analysis.models[:MOST_MODELS], view.styles(name, MOST_MODELS)
        self.looks = {
            model: {"color": COLOURS[styles[model]], "linestyle": _DASHES[at % len(_DASHES)], "linewidth": 1}
            for at, model in enumerate(self.models)
        }
        self.points, self.risks = self._own(view.results.curves), self._own(view.results.risk_curves)
        self.rates = self._own(view.results.operating_points)

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        own = (table["analysis"] == self.name) & (table["dataset"] == self.dataset) & (table["finding"] != "macro")
        own &= (table["subset"] == self.analysis.subsets[0]) & table["prompt"].isin(["", *self.analysis.prompts[:1]])
        return table[own & table["model"].isin(self.models)]

    def _legend(self, table: pd.DataFrame) -> dict[str, dict[str, Any]]:
        present = set(table["model"])
        return {self.view.model(model, self.dataset): self.looks[model] for model in self.models if model in present}

    def _figures(
        self, kind: str, sentences: list[str], panels: list[Panel], axes: tuple[str, str], legend: dict[str, Any]
    ) -> Iterator[Panels]:
        """Spread the panels evenly over as few figures as hold them."""
        analysis, pages = self.analysis, math.ceil(len(panels) / MOST_PANELS)
        sentences = [*sentences, *(f"Prompt {prompt}." for prompt in analysis.prompts[:1])]
        if analysis.subsets[0] != "all":
            sentences.append(f"Subset {analysis.subsets[0]}.")
        if self.models != analysis.models:
            sentences.append(f"The first {MOST_MODELS} models.")
        stem = f"{self.name}_{kind}_{self.dataset}" if analysis.datasets[1:] else f"{self.name}_{kind}"
        for page in range(pages):
            size, name = math.ceil(len(panels) / pages), f"{stem}_{page + 1}" if pages > 1 else stem
            yield Panels(name, " ".join(sentences), panels[page * size : (page + 1) * size], *axes, legend)

    def roc(self) -> Iterator[Panels]:
        """Yield the ROC curves, with a diamond where a threshold puts each model."""
        aurocs = self._own(self.view.rows(self.name, metric="auroc", group="all"))
        lines = _by(self.points, "finding", "model")
        rates = {(row.finding, row.model, row.metric): row for row in self.rates.dropna(subset="estimate").itertuples()}
        by_finding = defaultdict(list)
        for row in aurocs.itertuples():
            by_finding[row.finding].append(row)
        panels = [self._roc_panel(rows, lines, rates) for rows in by_finding.values()]
        sentences, legend = [f"ROC curves on {self.view.dataset(self.dataset)}, with each AUROC."], self._legend(aurocs)
        if (aurocs["low"].isna() & aurocs["estimate"].notna()).any():
            sentences.append("* Too few patients for an interval.")
        if rates:
            sentences.append("A diamond is the model at its threshold, with the intervals of its two rates.")
            legend["At the threshold"] = _POINT | {"color": GREY, "linestyle": ""}
        if minimum := self.view.minimum_cell:
            sentences.append(f"Only points at least {minimum} patients apart are shown, so the lines between them cut")
            sentences.append("corners. The AUROC is that of the whole curve.")
        return self._figures("roc", sentences, panels, ("False-positive rate", "Sensitivity"), legend)

    def _roc_panel(self, rows: list[Any], lines: dict[Any, Columns], rates: dict[Any, Any]) -> Panel:
        finding, traces, marks = rows[0].finding, [], []
        for model, look in self.looks.items():
            if (line := lines.get((finding, model))) is not None:
                far_apart = _DOTS | {"linewidth": 0.5} if self.view.minimum_cell else {}
                traces.append(Trace(line["fpr"], line["tpr"], look | far_apart))
            found, cleared = (rates.get((finding, model, metric)) for metric in ("sensitivity", "specificity"))
            if found and cleared:
                x, y, solid = 1 - cleared.estimate, found.estimate, {"color": look["color"], "linewidth": 0.7}
                across, up = (
                    [x, x, math.nan, 1 - cleared.high, 1 - cleared.low],
                    [found.low, found.high, math.nan, y, y],
                )
                marks += [Trace(across, up, solid), Trace([x], [y], solid | _POINT | {"zorder": 3})]
        corner = [
            (estimate_text(row) + ("*" if pd.isna(row.low) else ""), str(self.looks[row.model]["color"]))
            for row in rows
            if pd.notna(row.estimate)
        ]
        if traces or marks:
            return Panel(finding_name(finding), [Trace([0, 1], [0, 1], _GUIDE), *traces, *marks], corner=corner)
        instead = no_value(rows[0]) if pd.isna(rows[0].estimate) else "curve hidden"
        return Panel(finding_name(finding), [], corner=corner, instead=instead)

    def of_risks(self) -> Iterator[Panels]:
        """Yield the calibration curves, and then the decision curves."""
        where, level = self.view.dataset(self.dataset), f"{100 * self.view.plan.bootstrap.level:g}%"
        findings: dict[str, dict[tuple[str, str], Columns]] = defaultdict(dict)
        for (finding, curve, model), own in _by(self.risks, "finding", "curve", "model").items():
            findings[finding][curve, model] = own
        legend = self._legend(self.risks)
        apart = [f"Points are at least {minimum} patients apart."] if (minimum := self.view.minimum_cell) else []
        sentences = [
            f"Calibration on {where}. Each point is a bin of similar probabilities, and the band joins their {level}",
            "intervals. Below the diagonal, a model overstates the risk. Each finding has its own scale.",
        ]
        panels = list(starmap(self._calibration_panel, findings.items()))
        axes = ("Predicted probability", "Share with the finding")
        yield from self._figures("calibration", sentences + apart, panels, axes, legend)
        sentences = [
            f"Decision curves on {where}: the net benefit of acting on every probability at or above a risk. A model",
            "helps where it lies above both flagging all and flagging none. Each finding has its own scale.",
        ]
        panels = list(starmap(self._decision_panel, findings.items()))
        axes = ("Risk worth acting on", "Net benefit")
        legend = legend | {"Flag all": _FLAG_ALL, "Flag none": _GUIDE}
        yield from self._figures("decision", sentences + apart, panels, axes, legend)

    def _calibration_panel(self, finding: str, curves: dict[tuple[str, str], Columns]) -> Panel:
        bins = {model: own for (curve, model), own in curves.items() if curve == "calibration"}
        traces = [
            Trace(own["risk"], own["value"], self.looks[model] | _DOTS, (own["low"], own["high"]))
            for model, own in bins.items()
        ]
        end = _round_end(_largest(own[name] for own in bins.values() for name in ("risk", "value", "high")))
        return Panel(finding_name(finding), [Trace([0, 1], [0, 1], _GUIDE), *traces], end, end)

    def _decision_panel(self, finding: str, curves: dict[tuple[str, str], Columns]) -> Panel:
        dots = _DOTS if self.view.minimum_cell else {}
        # Flagging all is the same for every model.
        shown = [(own, _FLAG_ALL) for (curve, _), own in curves.items() if curve == "flag_all"][:1]
        shown += [(own, self.looks[model] | dots) for (curve, model), own in curves.items() if curve == "decision"]
        traces = [Trace([0, 1], [0, 0], _GUIDE), *(Trace(own["risk"], own["value"], look) for own, look in shown)]
        top = _round_end(_largest(own["value"] for own, _ in shown))
        # Far enough to the right to show every curve come down to nothing.
        right = _round_end(_largest([[0.04], *(own["risk"][own["value"] > top / 50] for own, _ in shown)]) * 1.2)
        return Panel(finding_name(finding), traces, right, top, bottom=-top / 4)


def _largest(arrays: Iterable[ArrayLike]) -> float:
    """NaN is passed over, unless there is nothing else."""
    return float(np.fmax.reduce(np.concatenate([[np.nan], *arrays])))
