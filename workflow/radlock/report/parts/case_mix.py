"""Each gap at one case mix, beside the crude gap."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from radlock.analysis.table import COORDINATES
from radlock.core.notes import SEPARATOR, notes_of
from radlock.report import formats
from radlock.report.forest import Forest, on_lines
from radlock.report.part import Part, Section
from radlock.report.parts.hypotheses import measured
from radlock.report.table import Table
from radlock.report.view import View
from radlock.report.words import listed, spaced

_SAME = [column for column in COORDINATES if column != "standardised"]
_MOST_SENTENCES, _MOST_LINES = 6, 20
_METHOD = (
    "Within positives and within negatives, every side is weighted to one distribution of the attributes: the one that "
    "the sides share. The interval includes the uncertainty of the weights. A gap that stays may still come from "
    "something that was not recorded."
)


class Pair(NamedTuple):
    """One gap as it was measured, and at one case mix."""

    crude: Any
    standardised: Any


def parts(view: View) -> Iterator[Part]:
    """Yield, for each analysis that standardises, its main gaps in words and in a figure, and a table of them all."""
    for name in view.analyses:
        if pairs := pairs_of(view, name):
            main = _main(view, name, pairs)
            bullets = [sentence(view, pair) for pair in main[:_MOST_SENTENCES]]
            tables = [gap_table(view, f"{name}_case_mix", main)]
            figure = _figure(view, name, main, pairs)
            figures = [figure] if figure.has_estimates else []
            yield Part(
                Section.GAPS,
                ". ".join(filter(None, ["Case mix", view.heading(name)])),
                _METHOD,
                bullets=bullets,
                figures=figures,
                tables=tables,
            )
            yield Part(Section.TABLES, tables=[gap_table(view, f"{name}_case_mix_all", pairs, "Every gap")])


def pairs_of(view: View, analysis: str) -> list[Pair]:
    """Return each standardised gap of the analysis with its crude one."""
    crude = {_place(row): row for row in view.all_rows(analysis)}
    table = view.results.estimates
    rows = table[(table["analysis"] == analysis) & (table["standardised"] != "")].itertuples()
    return [Pair(crude[_place(row)], row) for row in rows if _place(row) in crude]


def main_sentences(view: View, analysis: str) -> list[str]:
    """Return a sentence on each of the analysis's main gaps, if it standardises any."""
    return [sentence(view, pair) for pair in _main(view, analysis, pairs_of(view, analysis))[:_MOST_SENTENCES]]


def _place(row: Any) -> tuple[str, ...]:
    return tuple(getattr(row, column) for column in _SAME)


def _main(view: View, analysis: str, pairs: list[Pair]) -> list[Pair]:
    """The gaps in the macro mean, under the first prompt, or those in the only finding."""
    findings = {pair.crude.finding for pair in pairs} - {"macro"}
    wanted, prompts = findings if len(findings) == 1 else {"macro"}, {"", *view.analyses[analysis].prompts[:1]}
    main = [pair for pair in pairs if pair.crude.finding in wanted and pair.crude.prompt in prompts]
    return sorted(main, key=lambda pair: bool(pair.crude.vs_model or pair.crude.vs_prompt))


def _attributes(row: Any) -> str:
    return listed(map(spaced, row.standardised.split(SEPARATOR)))


def _value(row: Any) -> str:
    if pd.isna(row.estimate):
        return formats.no_value(row)
    return f"{formats.plain_estimate(row)}{formats.plain_unit(row)} ({formats.plain_limits(row)})"


def _why_not(row: Any) -> str:
    """Why a standardised gap has no value. A mean has none for the reasons that its findings were left out for."""
    notes = notes_of(row, "left_out") or notes_of(row, "undefined")
    return str(notes[0].values["reason"]) if notes else formats.no_value(row)


