"""The micro-study: labels and two files of predictions. It needs no torch, and runs in seconds."""

import numpy as np
import pandas as pd

from radlock.analysis.evaluate import evaluate
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.datasets.cohort.records import Records
from radlock.models.scores import Scores
from radlock.plan.study import parse_plan

FINDINGS = ["Edema", "Mass", "Nodule"]


def cohort(patients=150, seed=0, prefix="i"):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), rng.integers(1, 5, patients))
    table = pd.DataFrame(
        {
            "id": [f"{prefix}{index:05}" for index in range(len(patient))],
            "patient": patient + 1,
            "sex": rng.choice(["F", "M"], patients)[patient],
            "age": rng.integers(20, 80, patients)[patient].astype(float),
            "view": rng.choice(["PA", "AP"], len(patient)),
            "part": np.where(patient % 4 == 0, "tune", "test"),
        }
    )
    return table.assign(**{finding: (rng.random(len(table)) < 0.35).astype(int) for finding in FINDINGS})


def predictions(labels, skill, seed):
    """`skill` is the separation of the classes: a number, or one per item."""
    rng = np.random.default_rng(seed)
    logits = {finding: skill * (labels[finding].fillna(0) - 0.5) + rng.normal(size=len(labels)) for finding in FINDINGS}
    return pd.DataFrame({"id": labels["id"], **{name: 1 / (1 + np.exp(-each)) for name, each in logits.items()}})


def plan(**analysis):
    dataset = {"kind": "table", "table": "labels.csv", "unit": "patient", "split_column": "part"}
    return {
        "format": 1,
        "title": "Micro-study",
        "prior_knowledge": "None.",
        "datasets": {"site": dataset | {"findings": list(FINDINGS), "attributes": ["sex", "age", "view"]}},
        "models": {name: {"kind": "predictions", "file": f"{name}.csv", "probabilities": True} for name in "ab"},
        "groups": {"sex": {"reference": "M"}, "age": {"edges": [40, 60], "reference": "40<age<=60"}},
        "bootstrap": {"resamples": 200, "seed": 7},
        "analyses": {"main": {"dataset": "site", "models": ["a", "b"], "groups": ["sex"], **analysis}},
        "hypotheses": {"H1": {"analysis": "main", "contrast": {"model": "b", "vs_model": "a"}, "test": "superiority"}},
    }


def install(project, study="study", lock=True):
    labels, folder = cohort(), project.folder(study)
    labels.to_csv(folder / "labels.csv", index=False)
    for seed, (name, skill) in enumerate((("a", 0.8), ("b", 2.0), ("c", 1.2))):
        predictions(labels, skill, seed).to_csv(folder / f"{name}.csv", index=False)
    project.write(plan(), study)
    if lock:
        project.lock(study=study)
    return plan()


def records(labels):
    items = labels.drop(columns=FINDINGS).rename(columns={"patient": "unit", "part": "split"}).astype({"unit": "str"})
    return Records(items, labels[FINDINGS].astype("Int8")).sorted().keep([True] * len(labels), "In the table")


def results(a_plan, labels, scores, threads=1):
    """Evaluate without files. `labels` is by dataset, and `scores` by (model, dataset) or (model, dataset, prompt)."""
    by_prompt = {}
    for (model, dataset, *prompt), table in scores.items():
        frame = table.set_index("id")
        by_prompt.setdefault((model, dataset), {})["".join(prompt)] = Scores(frame, frame)
    cohorts = {name: records(table) for name, table in labels.items()}
    return evaluate(RowMaker(parse_plan(a_plan), Inputs(cohorts, by_prompt, threads)))


def weights(labels, resamples=200, seed=7):
    """The design's resampling recipe, written out plainly: a row of item weights per draw."""
    rng, units = np.random.default_rng(seed), np.unique(labels["patient"])
    position = np.searchsorted(units, labels["patient"])
    draws = [rng.integers(0, len(units), len(units)) for _ in range(resamples)]
    return np.array([np.bincount(draw, minlength=len(units))[position] for draw in draws])
