"""What simulated data must contain for a plan to run on them."""

from typing import Any

from radlock.plan.schema import Plan
from radlock.plan.selection import CROSS, Condition

_USUAL: dict[str, list[Any]] = {"sex": ["F", "M"], "view": ["PA", "AP"], "age": [10, 25, 35, 45, 55, 65, 80]}
_STAND_IN_FINDINGS = ["Finding A", "Finding B", "Finding C"]


def findings_to_simulate(plan: Plan, dataset: str) -> list[str]:
    return plan.datasets[dataset].finding_names() or _STAND_IN_FINDINGS


def values_to_simulate(plan: Plan, dataset: str) -> dict[str, list[Any]]:
    """Per attribute, values that fill every group and subset, and meet every exclusion."""
    spec = plan.datasets[dataset]
    values: dict[str, list[Any]] = {name: [] for name in spec.attribute_names()}
    for conditions in (spec.exclude, *plan.subsets.values()):
        for attribute in conditions.keys() & values.keys():
            values[attribute] += _meeting(conditions[attribute])
    labels = [grouping.reference_label(name) for name, grouping in plan.groups.items()]
    labels += [label for each in plan.hypotheses.values() for label in (each.contrast.group, each.contrast.vs_group)]
    parts = [part for label in labels if label for part in label.split(CROSS)]
    for name, grouping in plan.groups.items():
        if (attribute := grouping.attribute or name) in values:
            values[attribute] += [*grouping.edges, grouping.edges[-1] + 1] if grouping.edges else []
            values[attribute] += [part.removeprefix(f"{name}=") for part in parts if part.startswith(f"{name}=")]
    return {name: _completed(name, named) for name, named in values.items()}


def _meeting(condition: Condition) -> list[Any]:
    if condition.missing:
        return [None]
    bounds = [
        bound
        for bound in (condition.above, condition.at_least, condition.below, condition.at_most)
        if bound is not None
    ]
    around = [min(bounds) - 1, sum(bounds) / len(bounds), max(bounds) + 1] if bounds else []
    return [*(condition.one_of or []), *(condition.none_of or []), *around]


def _completed(name: str, named: list[Any]) -> list[Any]:
    numeric = any(isinstance(value, float) for value in named)
    usual = _USUAL.get(name, [] if numeric else ["A", "B"])
    distinct: dict[str, Any] = {}
    for value in [*usual, *named]:
        if not (name == "age" and isinstance(value, float) and value < 0):
            distinct.setdefault(
                str(value).casefold(), int(value) if isinstance(value, float) and value.is_integer() else value
            )
    return list(distinct.values())
