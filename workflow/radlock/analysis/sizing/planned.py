"""A plan's hypothesis as a design whose power can be found."""

import numpy as np

from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.analysis.sizing.design import Design, Goal
from radlock.analysis.sizing.population import Population
from radlock.analysis.sizing.scores import can_be_simulated
from radlock.core.errors import RadlockError, suggest
from radlock.datasets.cohort.records import Records
from radlock.plan.analyses import Eligibility
from radlock.plan.comparisons import comparison_of, signed
from radlock.plan.metrics import METRICS
from radlock.plan.schema import Plan


def why_unsized(plan: Plan, name: str) -> str | None:
    """Say why no sample size can be given for this kind of hypothesis, if none can."""
    hypothesis = plan.hypotheses[name]
    comparison, contrast = comparison_of(plan, hypothesis), hypothesis.contrast
    threshold = plan.analyses[hypothesis.analysis].threshold
    if hypothesis.test == "consistency":
        return "the consistency rule is not a test with a power"
    if comparison.standardised or comparison.is_pooled(plan):
        return "standardised and pooled estimates are not simulated"
    if plan.datasets[comparison.dataset].holds_questions:
        return "answers in words are not simulated"
    if plan.panels.keys() & {comparison.model, comparison.vs_model}:
        return "one value does not say how far a panel's members differ"
    if not can_be_simulated(comparison.metric):
        return f"one value does not say how {METRICS[comparison.metric].title} varies"
    if len(contrast.subtracted) > 1:
        return "it is a difference of differences"
    if contrast.vs_subset or (contrast.vs_group and "all" in (contrast.group, contrast.vs_group)):
        return "its two sides can share items"
    if threshold and threshold.redraw and METRICS[comparison.metric].needs == "threshold":
        return "its threshold is chosen again in each draw"
    return None


def design_of(plan: Plan, name: str, cohorts: dict[str, Records], power: float | None = None) -> Design:
    """Build the design of a hypothesis that states what it expects, on its cohort unless it states a prevalence."""
    hypothesis = plan.hypotheses[name]
    comparison, analysis = comparison_of(plan, hypothesis), plan.analyses[hypothesis.analysis]
    expected, is_macro = hypothesis.expected, hypothesis.finding == "macro"
    assert expected is not None
    expected = expected.replace(power=power or expected.power)
    if expected.prevalence is not None:
        findings = analysis.findings or plan.datasets[comparison.dataset].finding_names()
        if is_macro and not findings:
            raise RadlockError("A macro mean needs its findings. List them in the analysis.")
        population = Population.invented(expected, hypothesis.contrast.is_gap, len(findings or ()) if is_macro else 1)
    elif comparison.vs_dataset:
        raise RadlockError("For a difference between datasets, give 'prevalence' and 'share' under 'expected'.")
    elif comparison.dataset not in cohorts:
        raise RadlockError(
            f"The tables of {comparison.dataset} are not at hand. Give 'prevalence' under 'expected', or supply them."
        )
    else:
        population = _population(plan, name, cohorts)
    goal = Goal.of(hypothesis, len(plan.family_of(name)))
    return Design(comparison.metric, goal, expected, population, analysis.eligibility if is_macro else Eligibility())


def _population(plan: Plan, name: str, cohorts: dict[str, Records]) -> Population:
    hypothesis = plan.hypotheses[name]
    comparison, contrast = comparison_of(plan, hypothesis), hypothesis.contrast
    # Which items the models cover is not known yet.
    analyses = {comparison.analysis: plan.analyses[comparison.analysis].replace(coverage="all")}
    sample = RowMaker(plan.replace(analyses=analyses), Inputs(cohorts, {})).sample(
        comparison.analysis, comparison.dataset
    )
    split, groups = sample.evaluated, []
    if hypothesis.finding not in ("macro", *sample.findings):
        raise RadlockError(
            f"The data have no finding '{hypothesis.finding}'. {suggest(hypothesis.finding, sample.findings)}"
        )
    for _, label in signed(contrast.group, contrast.vs_group or ""):
        sample.require_group(comparison.grouping, label)
        groups.append(sample.masks[comparison.subset, label])
    labels = [split.labels[finding] for finding in sample.findings if hypothesis.finding in ("macro", finding)]
    order = np.argsort(split.units, kind="stable")
    weights = None if split.weights is None else split.weights[order]
    return Population(split.units[order], np.array(labels)[:, order], np.array(groups)[:, order], weights)
