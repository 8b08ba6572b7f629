"""A comparison's rows: a signed sum of measured terms, per finding and as a macro mean."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from radlock.analysis.casemix.gaps import standardise
from radlock.analysis.cautions import conditions
from radlock.analysis.eligibility import is_sparse, lacking_class, unmet_rule, unstable_threshold, why_sparse
from radlock.analysis.inputs import Inputs
from radlock.analysis.panels.sample import PanelSample
from radlock.analysis.questions import QuestionSample
from radlock.analysis.sample import Sample, Selection, Size
from radlock.core.notes import Note
from radlock.plan.comparisons import Comparison, signed
from radlock.plan.metrics import METRICS
from radlock.plan.schema import Plan
from radlock.stats.estimate import Estimate
from radlock.stats.intervals import METHODS
from radlock.stats.metrics import TwoByTwo


class Term(NamedTuple):
    """One model's value on one selection, which is added to an estimate or subtracted from it, as `sign` says."""

    sign: int
    sample: Sample
    selection: Selection
    model: str
    prompt: str


class _Counted(NamedTuple):
    """What the labels alone say of one finding's row, so that it holds for every model."""

    size: Size
    too_few: Note | None
    """Why it has no interval."""
    ineligible: Note | None
    """Why it has no place in a macro mean."""


@dataclass
class Row:
    """One estimate with all its draws, before its interval is adjusted and it becomes a row of a table."""

    comparison: Comparison
    group: str
    vs_group: str
    finding: str
    estimate: Estimate
    size: Size
    has_interval: bool
    is_contrast: bool
    notes: list[Note]
    threshold: float | None = None
    findings: list[str] = field(default_factory=list)
    left_out: dict[str, Note] = field(default_factory=dict)
    above: int = 0
    below: int = 0
    """For a macro row, the number of its findings whose estimate is above, or below, 0."""
    has_classes: bool = True
    """Whether it means anything to count positives."""
    counts: TwoByTwo | None = None
    """For one model on one finding, in an analysis with a threshold."""
    columns: dict[str, float] = field(default_factory=dict)
    """Further columns of the estimates, which only some rows have."""


class RowMaker:
    """Makes the rows of any comparison of a plan. It keeps its samples, so that nothing is measured twice."""

    def __init__(self, plan: Plan, inputs: Inputs) -> None:
        self.plan, self.inputs = plan, inputs
        self._samples: dict[tuple[str, str, bool], Sample] = {}
        self._counted = cache(_counted)

    def sample(self, analysis: str, dataset: str, independent: bool = False) -> Sample:
        """Return the analysis's sample of the dataset, making it on first use."""
        if (key := (analysis, dataset, independent)) not in self._samples:
            kind: type[Sample] = QuestionSample if self.plan.datasets[dataset].holds_questions else Sample
            if self.plan.panels.keys() & set(self.plan.analyses[analysis].models):
                kind = PanelSample
            if own := self.plan.analyses[analysis].measured_by:
                kind = resolve_name(own)
            self._samples[key] = kind(self.plan, self.inputs, *key)
        return self._samples[key]

    def forget(self, analysis: str, model: str) -> None:
        """Free what the analysis has measured of the model. It is measured again if it is asked for."""
        for sample in self._samples.values():
            if sample.name == analysis:
                sample.forget(model)

    def all_rows(self, comparison: Comparison) -> Iterator[Row]:
        """Yield the comparison's rows for each of its groups, or each gap to the reference, that has items."""
        own = self.sample(comparison.analysis, comparison.dataset)
        if isinstance(own, QuestionSample) and not own.was_graded_for(comparison.metric):
            return
        for group, vs_group in self.groups(comparison):
            rows = self.rows(comparison, group, vs_group)
            # A group can lie wholly outside a task, as the sizes of boxes do for a question of yes or no.
            if comparison.grouping and self.plan.datasets[comparison.dataset].holds_questions:
                asked = [row for row in rows[1:] if row.size.n]
                rows = [rows[0], *asked] if asked else []
            yield from rows

    def groups(self, comparison: Comparison) -> list[tuple[str, str]]:
        """Return each group that has items on every side, with the reference if the comparison is of gaps."""
        if not (grouping := comparison.grouping):
            return [("all", "")]
        datasets = dict.fromkeys(side.dataset for side in comparison.sides(self.plan))
        samples = [self.sample(comparison.analysis, dataset) for dataset in datasets]
        subsets = list(filter(None, [comparison.subset, comparison.vs_subset]))
        filled = [sample.groups_in(subset, grouping) for sample in samples for subset in subsets]
        shared = [label for label in filled[0] if all(label in labels for labels in filled)]
        if not (comparison.gap and samples[0].groups[grouping]):
            return [(label, "") for label in shared]
        reference = samples[0].reference(grouping)
        return [(label, reference) for label in shared if label != reference] if reference in shared else []

    def rows(self, comparison: Comparison, group: str, vs_group: str) -> list[Row]:
        """Return the rows of one group or gap: the macro mean, and then one per finding."""
        terms = []
        for side in comparison.sides(self.plan):
            sample = self.sample(comparison.analysis, side.dataset, independent=side.dataset != comparison.dataset)
            for sign, label in signed(group, vs_group):
                sample.require_group(comparison.grouping, label)
                terms.append(Term(side.sign * sign, sample, (side.subset, label), side.model, side.prompt))
        # Two datasets are compared on the findings that both have.
        ours = terms[0].sample.findings_for(comparison.metric)
        findings = [finding for finding in ours if finding in terms[-1].sample.findings_for(comparison.metric)]
        places = tuple(term._replace(model="", prompt="") for term in terms)
        counted = {name: self._counted(places, comparison.grouping, name, comparison.metric) for name in findings}
        rows = [_finding_row(comparison, group, vs_group, terms, finding, counted[finding]) for finding in findings]
        if comparison.standardised:
            rows = [_standardised(row, terms) for row in rows]
        left_out = {row.finding: reason for row in rows if (reason := _why_ineligible(row, counted[row.finding]))}
        rows.insert(0, _macro_row(comparison, group, vs_group, terms, rows, left_out))
        common = conditions(comparison.metric, terms[0].sample, terms[-1].sample)
        is_exact, has_classes = all(map(_is_exact, terms)), terms[0].sample.needs(comparison.metric) != "answer"
        for row in rows:
            _note_lost_draws(row, is_exact)
            row.notes += common
            row.has_classes = has_classes
            own = row.findings if row is rows[0] else [row.finding]
            if len(terms) == 1 and own:
                _, sample, selection, model, prompt = terms[0]
                row.notes += sample.remarks(model, prompt, selection, own, comparison.metric)
        return rows


