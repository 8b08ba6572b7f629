"""Groups of a few patients, which no report shows, whether or not the plan sets a minimum cell size.

The small groups of a grouping are folded into one if that has enough patients, and are otherwise left out. The
estimates keep a row for each, so the folded group's rows are stored apart from them.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from radlock.analysis.counts import folded_label, groups_of, smallest_group
from radlock.analysis.disclosure.allowance import sides
from radlock.analysis.disclosure.hiding import COUNTS, without_values
from radlock.analysis.disclosure.places import selections
from radlock.analysis.disclosure.withholding import OF_LABELS, of_withheld, without_withheld
from radlock.analysis.multiplicity import unadjusted
from radlock.analysis.results import SMALL_GROUPS, Results
from radlock.analysis.rows import RowMaker
from radlock.analysis.sample import Sample
from radlock.analysis.table import ESTIMATES, as_frame, describe, origins_of, with_text
from radlock.core.errors import counted
from radlock.core.notes import Note, decode, encode
from radlock.plan.comparisons import comparisons
from radlock.plan.schema import Plan
from radlock.stats.metrics import Mask


def small_groups(maker: RowMaker) -> pd.DataFrame:
    """Return a row for each group that has patients in a subset, but too few for a report."""
    found = {}
    for dataset, records in maker.inputs.cohorts.items():
        if not (minimum := smallest_group(maker.plan, dataset)):
            continue
        patient_of = pd.factorize(records.items["unit"])[0]
        for place, grouping, mask, _ in selections(maker, dataset, minimum):
            if grouping and not place.silent and 0 < np.count_nonzero(np.bincount(patient_of[mask])) < minimum:
                values = (dataset, place.analysis, place.subset, grouping, place.group)
                found[values] = dict(zip(SMALL_GROUPS, values, strict=True))
    return as_frame(list(found.values()), SMALL_GROUPS)


def folded_estimates(maker: RowMaker) -> pd.DataFrame:
    """Return the estimates and gaps of each folded group. No plan names it, so they are exploratory and unadjusted."""
    plan = maker.plan
    rows: list[dict[str, Any]] = []
    for name, analysis in plan.analyses.items():
        for dataset in analysis.datasets:
            records, sample = maker.inputs.cohorts[dataset], maker.sample(name, dataset)
            used = records.items.index.isin(sample.evaluated.items.index)
            folded = {
                group.grouping: group.mask[used]
                for group in groups_of(plan, records, dataset, analysis.groups, smallest_group(plan, dataset))
                if group.label == folded_label(group.grouping)
            }
            if folded:
                rows += _folded_rows(maker, sample, folded)
    return as_frame(rows, ESTIMATES)


def _folded_rows(maker: RowMaker, sample: Sample, folded: dict[str, Mask]) -> Iterator[dict[str, Any]]:
    """`folded` has, by grouping, the evaluated items of the folded group."""
    plan, place = maker.plan, (sample.name, sample.dataset, "")
    wanted = [
        each
        for each in comparisons(plan)
        if (each.analysis, each.dataset, each.vs_dataset) == place and each.grouping in folded
    ]
    references = {each.grouping: sample.reference(each.grouping) for each in wanted if each.gap}
    # The same items, draws and thresholds, with no groups but the folded ones and their references.
    again = RowMaker(plan, maker.inputs)
    regrouped = again.sample(sample.name, sample.dataset)
    regrouped.groups = {grouping: {folded_label(grouping): mask} for grouping, mask in folded.items()}
    for grouping, reference in references.items():
        regrouped.groups[grouping][reference] = sample.groups[grouping][reference]
    alone = unadjusted(round((1 - plan.bootstrap.level) / 2, 15))
    for each in wanted:
        group, reference = folded_label(each.grouping), references[each.grouping] if each.gap else ""
        compared = [(side.subset, label) for side in each.sides(plan) for label in (group, reference) if label]
        if all(regrouped.masks[selection].any() for selection in compared):
            origin = origins_of(plan, each)
            yield from (describe(plan, row, alone, origin) for row in again.rows(each, group, reference))


def without_small_groups(plan: Plan, results: Results) -> Results:
    """Return the results as a report shows them: with no small group, and with the folded ones among the estimates."""
    small = {(row.dataset, row.analysis, row.subset, row.group) for row in results.small_groups.itertuples()}
    names = set(results.small_groups["group"])
    estimates = pd.concat([results.estimates, results.folded], ignore_index=True)
    # A subset or a whole cohort can be small too, and so can the part of a large group that is labelled for a finding.
    levels = pd.concat([estimates, results.operating_points], ignore_index=True)
    levels = levels[(levels["vs_group"] == "") & (levels["vs_subset"] == "") & (levels["vs_dataset"] == "")]
    thin = {
        (row.dataset, row.analysis, row.subset, row.group, row.finding)
        for row in levels[_of_few(plan, levels)].itertuples()
    }

    def in_small_group(row: Any) -> bool:
        return any((side.dataset, side.analysis, side.subset, side.group) in small for side in sides(row))

    def is_thin(row: Any) -> bool:
        return any((side.dataset, side.analysis, side.subset, side.group, row.finding) in thin for side in sides(row))

    def shown(table: pd.DataFrame) -> pd.DataFrame:
        if small or thin:
            hidden = _where(table, lambda row: in_small_group(row) or is_thin(row))
            table = without_values(table.assign(**{name: table[name].mask(hidden) for name in COUNTS}), hidden)
        table = without_withheld(results, table)
        discreet = {codes: encode(_discreet(note, names) for note in decode(codes)) for codes in set(table["codes"])}
        return with_text(table.assign(codes=table["codes"].map(discreet).astype("str")))

    cohort, no_output = results.cohort, results.no_output
    cohort = cohort[~_where(cohort, lambda row: (row.dataset, "", row.subset, row.group) in small)]
    few = _of_few(plan, cohort)
    few_labelled = {(row.dataset, row.group, row.finding) for row in cohort[few].itertuples() if row.finding}
    # The size of a whole cohort is nobody's diagnosis.
    few &= (cohort["subset"] != "all") | (cohort["group"] != "all") | (cohort["finding"] != "")
    few |= of_withheld(results.withheld, cohort)
    cohort = cohort.assign(**{name: cohort[name].mask(few) for name in (*OF_LABELS, "share")})
    no_output = no_output[~_where(no_output, lambda row: (row.dataset, "", "all", row.group) in small)]
    few = _where(no_output, lambda row: (row.dataset, row.group, row.finding) in few_labelled)
    few |= of_withheld(results.withheld, no_output)
    no_output = no_output.assign(**{name: no_output[name].mask(few) for name in ("n", "n_no_output", "rate")})

    def drawn(curves: pd.DataFrame) -> pd.DataFrame:
        if not thin:
            return curves
        return curves[~_where(curves, lambda row: (row.dataset, row.analysis, row.subset, "all", row.finding) in thin)]

    return replace(
        results,
        estimates=shown(estimates[~_where(estimates, in_small_group)] if small else estimates),
        verdicts=shown(results.verdicts),
        cohort=cohort,
        no_output=no_output,
        curves=drawn(results.curves),
        operating_points=shown(results.operating_points),
        members=shown(results.members),
        risk_curves=drawn(results.risk_curves),
        folded=results.folded[:0],
    )


def folding_notes(plan: Plan, results: Results, dataset: str) -> Iterator[str]:
    """Yield a sentence for each grouping of the dataset that has small groups. It names none of them."""
    small = results.small_groups[results.small_groups["dataset"] == dataset]
    shown = set(results.cohort["group"][results.cohort["dataset"] == dataset])
    for grouping, own in small.groupby("grouping", sort=False):
        few = f"{counted(own['group'].nunique(), 'group')} of fewer than {smallest_group(plan, dataset)} patients"
        fate = "shown only together with the others" if folded_label(str(grouping)) in shown else "not shown"
        yield f"By {grouping}: {few}, {fate}."


def _where(table: pd.DataFrame, holds: Callable[[Any], bool]) -> pd.Series:
    return pd.Series([holds(row) for row in table.itertuples()], table.index, bool)


def _of_few(plan: Plan, table: pd.DataFrame) -> pd.Series:
    """The rows that count too few patients."""
    minimum = table["dataset"].map({name: smallest_group(plan, name) or 0 for name in plan.datasets}).astype(float)
    return ((table["n_units"] > 0) & (table["n_units"] < minimum)).fillna(False).astype(bool)


def _discreet(note: Note, small: set[str]) -> Note:
    """A reason names no small group, and does not say which class a group lacks."""
    if note.code != "in_place":
        inner = {name: _discreet(value, small) for name, value in note.values.items() if isinstance(value, Note)}
        return Note(note.code, {**note.values, **inner})
    if not small.isdisjoint(note.values["place"]):
        return Note("in_small_group")
    return note.without_private()
