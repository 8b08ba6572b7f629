"""A panel beside its members: their values, their points on the ROC curve, and how far they agree."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from radlock.analysis.disclosure.hiding import is_hidden
from radlock.analysis.panel_members import AGREEMENT
from radlock.report import formats
from radlock.report.drawing import COLOURS
from radlock.report.forest import Forest
from radlock.report.panels import MOST_PANELS, Panel, Panels, Trace
from radlock.report.part import Part, Section
from radlock.report.table import Table
from radlock.report.view import MOST_MODELS, View
from radlock.report.words import capital

_MOST_METRICS, _MOST_MEMBERS = 3, 20
_RATES = ("sensitivity", "specificity")
_MEMBER: dict[str, Any] = {"marker": "o", "markersize": 3.5, "markerfacecolor": "none", "linestyle": ""}
_MEAN: dict[str, Any] = {"marker": "D", "markersize": 4, "linewidth": 0.8}
_SPEAKS_OF = {
    "random": "The interval counts members and patients as sampled, so it speaks of others like them.",
    "fixed": "The interval holds the members fixed, so it speaks of these alone.",
}


def parts(view: View) -> Iterator[Part]:
    """Yield a part for each analysis that has a panel."""
    for name, analysis in view.analyses.items():
        if view.plan.panels.keys() & set(analysis.models[:MOST_MODELS]):
            own = _Members(view, name)
            title = ": ".join(filter(None, [view.heading(name), "Panels and their members"]))
            figures = [*own.forest(), *own.roc_points()]
            yield Part(Section.RESULTS, title, paragraphs=list(own.sentences()), figures=figures, tables=own.tables())


class _Members:
    """One analysis's panels, on its first dataset and subset and under its first prompt."""

    def __init__(self, view: View, name: str) -> None:
        self.view, self.name, self.spec = view, name, view.analyses[name]
        self.models, self.styles = self.spec.models[:MOST_MODELS], view.styles(name, MOST_MODELS)
        self.panels = {model: view.plan.panels[model] for model in self.models if model in view.plan.panels}
        levels = view.usual(name, group="all", dataset=self.spec.dataset)
        self.findings = list(dict.fromkeys(row.finding for row in levels if row.finding != "macro"))
        self.finding = self.findings[0] if len(self.findings) == 1 else "macro"
        self.levels = [row for row in levels if row.finding == self.finding and pd.notna(row.estimate)]
        measured = {row.metric for row in self.levels if row.model in self.panels}
        self.metrics = [metric for metric in self.spec.metrics if metric in measured][:_MOST_METRICS]
        self.of_members = {(row.model, row.finding, row.metric): row for row in self._own(view.results.members)}

    def _own(self, table: pd.DataFrame) -> list[Any]:
        return list(table[(table["analysis"] == self.name) & (table["dataset"] == self.spec.dataset)].itertuples())

    def _label(self, model: str) -> str:
        return self.view.model(model, self.spec.dataset)

    def _members(self, panel: str, finding: str, metric: str) -> dict[str, Any]:
        return {member: self.of_members[model, finding, metric] for member, model in self.panels[panel].members.items()}

    def sentences(self) -> Iterator[str]:
        """Yield, under the first metric, each panel's mean and range, and each difference that has a panel in it."""
        over, level = " over the findings" if self.finding == "macro" else "", self.view.plan.bootstrap.level
        for row in (row for row in self.levels if row.model in self.panels and row.metric in self.metrics[:1]):
            own = [each.estimate for each in self._members(row.model, self.finding, row.metric).values()]
            spread = f", and range from {formats.number(min(own))} to {formats.number(max(own))}"
            yield (
                f"The {len(own)} members of {self._label(row.model)} have a mean {formats.plain_name(row.metric)}"
                f"{over} of {formats.with_interval(row, level)}{'' if any(map(math.isnan, own)) else spread}. "
                + (_SPEAKS_OF[self.panels[row.model].members_are] if pd.notna(row.low) else "")
            ).strip()
        for row in self.view.usual(self.name, "vs_model", group="all", dataset=self.spec.dataset, finding=self.finding):
            if self.panels.keys() & {row.model, row.vs_model} and row.metric in self.metrics and pd.notna(row.estimate):
                first, second = (
                    f"the average member of {self._label(model)}" if model in self.panels else self._label(model)
                    for model in (row.model, row.vs_model)
                )
                yield (
                    f"{capital(formats.plain_name(row.metric))} of {first}, minus that of {second}, is "
                    f"{formats.with_interval(row, level)}: {formats.reading(row)}."
                )

    def forest(self) -> Iterator[Forest]:
        """Yield the figure of each member's value, above the panels' means and the other models."""
        shown = [row for row in self.levels if row.metric in self.metrics]
        means = [row for row in shown if row.model in self.panels]
        points = [
            formats.point_of(each, formats.title(row.metric), member, self._label(row.model))
            for row in means
            for member, each in list(self._members(row.model, self.finding, row.metric).items())[:_MOST_MEMBERS]
        ]
        points += [
            formats.point_of(row, formats.title(row.metric), "Mean of the panel", self._label(row.model))
            for row in means
        ]
        points += [
            formats.point_of(row, formats.title(row.metric), self._label(row.model), self._label(row.model))
            for row in shown
            if row.model not in self.panels
        ]
        what = "as a mean over the findings" if self.finding == "macro" else f"for {formats.finding_name(self.finding)}"
        caption = f"Each member and the panel's mean, {what}. A member's own interval is over patients alone."
        if any(len(panel.members) > _MOST_MEMBERS for panel in self.panels.values()):
            caption += f" The first {_MOST_MEMBERS} members are drawn."
        if points:
            styles = {self._label(model): style for model, style in self.styles.items()}
            yield Forest(f"{self.name}_members", caption, points, {}, styles)

    def roc_points(self) -> Iterator[Panels]:
        """Yield, if there is a threshold, the figure of each member's calls as a point beside any ROC curves."""
        rates = {(row.model, row.finding, row.metric): row for row in self.view.operating_points(self.name)}
        findings = self.view.main_findings(self.name, MOST_PANELS)[:MOST_PANELS]
        drawn, legend = [], dict[str, dict[str, Any]]()
        for finding in findings if rates else ():
            traces = [each for model in self.models for each in self._traces(model, finding, rates)]
            legend |= {label: trace.look for label, trace in traces if label}
            own = [trace for _, trace in traces]
            drawn.append(Panel(formats.finding_name(finding), own, instead="" if own else "Nothing to show"))
        caption = "Each member's calls are a circle. A diamond is a panel's mean, with the intervals of its two rates."
        if any(panel.own_vote == "left_out" for panel in self.panels.values()):
            caption += " Members are scored against the vote of the others, and any curve against the whole vote."
        if len(findings) < len(self.findings):
            caption += f" {len(findings)} of {len(self.findings)} findings are drawn."
        if legend:
            yield Panels(f"{self.name}_members_roc", caption, drawn, "False-positive rate", "Sensitivity", legend)

    def _traces(self, model: str, finding: str, rates: dict[Any, Any]) -> Iterator[tuple[str, Trace]]:
        """Each with its name in the legend, if it has one."""
        label, colour = self._label(model), {"color": COLOURS[self.styles[model]]}
        curves, spec = self.view.results.curves, self.spec
        place = {"analysis": self.name, "dataset": spec.dataset, "subset": spec.subsets[0], "finding": finding}
        place |= {"model": model, "prompt": self.view.plan.prompts_of(model, spec)[0]}
        if len(curve := curves[(curves[list(place)] == pd.Series(place)).all(axis=1)]):
            yield label, Trace(curve["fpr"], curve["tpr"], colour | {"linewidth": 1})
        elif model in self.panels:
            members = self.view.plan.scorers(model)
            found, cleared = ([rates[each, finding, rate].estimate for each in members] for rate in _RATES)
            yield f"{label}: a member", Trace([1 - each for each in cleared], found, colour | _MEMBER)
        up, across = (rates[model, finding, rate] for rate in _RATES)
        if not len(curve) and pd.notna(up.estimate) and pd.notna(across.estimate):
            x, y = 1 - across.estimate, up.estimate
            bars = [x, x, math.nan, 1 - across.high, 1 - across.low], [up.low, up.high, math.nan, y, y]
            yield "", Trace(*bars, colour | {"linewidth": 0.8})
            yield f"{label}: the mean" if model in self.panels else label, Trace([x], [y], colour | _MEAN)

    def tables(self) -> list[Table]:
        """Return the table of the members' values, and that of their agreement."""
        level = self.view.plan.bootstrap.level
        lines = [
            {"Panel": self._label(name), "Member": member}
            | {
                formats.title(metric): formats.with_interval(self.of_members[model, self.finding, metric], level)
                for metric in self.metrics
            }
            for name, panel in self.panels.items()
            for member, model in panel.members.items()
        ]
        caption = f"Each member's own values{', as means over the findings' if self.finding == 'macro' else ''}."
        values = Table(f"{self.name}_members", caption, lines if self.metrics else [], keys=("Panel", "Member"))
        return [table for table in (values.explained(self.view.fewest_shown), self._agreement()) if table.rows]

    def _agreement(self) -> Table:
        table = self.view.results.more.get(AGREEMENT)
        # A kappa is shown only where the panel's own values are.
        hidden = {row.finding for row in self.of_members.values() if is_hidden(row)}
        rows = [] if table is None else [row for row in self._own(table) if row.finding not in hidden]
        lines: dict[str, dict[str, str]] = {}
        for row in rows:
            limits = f" ({row.low:.2f} to {row.high:.2f})" if pd.notna(row.low) else ""
            line = lines.setdefault(row.finding, {"Finding": formats.finding_name(row.finding)})
            line[self._label(row.model)] = f"{row.kappa:.2f}{limits}" if pd.notna(row.kappa) else "undefined"
        of = "yes and no" if self.spec.threshold else "scores, with quadratic weights"
        caption = f"Agreement between members: Fleiss' kappa of their {of}. 1 is full agreement, and 0 is chance."
        notes = [f"In brackets, {self.view.plan.bootstrap.level * 100:g}% intervals, with the members held fixed."]
        return Table(f"{self.name}_agreement", caption, list(lines.values()), notes)
