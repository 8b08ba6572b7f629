"""The usual kind of analysis: every estimate and contrast that it promises, as rows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from threadpoolctl import threadpool_limits

from radlock.analysis.evaluation import Evaluation, with_status
from radlock.analysis.multiplicity import adjust_rows
from radlock.analysis.sites import across
from radlock.analysis.table import describe, origins_of
from radlock.plan.comparisons import Comparison, comparisons

_FEW_MODELS = 8

Fields = dict[str, Any]


def rows(evaluation: Evaluation, name: str) -> Iterator[Fields]:
    """Return a row for each comparison, group and finding, with its interval and its status."""
    maker, analysis = evaluation.maker, evaluation.maker.plan.analyses[name]
    found: dict[Comparison, list[Fields]] = {each: [] for each in comparisons(maker.plan) if each.analysis == name}
    by_model: dict[str, list[Comparison]] = defaultdict(list)
    for comparison in found:
        by_model[comparison.model].append(comparison)
    # Its products are many and small, and between them the threads of a BLAS would keep other cores busy waiting.
    with threadpool_limits(1, "blas"):
        if analysis.adjust:
            found |= _together(evaluation, list(found))
        for model, own in () if analysis.adjust else by_model.items():
            for comparison in own:
                found |= _together(evaluation, [comparison])
            # A model's changes take megabytes. Only the first model's are needed again, or those at a threshold.
            if len(by_model) > _FEW_MODELS and model != analysis.models[0] and not analysis.threshold:
                maker.forget(name, model)
    return chain.from_iterable(found.values())


def _together(evaluation: Evaluation, batch: list[Comparison]) -> dict[Comparison, list[Fields]]:
    """The rows of comparisons that are held at once, as a family must be."""
    maker, history, plan = evaluation.maker, evaluation.history, evaluation.maker.plan
    made = [(comparison, row) for comparison in batch for row in across.all_rows(maker, comparison)]
    origin = {comparison: origins_of(plan, comparison) for comparison in batch}
    found = defaultdict(list)
    for (comparison, row), adjusted in zip(made, adjust_rows(plan, [row for _, row in made]), strict=True):
        status = history.of_estimate(row.comparison, row.finding, row.group, row.vs_group) if history else None
        found[comparison].append(with_status(describe(plan, row, adjusted, origin[comparison]), status))
    return found