def _counted(terms: Sequence[Term], grouping: str, finding: str, metric: str) -> _Counted:
    sparse = [
        _placed(why_sparse(term.sample, metric), term)
        for term in terms
        if is_sparse(term.sample, term.selection, (finding,), metric)
    ]
    sparse += [reason for term in terms if (reason := unstable_threshold(term.sample, finding, metric))]
    judged = terms
    if terms[0].sample.analysis.eligibility.scope == "all_groups" and grouping:
        judged = [
            term._replace(selection=(term.selection[0], label))
            for term in terms
            for label in term.sample.groups_in(term.selection[0], grouping)
        ]
    unmet = (_placed(why, term) for term in judged if (why := unmet_rule(term.sample, term.selection, finding, metric)))
    return _Counted(_size(terms, (finding,), metric), next(iter(sparse), None), next(unmet, None))


def _size(terms: Sequence[Term], findings: tuple[str, ...], metric: str) -> Size:
    labelled = METRICS[metric].counted_over != "all"
    sizes = [
        sample.size(frozenset(term.selection for term in terms if term.sample is sample), findings, labelled)
        for sample in {term.sample for term in terms}
    ]
    return Size(*map(sum, zip(*sizes, strict=True)))


def _is_exact(term: Term) -> bool:
    """A baseline that never varies is not a sample that happened not to."""
    return term.sample.plan.models[term.model].is_exact


def _placed(reason: Note, term: Term) -> Note:
    """Add to a reason the subset, group and dataset that it holds in."""
    names = [name for name in term.selection if name != "all"]
    if term.sample.analysis.vs_dataset:
        names.append(term.sample.dataset)
    return Note("in_place", {"reason": reason, "place": names}) if names else Note("in_cohort", {"reason": reason})


def _finding_row(
    comparison: Comparison, group: str, vs_group: str, terms: list[Term], finding: str, counted: _Counted
) -> Row:
    metric = comparison.metric
    measured = [term.sample.measured(term.model, term.prompt)[finding] for term in terms]
    parts = [each.values[term.selection][metric] for term, each in zip(terms, measured, strict=True)]
    parts = [part.by_design() if _is_exact(term) else part for term, part in zip(terms, parts, strict=True)]
    plus = [part for term, part in zip(terms, parts, strict=True) if term.sign == 1]
    minus = [part for term, part in zip(terms, parts, strict=True) if term.sign == -1]
    estimate = parts[0].difference(plus, minus)
    undefined = [
        _why_undefined(term, finding, metric) for term, part in zip(terms, parts, strict=True) if math.isnan(part.value)
    ]
    notes = []
    if undefined:
        notes.append(Note("undefined", {"reason": undefined[0]}))
    elif counted.too_few:
        notes.append(Note("no_interval", {"reason": counted.too_few}))
    row = Row(
        comparison,
        group,
        vs_group,
        finding,
        estimate,
        counted.size,
        has_interval=not notes,
        is_contrast=len(terms) > 1,
        notes=notes,
    )
    if row.has_interval and not estimate.is_constant:
        sampled = [part for term, part in zip(terms, parts, strict=True) if not _is_exact(term)]
        if any(part.is_constant for part in sampled):
            row.notes.append(Note("unvarying_side"))
    has_one_threshold = len({(term.sample, term.model, term.prompt) for term in terms}) == 1
    if has_one_threshold and terms[0].sample.needs(metric) == "threshold":
        row.threshold = measured[0].threshold
    if len(terms) == 1:
        row.counts = measured[0].counts.get(terms[0].selection)
    return row


