"""One score per examination, from its images' scores."""

from dataclasses import replace

import numpy as np
import pandas as pd

from radlock.analysis.inputs import Inputs
from radlock.datasets.cohort.examinations import as_evaluated
from radlock.datasets.cohort.records import EXAMINATION
from radlock.models.scores import Scores, sigmoid
from radlock.plan.schema import Plan


def pooled(plan: Plan, inputs: Inputs) -> Inputs:
    """Return the inputs with a row per examination in each dataset that has `pool`. The others pass unchanged."""
    scores = dict(inputs.scores)
    for (model, dataset), by_prompt in inputs.scores.items():
        if rule := plan.datasets[dataset].pool:
            examinations = inputs.cohorts[dataset].items.set_index("id")[EXAMINATION]
            scores[model, dataset] = {name: pool_scores(each, examinations, rule) for name, each in by_prompt.items()}
    cohorts = {name: as_evaluated(plan.datasets[name], records) for name, records in inputs.cohorts.items()}
    return Inputs(cohorts, scores, inputs.threads, by_image=inputs)


def pool_scores(scores: Scores, examinations: pd.Series, rule: str) -> Scores:
    """Return a row per examination. `examinations` is by image id, and one blank image makes its examination blank."""
    flag, blank = (
        None if each is None else each.reindex(examinations.index).groupby(examinations).max()
        for each in (scores.flag, scores.blank)
    )
    return replace(_pool_values(scores, examinations, rule), flag=flag, blank=blank, by_row=scores.by_row)


@np.errstate(invalid="ignore")
def _pool_values(scores: Scores, examinations: pd.Series, rule: str) -> Scores:
    """A mean is of the probabilities, if there are any, and the score follows it."""
    score = scores.score.reindex(examinations.index)
    if scores.probability is None:
        return Scores(_pool(score, examinations, rule))
    probability = scores.probability.reindex(examinations.index)
    together = _pool(probability, examinations, rule)
    if rule == "max":
        return Scores(_pool(score, examinations, rule), together)
    if not score.equals(probability) and np.allclose(sigmoid(score), probability, rtol=0, atol=1e-6, equal_nan=True):
        return Scores(_logit_of_mean(score, examinations), together)
    return Scores(together, together)


def _pool(values: pd.DataFrame, examinations: pd.Series, rule: str) -> pd.DataFrame:
    """NaN if any image has no score: a model that declines the hard view would otherwise look better for it."""
    grouped = values.groupby(examinations)
    highest = grouped.max()
    # The mean of equal values is that value to the last digit, so that ties stay ties.
    result = highest if rule == "max" else grouped.mean().mask(grouped.min() == highest, highest)
    return result.mask(values.isna().groupby(examinations).any())


def _logit_of_mean(logits: pd.DataFrame, examinations: pd.Series) -> pd.DataFrame:
    """In logarithms throughout, since probabilities that round to 1 would tie."""

    def log_mean(signed: pd.DataFrame) -> pd.DataFrame:
        logs = -np.logaddexp(0, -signed)
        grouped = logs.groupby(examinations)
        return grouped.max() + np.log(_pool(np.exp(logs - grouped.transform("max")), examinations, "mean"))

    highest = _pool(logits, examinations, "max")
    return (log_mean(logits) - log_mean(-logits)).mask(logits.groupby(examinations).min() == highest, highest)
