"""Carry out a plan on cohorts and scores."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from radlock.analysis.counts import cohort_counts, flow, no_output_rates
from radlock.analysis.curves import CURVES, curves
from radlock.analysis.descriptions import description_rows
from radlock.analysis.disclosure.blurring import blurred_counts
from radlock.analysis.disclosure.folding import folded_estimates, small_groups
from radlock.analysis.disclosure.hiding import hide_small
from radlock.analysis.disclosure.withholding import withheld_groups
from radlock.analysis.evaluation import Evaluation, implementation, with_status
from radlock.analysis.flags import flagged
from radlock.analysis.operating_points import operating_points
from radlock.analysis.panel_members import agreement, member_estimates
from radlock.analysis.results import OF_ESTIMATES, Results
from radlock.analysis.risk_curves import RISK_CURVES, risk_curves
from radlock.analysis.rows import RowMaker
from radlock.analysis.table import ESTIMATES, VERDICTS, as_frame, describe, origins_of, with_text
from radlock.analysis.verdicts import Verdict, bars_of, judge_family
from radlock.core.forks import aside
from radlock.plan import prose
from radlock.plan.schema import Plan
from radlock.registration.status import History


def evaluate(
    maker: RowMaker,
    history: History | None = None,
    earlier: Iterable[dict[str, Any]] = (),
    folders: Mapping[str, Path] | None = None,
    with_curves: bool = True,
    processes: int = 1,
) -> Results:
    """Return every table of results. Without a `history` everything is exploratory.

    `earlier` are the verdicts of hypotheses since changed. `folders` has the jobs that kinds of analysis added, by
    name; a description is left out without its own. With more `processes` than one, a fork works out the curves.
    """
    plan, evaluation = maker.plan, Evaluation(maker, history, folders or {})
    modules = {name: implementation(analysis) for name, analysis in plan.analyses.items()}
    with aside(partial(_curves, maker, with_curves), processes) as drawn:
        rows = [row for name, module in modules.items() for row in module.rows(evaluation, name)]
        rows += [
            row
            for name in plan.descriptions
            if name in evaluation.folders
            for row in description_rows(evaluation, name)
        ]
        table = flagged(plan, as_frame(rows, ESTIMATES))
        beside = _corrected_beside(maker)
        verdicts = [
            with_status(describe_verdict(plan, verdict), history.of_hypothesis(verdict.name) if history else None)
            | beside.get(verdict.name, {})
            for verdict in judge(maker, plan.hypotheses)
        ]
        roc, risks = drawn()
    results = exact = Results(
        table,
        as_frame([*verdicts, *earlier], VERDICTS),
        cohort_counts(plan, maker.inputs.cohorts),
        flow(maker),
        no_output_rates(maker),
        roc,
        operating_points(maker) if with_curves else as_frame([], ESTIMATES),
        risks,
        small_groups=small_groups(maker),
        folded=folded_estimates(maker),
        members=member_estimates(maker) if with_curves else as_frame([], ESTIMATES),
        withheld=withheld_groups(maker),
        more=(agreement(maker) if with_curves else {})
        | {
            f"{name}.{key}": frame
            for name, module in modules.items()
            if hasattr(module, "tables")
            for key, frame in module.tables(evaluation, name).items()
        },
    )
    if plan.report and plan.report.minimum_cell:
        results = hide_small(maker, results, plan.report.minimum_cell)
    worded = {name: with_text(getattr(results, name)) for name in OF_ESTIMATES}
    return replace(results, **worded, blurred=blurred_counts(maker, exact, results))


def _curves(maker: RowMaker, wanted: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    return (curves(maker), risk_curves(maker)) if wanted else (as_frame([], CURVES), as_frame([], RISK_CURVES))


def _corrected_beside(maker: RowMaker) -> dict[str, dict[str, Any]]:
    """By hypothesis of a plan with percentile intervals, what corrected ones give."""
    if maker.plan.bootstrap.method == "corrected":
        return {}
    plan = maker.plan.with_interval("corrected")
    found = {each.name: describe_verdict(plan, each) for each in judge(RowMaker(plan, maker.inputs), plan.hypotheses)}
    return {
        name: {f"corrected_{column}": fields[column] for column in ("low", "high", "verdict") if column in fields}
        for name, fields in found.items()
    }


def judge(maker: RowMaker, names: Iterable[str]) -> list[Verdict]:
    """Return the verdicts of the named hypotheses, each judged within its whole family."""
    names = list(names)
    families = dict.fromkeys(tuple(maker.plan.family_of(name)) for name in names)
    by_name = {verdict.name: verdict for family in families for verdict in judge_family(maker, list(family))}
    return [by_name[name] for name in names]


def claim(plan: Plan, name: str) -> str:
    """Return what a hypothesis claims, as a sentence."""
    hypothesis = plan.hypotheses[name]
    return f"The {prose.contrast_words(plan, hypothesis)}, {prose.claim_words(hypothesis)}"


def describe_verdict(plan: Plan, verdict: Verdict) -> dict[str, Any]:
    """Return a verdict as a row with the columns of `VERDICTS`."""
    bar_low, bar_high = bars_of(plan.hypotheses[verdict.name])
    return describe(plan, verdict.row, verdict.adjusted, origins_of(plan, verdict.row.comparison)) | {
        "hypothesis": verdict.name,
        "version": "current",
        "claim": claim(plan, verdict.name),
        "verdict": verdict.verdict or "",
        "borderline": verdict.borderline,
        "p": verdict.p,
        "bar_low": bar_low,
        "bar_high": bar_high,
    }