def sentence(view: View, pair: Pair) -> str:
    """Say what a gap is as measured and at one case mix, and what follows."""
    crude, row = pair
    start = f"{measured(view, crude)}: {_value(crude)} as measured"
    if pd.isna(row.estimate):
        return f"{start}. It has no value at the same mix of {_attributes(row)}: {_why_not(row)}."
    text = f"{start}, and {_value(row)} at the same mix of {_attributes(row)}"
    if row.findings != crude.findings:
        return f"{text}{formats.over_findings(row)}. These means are over different findings, so compare each finding."
    if not (formats.limits(crude) and formats.limits(row)):
        return f"{text}."
    if formats.excludes_zero(row) and not formats.excludes_zero(crude):
        return f"{text}. A gap shows only once the case mix is the same."
    if formats.excludes_zero(row):
        return f"{text}. The gap {'stays' if row.estimate * crude.estimate > 0 else 'reverses'}."
    left = f"a gap of up to {formats.plain_number(row, max(-row.low, row.high))}{formats.plain_unit(row)} is left open"
    if formats.excludes_zero(crude) and not row.low <= crude.estimate <= row.high:
        return f"{text}. Case mix could account for all of it, though {left}."
    return f"{text}. That is unresolved: {left}."


def gap_table(view: View, name: str, pairs: list[Pair], which: str = "The main gaps") -> Table:
    """Return the gaps side by side, with what the weighting cost."""
    lines = []
    for crude, row in pairs:
        line = {"Gap": measured(view, crude), "Crude": _value(crude), "Standardised": _value(row)}
        line |= dict.fromkeys(("Effective size", "Effective positives", "Overlap"), "")
        if pd.notna(row.n_effective):
            of = "" if pd.isna(row.n) else f" of {row.n:,}"
            line["Effective size"] = f"{row.n_effective:,.0f}{of}"
        if pd.notna(row.n_effective_positive):
            line["Effective positives"] = f"{row.n_effective_positive:,.0f}"
        if pd.notna(row.overlap):
            line["Overlap"] = f"{row.overlap:.0%}"
        if pd.isna(row.estimate):
            line["Note"] = _why_not(row)
        elif row.findings != crude.findings:
            line["Note"] = f"standardised{formats.over_findings(row)}"
        lines.append(line)
    notes = [
        f"The effective size is the number of equally weighted {view.items()} that would be as precise. "
        "Overlap is the share of the sides' case mix that is the same, in the class where it is least. "
        "A mean has its findings' smallest."
    ]
    return Table(name, f"{which}, crude and at one case mix.", lines, notes).explained(view.fewest_shown)


def _figure(view: View, analysis: str, main: list[Pair], pairs: list[Pair]) -> Forest:
    """One gap is drawn finding by finding, for up to two models. Several gaps are drawn by their means."""
    first = main[0].crude
    own = [pair for pair in main if pair.crude.metric == first.metric]

    def gap(row: Any) -> str:
        groups = view.group(row.group, row.vs_group) if row.group != "all" else ""
        return "; ".join(filter(None, [groups, view.setting(row)]))

    title = f"Gap in {formats.plain_name(first.metric)}"
    scorers = list(dict.fromkeys(view.scorer(pair.crude) for pair in own if not pair.crude.vs_model))
    if len({gap(pair.crude) for pair in own}) == 1 and len(scorers) <= 2 and first.finding == "macro":
        findings = ["macro", *view.main_findings(analysis, _MOST_LINES - 1)]
        placed = [
            (
                pair,
                on_lines(f"{title}: {gap(first)}", view.scorer(pair.crude)),
                formats.finding_name(pair.crude.finding),
            )
            for pair in pairs
            if pair.crude.metric == first.metric
            and pair.crude.finding in findings
            and view.scorer(pair.crude) in scorers
        ]
        caption = f"{gap(first)}: the gap as measured, and at one case mix."
    else:
        placed = [(pair, title, on_lines(gap(pair.crude), view.scorer(pair.crude))) for pair in own[:_MOST_LINES]]
        caption = f"{formats.finding_name(first.finding)}: each gap as measured, and at one case mix."
    series = ("Crude", "Standardised")
    points = [
        formats.point_of(row, panel, name, which)
        for pair, panel, name in placed
        for row, which in zip(pair, series, strict=True)
    ]
    guides: dict[str, float | None] = {point.panel: 0.0 for point in points}
    return Forest(
        f"{analysis}_case_mix", caption, points, guides, dict(zip(series, (1, 0), strict=True)), one_scale=True
    )
