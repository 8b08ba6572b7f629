"""The power of a study, counted from the engine's own table of estimates. It shares no code with `radlock size`."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from radlock.analysis.evaluate import evaluate
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.datasets.cohort.records import Records
from radlock.models.scores import Scores
from radlock.plan.study import parse_plan

# Each study is a finding of its own, so that one evaluation serves many.
BATCH = 100


def _plan(question, findings):
    dataset = {"kind": "table", "table": "labels.csv", "unit": "patient", "findings": findings, "attributes": ["side"]}
    models = ["other", "first"] if question.contrast == "paired" else ["first"]
    analysis = {"dataset": "site", "models": models, "metrics": [question.metric]}
    analysis |= {"groups": ["side"]} if question.contrast == "gap" else {}
    analysis |= {} if question.metric in {"auroc", "average_precision"} else {"threshold": 0.0}
    return parse_plan(
        {
            "format": 1,
            "title": "Power",
            "prior_knowledge": "None.",
            "datasets": {"site": dataset},
            "models": {name: {"kind": "predictions", "file": f"{name}.csv"} for name in models},
            "groups": {"side": {"reference": "other"}},
            "bootstrap": {"level": 0.9 if question.margin else 0.95, "interval": "corrected"},
            "analyses": {"main": analysis},
        }
    )


def _shift(question, value, labels):
    """What to add to standard normal noise so that the metric has this value."""
    if question.metric == "auroc":
        return np.sqrt(2) * norm.ppf(value) * labels
    if question.metric == "precision":
        odds = question.prevalence / (1 - question.prevalence)
        return norm.ppf(np.where(labels, question.sensitivity, odds * question.sensitivity * (1 - value) / value))
    return norm.ppf(1 - value if question.metric in {"fnr", "fpr"} else value) * (2 * labels - 1)


def _intervals(question, patients, rng):
    unit = np.repeat(np.arange(patients), int(question.images_per_patient or 1))
    first = (rng.random(patients) < (question.share or 0.5))[unit] | (question.contrast != "gap")
    labels = (rng.random((patients, BATCH)) < question.prevalence)[unit].astype(int)
    within = 0.5 if question.within_patient is None else question.within_patient
    between = 0.5 if question.between_models is None else question.between_models

    def noise():
        return within**0.5 * rng.normal(size=(patients, BATCH))[unit] + (1 - within) ** 0.5 * rng.normal(
            size=labels.shape
        )

    shared, findings = noise(), [f"study{number}" for number in range(BATCH)]
    items = pd.DataFrame({"id": np.arange(len(unit)), "unit": unit, "side": np.where(first, "first", "other")}).astype(
        str
    )
    plan, scores = _plan(question, findings), {}
    for model in plan.models:
        values = np.where(first & (model == "first"), question.expected, question.against)[:, None]
        own = _shift(question, values, labels) + between**0.5 * shared + (1 - between) ** 0.5 * noise()
        scores[model, "site"] = {"": Scores(pd.DataFrame(own, index=items["id"], columns=findings))}
    records = Records(items.assign(split="test"), pd.DataFrame(labels, columns=findings).astype("Int8"))
    inputs = Inputs({"site": records.keep([True] * len(items), "In the table")}, scores)
    table = evaluate(RowMaker(plan, inputs), with_curves=False).estimates
    is_contrast = (table.vs_model != "") | (table.vs_group != "")
    rows = table[(table.metric == question.metric) & (table.finding != "macro")]
    rows = rows[is_contrast[rows.index] == (question.contrast != "single")]
    assert len(rows) == BATCH
    return rows


def simulated_power(question, patients, studies, seed=1):
    rng = np.random.default_rng(seed)
    rows = pd.concat([_intervals(question, patients, rng) for _ in range(studies // BATCH)])
    null, margin = question.against if question.contrast == "single" else 0, question.margin or 0
    if question.test == "equivalence":
        return ((rows.low > null - margin) & (rows.high < null + margin)).mean()
    if question.contrast == "gap" and not margin:
        return ((rows.low > 0) | (rows.high < 0)).mean()
    return (rows.high < null + margin if question.metric in {"fnr", "fpr"} else rows.low > null - margin).mean()
