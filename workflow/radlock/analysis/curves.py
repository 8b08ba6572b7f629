"""ROC curves, thinned for drawing. Every point that is kept is a point of the whole curve."""

import heapq
from collections.abc import Callable

import numpy as np
import pandas as pd

from radlock.analysis.rows import RowMaker
from radlock.stats.metrics import UNLABELLED, Column, Mask
from radlock.stats.sums import Floats

CURVE = ["analysis", "dataset", "subset", "model", "prompt", "finding"]
CURVES = dict.fromkeys(CURVE, "str") | dict.fromkeys(["fpr", "tpr"], "float64")
MAX_POINTS = 200
TOLERANCE = 0.002
"""A point this near to the line between two kept ones is left out."""


def curves(maker: RowMaker) -> pd.DataFrame:
    """Return the ROC curves, over all groups together, of the analyses with an AUROC. One class alone has none."""
    plan, rows = maker.plan, []
    minimum = plan.report.minimum_cell if plan.report else None
    scorers = [
        (name, dataset, model, prompt)
        for name, analysis in plan.analyses.items()
        if "auroc" in analysis.metrics
        for dataset in analysis.datasets
        for model in analysis.models
        for prompt in plan.prompts_of(model, analysis)
    ]
    for name, dataset, model, prompt in scorers:
        sample = maker.sample(name, dataset)
        for finding, column in sample.columns(model, prompt, "auroc").items():
            for subset in sample.analysis.subsets:
                fpr, tpr = roc(column, sample.masks[subset, "all"], minimum)
                place = (name, dataset, subset, model, prompt, finding)
                rows += [(*place, *point) for point in zip(fpr.tolist(), tpr.tolist(), strict=True)]
    return pd.DataFrame(rows, columns=list(CURVES)).astype(CURVES)


def roc(column: Column, mask: Mask, minimum: int | None = None) -> tuple[Floats, Floats]:
    """Return the false- and true-positive rates at the points of the curve that are kept.

    With a `minimum`, each step between two points passes none of a class, or at least so many of its patients.
    """
    chosen = np.flatnonzero(mask & (column.labels != UNLABELLED))
    order = chosen[np.argsort(-column.scores[chosen])]
    scores, positive = column.scores[order], column.labels[order] == 1
    if positive.all() or not positive.any():
        return np.empty(0), np.empty(0)
    # How many items lie at or above each threshold. Ties are passed together.
    passed = np.r_[0, np.flatnonzero(scores[1:] != scores[:-1]) + 1, len(order)]

    def reached(amounts: Floats | Mask) -> Floats:
        return np.array([np.r_[0, np.cumsum(amounts * each)][passed] for each in (~positive, positive)])

    totals = reached(np.ones(len(order)) if column.weights is None else column.weights[order])
    fpr, tpr = totals / totals[:, -1:]
    if not minimum:
        # Only a corner can be the farthest from a line, and most points lie on a flat stretch between two corners.
        is_flat = np.r_[False, tpr[2:] == tpr[:-2], False]
        fpr, tpr = fpr[~is_flat], tpr[~is_flat]
        kept = _thinned(fpr, tpr, lambda start, end: True)
        return fpr[kept], tpr[kept]
    # A patient counts at their first item of a class, so two steps never count the same one.
    patients = reached(~pd.DataFrame({"unit": column.units[order], "positive": positive}).duplicated().to_numpy())

    def may_split(start: int, end: int) -> Mask:
        wide = [
            (totals[:, start:end] == totals[:, [side]]) | (abs(patients[:, start:end] - patients[:, [side]]) >= minimum)
            for side in (start, end)
        ]
        return np.all(wide, axis=(0, 1))

    kept = _thinned(fpr, tpr, may_split)
    # Its two ends alone would draw any model at chance.
    return (fpr[kept], tpr[kept]) if len(kept) > 2 else (np.empty(0), np.empty(0))


def _thinned(x: Floats, y: Floats, may_split: Callable[[int, int], Mask | bool]) -> list[int]:
    """Douglas and Peucker's method: keep adding the point that lies farthest from the line drawn so far."""

    def farthest(start: int, end: int) -> tuple[float, int, int, int]:
        run, rise = x[end] - x[start], y[end] - y[start]
        away = abs(run * (y[start:end] - y[start]) - rise * (x[start:end] - x[start])) * may_split(start, end)
        return -away.max() / (np.hypot(run, rise) or 1), start, start + int(away.argmax()), end

    kept, splits = [0, len(x) - 1], [farthest(0, len(x) - 1)]
    while len(kept) < MAX_POINTS and -splits[0][0] > TOLERANCE:
        _, start, middle, end = heapq.heappop(splits)
        kept.append(middle)
        heapq.heappush(splits, farthest(start, middle))
        heapq.heappush(splits, farthest(middle, end))
    return sorted(kept)
