"""The tail that each member of a family gets, and its adjusted p-value."""

from typing import NamedTuple

import numpy as np

from radlock.core.errors import RadlockError
from radlock.estimate.rows import Row
from radlock.plan.families import family_key
from radlock.plan.schema import Plan
from radlock.stats import inference
from radlock.stats.sums import Floats


class Adjusted(NamedTuple):
    tail: float
    """Of the interval that is shown."""
    level: float
    p_adjusted: float | None = None
    method: str = ""
    family_size: int | None = None


def unadjusted(tail: float) -> Adjusted:
    return Adjusted(tail, round(1 - 2 * tail, 12))


def adjust(method: str, tails: list[float], draws: list[Floats | None], p_values: list[float]) -> list[Adjusted]:
    """A member with no draws has p = 1 and still counts: the family is the one that was planned."""
    size, p = len(tails), np.array(p_values)
    if size == 1:
        return [unadjusted(tails[0])]
    if method == "simultaneous" and (usable := [each for each in draws if each is not None]):
        joint = inference.Simultaneous(usable)
        return [
            Adjusted(joint.tail(tail), unadjusted(tail).level, joint.adjust(value), method, size)
            for tail, value in zip(tails, p_values, strict=True)
        ]
    adjusted = inference.holm(p) if method == "holm" else inference.bonferroni(p)
    return [
        Adjusted(tail / size, unadjusted(tail / size).level, float(value), method, size)
        for tail, value in zip(tails, adjusted, strict=True)
    ]


def adjust_rows(plan: Plan, rows: list[Row]) -> list[Adjusted]:
    tail = round((1 - plan.bootstrap.level) / 2, 15)
    families: dict[tuple[str, ...], list[int]] = {}
    for index, row in enumerate(rows):
        rule = plan.analyses[row.comparison.analysis].adjust
        if rule and (key := family_key(rule, row.comparison, row.group, row.finding)):
            families.setdefault(key, []).append(index)
    result = [unadjusted(tail)] * len(rows)
    for (analysis, *_), indices in sorted(families.items(), key=lambda family: -len(family[1])):
        if len(indices) > 1 and (shortfall := plan.bootstrap.shortfall(tail, len(indices))):
            raise RadlockError(f"Analysis {analysis}: {shortfall}")
        draws = [rows[index].draws if rows[index].has_interval else None for index in indices]
        p_values = [1.0 if each is None else inference.p_value(each) for each in draws]
        rule = plan.analyses[analysis].adjust
        for index, each in zip(
            indices, adjust(rule.method if rule else "", [tail] * len(indices), draws, p_values), strict=True
        ):
            result[index] = each
    return result