def _standardised(crude: Row, terms: list[Term]) -> Row:
    """The same gap at one case mix. One that has no crude value has none here either, for the same reason."""
    if np.isnan(crude.estimate.value):
        return crude
    places = [((term.sample, term.selection), term.model, term.prompt) for term in terms]
    found = standardise(crude.comparison, places, crude.finding)
    row = replace(crude, columns=found.columns)
    if found.refusal or any(np.isnan(part.value) for part in found.parts):
        notes = [Note("undefined", {"reason": found.refusal or Note("no_value")})]
        return replace(row, estimate=crude.estimate.undefined(), has_interval=False, notes=notes)
    plus, minus = ([part for term, part in zip(terms, found.parts, strict=True) if term.sign == s] for s in (1, -1))
    notes = [*crude.notes, Note("standardised", {"patients": found.patients})]
    return replace(row, estimate=found.parts[0].difference(plus, minus), notes=notes)


def _why_undefined(term: Term, finding: str, metric: str) -> Note:
    size, needs = term.sample.size(frozenset([term.selection]), (finding,)), term.sample.needs(metric)
    if lacking := term.sample.lacks(term.model, term.prompt, finding, metric):
        return lacking
    if needs == "answer":
        return _placed(Note("no_questions"), term)
    if reason := lacking_class(size):
        return _placed(reason, term)
    if needs != "threshold":
        return Note("no_fit" if needs == "probability" else "no_value")
    if np.isnan(term.sample.measured(term.model, term.prompt)[finding].threshold or 0):
        return Note("no_threshold")
    call = {"called": "positive", "not called": "negative"}.get(METRICS[metric].rests_on)
    return _placed(Note("one_call", {"label": call}), term) if call else Note("no_value")


def _why_ineligible(row: Row, counted: _Counted) -> Note | None:
    return row.notes[0].values["reason"] if math.isnan(row.estimate.value) else counted.ineligible


def _macro_row(
    comparison: Comparison, group: str, vs_group: str, terms: list[Term], rows: list[Row], left_out: dict[str, Note]
) -> Row:
    used = [row for row in rows if row.finding not in left_out]
    findings = tuple(row.finding for row in used)
    for sample in (terms[0].sample, terms[-1].sample):
        left_out |= {
            name: Note("only_in", {"dataset": sample.dataset})
            for name in sample.findings_for(comparison.metric)
            if name not in (*findings, *left_out)
        }
    method = type(used[0].estimate) if used else METHODS[terms[0].sample.plan.bootstrap.method]
    estimate = method.mean([row.estimate for row in used]) if used else method.undefined()
    notes = [Note("not_averaged", {"names": list(left_out)})] if left_out else []
    sparse = [term for term in terms if is_sparse(term.sample, term.selection, findings, comparison.metric)]
    too_few = why_sparse(terms[0].sample, comparison.metric)
    if not used:
        notes = [Note("undefined", {"reason": Note("no_eligible_finding")})]
    else:
        if partial := int(np.isnan([row.estimate.draws for row in used]).any(axis=0).sum()):
            notes.append(Note("finding_lost_draws", {"lost": partial, "draws": len(estimate.draws)}))
        if sparse:
            notes.append(Note("no_interval", {"reason": _placed(too_few, sparse[0])}))
        elif thin := sum(not row.has_interval for row in used):
            notes.append(Note("thin_findings", {"findings": thin, "reason": too_few}))
    size = _size(terms, findings, comparison.metric)
    has_interval, is_contrast = bool(used) and not sparse, len(terms) > 1
    macro = Row(comparison, group, vs_group, "macro", estimate, size, has_interval, is_contrast, notes)
    macro.findings, macro.left_out = list(findings), left_out
    if comparison.standardised and used:
        macro.columns = {name: min(row.columns[name] for row in used) for name in ("overlap", "n_effective")}
        fewest = min(note.values["patients"] for row in used for note in row.notes if note.code == "standardised")
        notes.append(Note("standardised", {"patients": fewest}))
    macro.above = sum(bool(row.estimate.value > 0) for row in used)
    macro.below = sum(bool(row.estimate.value < 0) for row in used)
    return macro


def _note_lost_draws(row: Row, is_exact: bool) -> None:
    if not row.has_interval:
        return
    draws = row.estimate.draws
    if len(draws) and (lost := int(np.isnan(draws).sum())):
        row.has_interval = lost < len(draws)
        row.notes.append(Note("lost_draws", {"lost": lost, "draws": len(draws)}))
    elif math.isnan(row.estimate.se):
        row.has_interval = False
        row.notes.append(Note("no_interval", {"reason": Note("rests_on_one_patient")}))
    if row.has_interval and row.estimate.is_constant and not is_exact:
        row.notes.append(Note("unvarying"))
