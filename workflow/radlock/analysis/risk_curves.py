"""Calibration and decision curves, for the models that claim probabilities."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from radlock.analysis.curves import CURVE
from radlock.analysis.eligibility import MIN_UNITS, is_sparse
from radlock.analysis.rows import RowMaker
from radlock.stats.metrics import UNLABELLED, Column, Mask
from radlock.stats.of_counts import net_benefit
from radlock.stats.sums import Floats
from radlock.stats.weights import of_items

RISK_CURVES = dict.fromkeys([*CURVE, "curve"], "str") | dict.fromkeys(["risk", "value", "low", "high"], "float64")
RISKS = np.arange(1, 100) / 100
"""The risks at which a decision curve is computed."""
MOST_BINS, FEWEST_IN_BIN = 10, 30
MOST_MODELS = 8
"""A figure holds no more, so an analysis's later models get no curves."""


class Point(NamedTuple):
    """A point of the curve `calibration`, `decision` or `flag_all`. Only the first has limits."""

    curve: str
    risk: float
    value: float
    low: float = np.nan
    high: float = np.nan


def risk_curves(maker: RowMaker) -> pd.DataFrame:
    """Return the curves of each analysis's first subset and prompt, for the findings with enough patients."""
    plan, rows = maker.plan, []
    minimum, tail = plan.report.minimum_cell if plan.report else None, (1 - plan.bootstrap.level) / 2
    scorers = [
        (name, dataset, analysis.subsets[0], model, plan.prompts_of(model, analysis)[0])
        for name, analysis in plan.analyses.items()
        for dataset in analysis.datasets
        for model in analysis.models[:MOST_MODELS]
        if plan.models[model].claims_probabilities
    ]
    for name, dataset, subset, model, prompt in scorers:
        sample = maker.sample(name, dataset)
        for finding, column in sample.columns(model, prompt, "brier").items():
            if column.probabilities is None or is_sparse(sample, (subset, "all"), (finding,), "brier"):
                continue
            column, mask = replace(column, scores=column.probabilities), sample.masks[subset, "all"]
            points = [*calibration_curve(column, mask, tail, minimum), *decision_curve(column, mask, minimum)]
            rows += [(name, dataset, subset, model, prompt, finding, *point) for point in points]
    table = pd.DataFrame(rows, columns=list(RISK_CURVES)).astype(RISK_CURVES)
    return _rounded(table) if minimum else table


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """With all its digits, a share gives back the two counts that it was made of."""
    low, high = np.floor(table["low"] * 1000) / 1000, np.ceil(table["high"] * 1000) / 1000
    return table.round(3).assign(low=low, high=high)


def calibration_curve(column: Column, mask: Mask, tail: float, minimum: int | None = None) -> Iterator[Point]:
    """Yield, for bins of equal size, the mean probability and the share of positives with its pointwise interval."""
    mask = mask & (column.labels != UNLABELLED)
    bins = int(np.clip(mask.sum() // FEWEST_IN_BIN, 2, MOST_BINS))
    chosen = np.flatnonzero(mask)
    scores = column.scores[chosen]
    quantiles = np.unique(np.quantile(np.sort(scores), np.arange(1, bins) / bins))
    # A bin includes its upper edge, so that many equal low probabilities make a bin of their own.
    edges = _far_apart(column, mask, np.nextafter(quantiles, np.inf), minimum)
    if edges is None:
        return
    for low, high in pairwise([-np.inf, *edges, np.inf]):
        if not len(own := chosen[np.flatnonzero((scores >= low) & (scores < high))]):
            continue
        labels, units, weights = column.labels[own], column.units[own], of_items(column.weights, own)
        outcomes = Column(labels.astype(np.float64), labels, units, column.draws, weights=weights)
        share = outcomes.estimate(["mean"], np.ones(len(own), bool))["mean"]
        risk = np.average(column.scores[own], weights=weights)
        enough = np.count_nonzero(np.bincount(units)) >= MIN_UNITS
        yield Point("calibration", float(risk), share.value, *(share.limits(tail) if enough else ()))


def decision_curve(column: Column, mask: Mask, minimum: int | None = None) -> Iterator[Point]:
    """Yield the net benefit of acting at or above each risk, and that of flagging every item."""
    mask = mask & (column.labels != UNLABELLED)
    risks = _far_apart(column, mask, RISKS, minimum)
    if risks is None:
        return
    passed = np.searchsorted(risks, column.scores, "right")

    def called(label: int) -> Floats:
        own = mask & (column.labels == label)
        weights = None if column.weights is None else column.weights[own]
        return np.cumsum(np.bincount(passed[own], weights, len(risks) + 1)[::-1], dtype=np.float64)[::-1]

    tp, fp = called(1), called(0)
    for at, risk in enumerate(risks.tolist(), 1):
        yield Point("decision", risk, float(net_benefit(tp[at], fp[at], tp[0] - tp[at], fp[0] - fp[at], risk)))
    # Under a minimum this could give the prevalence exactly, many times over. Its rounded value is enough to draw it.
    prevalence = tp[0] / (tp[0] + fp[0])
    prevalence = np.round(prevalence, 3) if minimum else prevalence
    for risk in RISKS:
        yield Point("flag_all", risk, float(prevalence - (1 - prevalence) * risk / (1 - risk)))


def _far_apart(column: Column, mask: Mask, cuts: Floats, minimum: int | None) -> Floats | None:
    """Keep cuts that have between them none of a class, or `minimum` of its patients. None if the whole has fewer."""
    if not minimum:
        return cuts
    passed = np.searchsorted(cuts, column.scores, "right")
    classes = [(passed[own], column.units[own]) for own in (mask & (column.labels == label) for label in (0, 1))]

    def is_safe(start: int, stop: int) -> bool:
        patients = (np.count_nonzero(np.bincount(units[(start <= at) & (at < stop)])) for at, units in classes)
        return all(count == 0 or count >= minimum for count in patients)

    end = len(cuts) + 1
    if not is_safe(0, end):
        return None
    kept = [0]
    for place in range(1, end):
        if is_safe(kept[-1], place) and is_safe(place, end):
            kept.append(place)
    return cuts[np.array(kept[1:], int) - 1]
