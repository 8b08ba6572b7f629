"""What `radlock check` says will be hidden. It has the labels and no scores, so it counts every item as scored."""

from collections.abc import Iterator

from radlock.analysis.counts import smallest_group
from radlock.analysis.disclosure.allowance import Allowances, Side
from radlock.analysis.disclosure.folding import small_groups
from radlock.analysis.disclosure.places import Place
from radlock.analysis.inputs import Inputs
from radlock.analysis.rows import RowMaker
from radlock.core.errors import some
from radlock.datasets.cohort.records import Records
from radlock.plan.comparisons import comparison_of
from radlock.plan.schema import Plan


def hidden_lines(plan: Plan, cohorts: dict[str, Records]) -> Iterator[str]:
    """Yield the groups that the report will leave out and, under a minimum cell size, what else it will hide."""
    analyses = {
        name: analysis.replace(coverage="all")
        for name, analysis in plan.analyses.items()
        if cohorts.keys() >= set(analysis.datasets)
    }
    used = {dataset: cohorts[dataset] for analysis in analyses.values() for dataset in analysis.datasets}
    maker = RowMaker(plan.replace(analyses=analyses), Inputs(used, {}))
    lines = list(_groups(maker))
    if not (used and plan.report and plan.report.minimum_cell):
        yield from ["\nLeft out of the report, for privacy", *lines] if lines else ()
        return
    allowances = Allowances(maker, plan.report.minimum_cell)
    yield f"\nHidden by the minimum cell size of {allowances.minimum}"
    lines += [*_findings(allowances), *_counts(allowances)]
    yield from lines or ["  Nothing that the labels show."]
    yield from _hypotheses(allowances)
    yield "  The scores can add to this, where a model leaves out, flags or misses only a few patients."


def _groups(maker: RowMaker) -> Iterator[str]:
    small = small_groups(maker)
    for (dataset, subset), own in small.groupby(["dataset", "subset"], sort=False):
        where = dataset if subset == "all" else f"{dataset}, {subset}"
        minimum = smallest_group(maker.plan, str(dataset))
        yield f"  Groups of fewer than {minimum} patients in {where}: {some(own['group'].unique(), 10)}."


def _findings(allowances: Allowances) -> Iterator[str]:
    for dataset, cells in allowances.cells.items():
        found: dict[str, dict[str, None]] = {}
        for place, cell in cells.items():
            if not (isinstance(place, Place) and place.analysis and place.finding and cell.is_small):
                continue
            if not cells[Place(place.subset, place.group)].is_small:
                where = ", ".join(name for name in (dataset, place.subset, place.group) if name != "all")
                found.setdefault(where, {})[place.finding] = None
        for where, findings in found.items():
            yield f"  Estimates over too few positives or negatives in {where}: {some(findings, 10)}."


def _counts(allowances: Allowances) -> Iterator[str]:
    for dataset, cells in allowances.cells.items():
        large = {key: cell for key, cell in cells.items() if not cell.is_small and not cell.shows_items}
        names = [
            ", ".join(name for name in (key.subset, key.group) if name != "all") or "all"
            if isinstance(key, Place)
            else "a step of the flow"
            for key in large
        ]
        if names:
            yield (
                f"  Some larger counts in {dataset}, from which a small one could be worked out: "
                f"{some(dict.fromkeys(names), 10)}. Estimates over them are rounded or, over fewer than 100, hidden."
            )


def _hypotheses(allowances: Allowances) -> Iterator[str]:
    plan, hidden = allowances.plan, []
    known = {name: each for name, each in plan.hypotheses.items() if each.analysis in plan.analyses}
    for name, hypothesis in known.items():
        comparison, contrast = comparison_of(plan, hypothesis), hypothesis.contrast
        sides = [
            Side(hypothesis.analysis, side.dataset, side.subset, group, model="", prompt="")
            for side in comparison.sides(plan)
            for group in filter(None, [contrast.group, contrast.vs_group])
        ]
        findings = [hypothesis.finding]
        if hypothesis.finding == "macro":
            sample = allowances.maker.sample(hypothesis.analysis, comparison.first_dataset(plan))
            findings = sample.findings_for(comparison.metric)
        if all(any(allowances.of_term(side, each, comparison.metric).is_small for side in sides) for each in findings):
            hidden.append(name)
    if hidden:
        yield f"  The estimates of {some(hidden, 10)}, which rest on too few patients."
    elif known:
        yield "  Every hypothesis will show its estimate."
