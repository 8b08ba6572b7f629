"""The forest plots of each analysis, and the study's design: the main part's numbers as figures for a paper."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from radlock.plan.metrics import METRICS
from radlock.plan.prompts import Prompt
from radlock.report.forest import Forest, on_lines
from radlock.report.formats import finding_name, over_findings, point_of, title
from radlock.report.grid import in_order
from radlock.report.overview import design_figures
from radlock.report.part import Part, Section
from radlock.report.parts.gaps import main_metrics
from radlock.report.view import MOST_MODELS, View
from radlock.report.words import subset_words

_MOST_PROMPTS = 4


def parts(view: View) -> Iterator[Part]:
    """Yield the design, and each analysis's plots by finding and of its gaps."""
    yield Part(Section.FIGURES, figures=design_figures(view))
    for name in view.analyses:
        figures = [*_by_finding(view, name), _gaps(view, name)]
        yield Part(Section.FIGURES, view.heading(name), figures=[each for each in figures if each.has_estimates])


def prompt_figures(view: View, name: str) -> list[Forest]:
    """Return the plots of the first metric and of its gaps under each prompt, if there are several prompts."""
    spec = view.analyses[name]
    if not (spec.prompts[1:] and any(view.plan.models[model].takes_prompts for model in spec.models)):
        return []
    place = {"metric": spec.metrics[0], "finding": "macro", "subset": spec.subsets[0]}
    levels = sorted(view.find(name, group="all", **place), key=lambda row: row.prompt == "")
    gaps = view.find(name, "vs_group", dataset=spec.dataset, **place)
    measure = METRICS[spec.metrics[0]].title
    figures = [
        _forest(
            view,
            name,
            "prompts",
            f"Macro {measure} by prompt and model.",
            levels,
            lambda row: (_panel(view, row, f"Macro {measure}"), _prompt_name(view, row.prompt)),
        ),
        _forest(
            view,
            name,
            "gaps_by_prompt",
            f"Gaps in the macro {measure} under each prompt{', up to the fourth' if spec.prompts[4:] else ''}.",
            [row for row in gaps if row.prompt in spec.prompts[:_MOST_PROMPTS]],
            lambda row: (f"Gap, {row.prompt}", _gap_name(view, row)),
        ),
    ]
    return [each for each in figures if each.has_estimates]


def _by_finding(view: View, name: str) -> Iterator[Forest]:
    """A later metric gets a figure only for the sake of tasks that the earlier ones do not apply to."""
    drawn: list[str] = []
    for metric in view.analyses[name].metrics:
        rows = view.usual(name, metric=metric, group="all")
        findings = list(dict.fromkeys(row.finding for row in rows if row.finding != "macro"))
        if set(findings) - set(drawn):
            yield _forest(
                view,
                name,
                f"findings_{metric}" if drawn else "findings",
                f"{title(metric)} by {view.row_word(name)}.{_first_prompt(rows)}",
                in_order(rows, findings),
                lambda row: (_panel(view, row, title(row.metric)), finding_name(row.finding)),
            )
            drawn += findings


def _gaps(view: View, name: str) -> Forest:
    metrics = main_metrics(view, name)
    rows = [row for row in view.usual(name, "vs_group", finding="macro") if row.metric in metrics]
    estimated = {row.group for row in rows if pd.notna(row.estimate)}
    return _forest(
        view,
        name,
        "gaps",
        f"Gaps between groups, each over the {view.row_word(name)}s eligible for it.{_first_prompt(rows)}",
        [row for row in rows if row.group in estimated],
        lambda row: (
            _panel(view, row, f"Gap in macro {METRICS[row.metric].title}"),
            _gap_name(view, row),
        ),
    )


def _forest(
    view: View, name: str, kind: str, caption: str, rows: list[Any], place: Callable[[Any], tuple[str, str]]
) -> Forest:
    """`place` gives a row's panel, and its name within the panel."""
    spec = view.analyses[name]
    labels = {model: view.model(model, *spec.datasets) for model in spec.models[:MOST_MODELS]}
    rows = [row for row in rows if row.model in labels]
    # A mean that lacks findings says so under its name, which all the panels share.
    lacking: dict[str, set[str]] = defaultdict(set)
    for row in (row for row in rows if pd.notna(row.estimate) and not spec.datasets[1:]):
        lacking[place(row)[1]].add(over_findings(row))
    points = []
    for row in rows:
        panel, words = place(row)
        remark = "some over fewer findings" if len(lacking[words]) > 1 else "".join(lacking[words])
        points.append(point_of(row, panel, on_lines(words, remark), labels[row.model]))
    guides = {place(row)[0]: 0 if row.vs_group else METRICS[row.metric].chance for row in rows}
    sentences = [
        caption,
        f"On {' and '.join(map(view.dataset, spec.datasets))}.",
        "Each dataset's means are over its own findings." if spec.datasets[1:] else "",
        f"Only where {subset_words(view.plan, spec.subsets[0])}." if spec.subsets[0] != "all" else "",
        f"The first {MOST_MODELS} models." if spec.models[MOST_MODELS:] else "",
        "Lines are the intervals of the tables; a hollow marker has none.",
    ]
    styles = {labels[model]: style for model, style in view.styles(name, MOST_MODELS).items()}
    one_scale = len({row.metric for row in rows}) == 1
    return Forest(f"{name}_{kind}", " ".join(filter(None, sentences)), points, guides, styles, one_scale)


def _panel(view: View, row: Any, measure: str) -> str:
    return measure + (f" on {view.dataset(row.dataset)}" if view.compares_datasets(row) else "")


def _gap_name(view: View, row: Any) -> str:
    return on_lines(view.group(row.group), f"minus {view.group_words(row.vs_group)}")


def _first_prompt(rows: list[Any]) -> str:
    return next((f" Prompt {row.prompt}." for row in rows if row.prompt), "")


def _prompt_name(view: View, name: str) -> str:
    if isinstance(prompt := view.plan.prompts.get(name), Prompt):
        return f"{name}: {textwrap.shorten(prompt.positive[0], 64, placeholder='...')}"
    return name or "Takes no prompt"
