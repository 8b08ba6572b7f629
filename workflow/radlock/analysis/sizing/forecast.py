"""How wide each hypothesis's interval is likely to be, from simulated scores on the real patients and labels."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from radlock.analysis.evaluate import judge
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.analysis.sizing.scores import Means, means_for, noise
from radlock.core.notes import as_text
from radlock.datasets.cohort.records import Records
from radlock.models.scores import Scores
from radlock.plan.analyses import Analysis
from radlock.plan.comparisons import comparison_of
from radlock.plan.metrics import METRICS
from radlock.plan.schema import Plan

AUROCS = (0.6, 0.95)
RATES = (0.55, 0.95)
"""The sensitivity and specificity, for the metrics that count errors."""
WITHIN_PATIENT = (0.0, 0.9)
BETWEEN_MODELS = (0.3, 0.95)


def expected_widths(plan: Plan, cohorts: dict[str, Records], threads: int) -> dict[str, list[float] | str]:
    """Give each hypothesis whose data are at hand a width per scenario, or the reason that it can have no interval."""
    # The simulation is of scores, and says nothing of answers in words.
    cohorts = {name: records for name, records in cohorts.items() if not plan.datasets[name].holds_questions}
    plan = _as_simulated(plan)

    def is_possible(name: str) -> bool:
        analysis = plan.analyses[plan.hypotheses[name].analysis]
        # A panel's width depends on how far its members differ, which the labels cannot tell.
        return set(analysis.datasets) <= cohorts.keys() and plan.panels.keys().isdisjoint(analysis.models)

    names = [name for name in plan.hypotheses if all(map(is_possible, plan.family_of(name)))]
    counting = [name for name in names if METRICS[str(plan.hypotheses[name].metric)].needs == "threshold"]
    others = [name for name in names if name not in counting]
    widths: dict[str, list[float]] = {name: [] for name in names}
    reasons: dict[str, str] = {}
    rng = np.random.default_rng(plan.bootstrap.seed)
    for tested, metric, values in ((others, "auroc", AUROCS), (counting, "sensitivity", RATES)):
        for value, within, between in product(values, WITHIN_PATIENT, BETWEEN_MODELS) if tested else ():
            means = means_for(metric, value, prevalence=0.5)
            scores = {
                (model, dataset): by_prompt
                for dataset, records in cohorts.items()
                for model, by_prompt in _scores(plan, records, rng, means, within, between).items()
            }
            for verdict in judge(RowMaker(plan, Inputs(cohorts, scores, threads)), tested):
                if verdict.row.has_interval:
                    low, high = verdict.row.estimate.limits(verdict.adjusted.tail)
                    widths[verdict.name].append(high - low)
                else:
                    reasons[verdict.name] = as_text(verdict.row.notes)
    return {name: found or reasons[name] for name, found in widths.items()}


def _as_simulated(plan: Plan) -> Plan:
    """Keep only the metrics that are tested, and move fixed thresholds to the simulated scores' scale."""
    tested = {name: comparison_of(plan, hypothesis) for name, hypothesis in plan.hypotheses.items()}

    def simulated(name: str, analysis: Analysis) -> Analysis:
        metrics = sorted({each.metric for each in tested.values() if each.analysis == name}) or analysis.metrics
        if (threshold := analysis.threshold) and threshold.rule == "fixed":
            threshold = threshold.replace(value=0.5, by_model=None)
        return analysis.replace(metrics=metrics, threshold=threshold)

    return plan.replace(
        analyses={name: simulated(name, analysis) for name, analysis in plan.analyses.items()},
        hypotheses={name: each.replace(metric=tested[name].metric) for name, each in plan.hypotheses.items()},
    )


def _scores(
    plan: Plan, records: Records, rng: np.random.Generator, means: Means, within: float, between: float
) -> dict[str, dict[str, Scores]]:
    units = pd.factorize(records.items["unit"])[0].astype(np.int32)
    prompts = {name: list(plan.prompts) if model.takes_prompts else [""] for name, model in plan.models.items()}
    sides = [(name, prompt) for name in prompts for prompt in prompts[name]]
    by_finding = [
        noise(rng, units, len(sides), within, between) + means.of(labels.to_numpy(np.int8, na_value=0))
        for _, labels in records.labels.items()
    ]
    found: dict[str, dict[str, Scores]] = {name: {} for name in prompts}
    for (name, prompt), values in zip(sides, np.stack(by_finding, axis=-1), strict=True):
        # The likelihood ratio of a binormal score, as a probability.
        probabilities = expit((means.positive - means.negative) * values)
        frame = pd.DataFrame(probabilities, index=records.items["id"], columns=records.labels.columns)
        found[name][prompt] = Scores(frame, frame)
    return found
