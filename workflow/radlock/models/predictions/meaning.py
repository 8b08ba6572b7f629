"""From the values in a file to scores, by what the plan declares. Studies, `check` and `compare` all come through here.

The table that comes in has a row per id and a column per finding. No label is looked at.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.core.errors import counted, some
from radlock.core.faults import Faults
from radlock.io.tables.ids import among
from radlock.models.predictions.cells import FAILED, Origin
from radlock.models.predictions.codes import likely_codes
from radlock.models.predictions.spec import Predictions
from radlock.models.predictions.suspicion import are_flags, edge_of_rows, seem_cut_off, seem_probabilities
from radlock.models.scores import Scores, sigmoid
from radlock.plan.score_meaning import ScoreMeaning, Use

Thresholds = dict[str, list[float]]
"""The fixed thresholds of each finding that is evaluated."""

_FEWEST_ROWS = 10
_LEAST_UNFLAGGED = 0.1
"""The share of items that a product which lists only what it flags would leave out, at the least."""


class Reading(NamedTuple):
    """A file's scores for a dataset's items, and sentences that count what in it was no score."""

    scores: Scores
    counts: list[str]


def interpret(
    spec: Predictions,
    table: pd.DataFrame,
    ids: pd.Series,
    uses: Sequence[Use],
    origin: Origin,
    faults: Faults,
    codes_failed: bool = False,
) -> Reading:
    """Return the scores of the items `ids`, and add to `faults` whatever would make a number wrong.

    `codes_failed` says that the table has been through `with_codes_failed` already.
    """
    thresholds = {
        finding: [value for use in uses if use.covers(finding) and (value := use.threshold_of(finding)) is not None]
        for finding in table
        if any(use.covers(finding) for use in uses)
    }
    table = table if codes_failed else with_codes_failed(spec, table, list(thresholds), origin, faults)
    is_wanted, is_listed = among(table.index.to_series(), ids).to_numpy(), among(ids, table.index).to_numpy()
    given = numbers_in(table)
    flags = [finding for finding in given if are_flags(given[finding].to_numpy())]
    scale_faults = list(_scale_faults(spec, given[list(thresholds)], thresholds, flags, origin))
    faults.add(*scale_faults)

    failed, unlisted = _failures(table)[is_wanted], pd.Index(ids[~is_listed])
    given = given if is_wanted.all() else given[is_wanted]  # A copy can be hundreds of megabytes.
    blank = _marked(given, np.isnan) & ~failed
    comparable = on_probability_scale(spec, given)
    # On the wrong scale, a threshold says nothing about which scores are missing.
    trusted: Thresholds = {finding: [] for finding in thresholds} if scale_faults else thresholds
    faults.add(*_blank_faults(spec, comparable, failed, trusted, origin))
    faults.add(*_unlisted_faults(spec, comparable, len(unlisted), trusted, origin))
    counts = [
        *_counts(origin, blank[list(thresholds)], "blank", spec.blank),
        *_counts(origin, failed[list(thresholds)], "failure", "left_out"),
    ]

    negative = blank if spec.blank == "negative" else blank.iloc[:, :0]
    if spec.unlisted == "negative" and len(unlisted):
        counts.append(f"{origin.name}: {counted(len(unlisted), 'item')} without a row, read as negative.")
        everyone = given.index.append(unlisted)
        negative = negative.reindex(columns=given.columns, fill_value=False).reindex(everyone, fill_value=True)
        given = given.reindex(everyone)
    return Reading(_scores(spec, given, negative, flags, thresholds), counts)


def numbers_in(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with NaN for its failures, as for its blanks."""
    failed = _failures(table)
    return table.mask(failed) if failed.to_numpy().any() else table


def _failures(table: pd.DataFrame) -> pd.DataFrame:
    return _marked(table, lambda values: values == FAILED)


def _marked(table: pd.DataFrame, test: Callable[[NDArray[np.float64]], NDArray[np.bool_]]) -> pd.DataFrame:
    """The cells that pass the test, in one block, on which pandas works far faster than on a column at a time."""
    marks = np.empty(table.shape, bool, order="F")
    for at, (_, column) in enumerate(table.items()):
        marks[:, at] = test(column.to_numpy())
    return pd.DataFrame(marks, table.index, table.columns, copy=False)


def ranges_of(table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return each column's lowest and highest number, or NaN if it has none."""
    columns = [column.to_numpy() for _, column in table.items()]
    lows, highs = ([end.reduce(each, initial=np.nan) for each in columns] for end in (np.fmin, np.fmax))
    return pd.Series(lows, table.columns, np.float64), pd.Series(highs, table.columns, np.float64)


def on_probability_scale(spec: ScoreMeaning, given: pd.DataFrame) -> pd.DataFrame:
    """Return the values that a fixed threshold meets."""
    if spec.scale == "percent":
        # Rounded, so that 57.3 is exactly the 0.573 of a threshold.
        return (given / 100).round(15)
    return sigmoid(given) if spec.scale == "logit" else given


def with_codes_failed(
    spec: ScoreMeaning, table: pd.DataFrame, findings: list[str], origin: Origin, faults: Faults
) -> pd.DataFrame:
    """Add a fault for codes that are not declared, and return the table as if they were, to look for other faults."""
    codes = {
        finding: found
        for finding in (findings if spec.failures != [] else ())
        if (found := likely_codes(table[finding].to_numpy(), spec.scale == "logit"))
    }
    if not codes:
        return table
    coded = table.isin(codes)
    names = [f"{code:g}" for code in sorted({code for found in codes.values() for code in found})]
    declared = [code if isinstance(code, str) else f"{code:g}" for code in spec.failures or ()]
    faults.add(
        f"{origin.name}: {counted(coded.sum().sum(), 'cell')} ({_by_finding(coded)}) with {' or '.join(names)}, "
        "which stands apart from the scores like a code. If the model failed there, declare that with "
        f"{origin.setting('failures', *declared, *names)}{origin.and_common}. "
        f"If it is a score, declare {origin.setting('failures')}."
    )
    return table.mask(coded, FAILED)


def unscored_fault(
    scores: pd.DataFrame, ids: pd.Series, dataset: str, origin: Origin, model: str = ""
) -> Iterator[str]:
    """Yield the fault of an analysis that needs every one of the columns for every one of the items, if it has one."""
    lacking = scores.isna().reindex(ids, fill_value=True)
    if len(unscored := ids[lacking.any(axis=1).to_numpy()]):
        key = "blank" if among(unscored, scores.index).any() else "unlisted"
        subject = f"{origin.name}: model {model}" if model else f"{origin.name}:"
        yield (
            f"{subject} has no score for {counted(len(unscored), 'item')} of {dataset}: {some(unscored)} "
            f"({_by_finding(lacking)}). {origin.ways_out(key)}"
        )


def _scale_faults(
    spec: Predictions, given: pd.DataFrame, thresholds: Thresholds, flags: list[str], origin: Origin
) -> Iterator[str]:
    """The file is judged as a whole: a rare finding's percentages can all be below 1."""
    lows, highs = ranges_of(given)
    low, high, top = lows.min(), highs.max(), 100 if spec.scale == "percent" else 1
    cuts = sorted({value for values in thresholds.values() for value in values})
    span = f"{origin.name}: its scores run from {low:g} to {high:g}"
    leaves = spec.scale != "logit" and (low < 0 or high > top)
    percent, logit, raw = (origin.setting("scale", name) for name in ("percent", "logit", "raw"))
    if spec.scale == "percent" and (leaves or high <= 1):
        yield f"{span}, which does not fit {percent}."
    elif leaves and spec.probabilities:
        yield f"{span}, but a probability is between 0 and 1. Declare {percent} or {logit}, or claim no probabilities."
    elif spec.scale == "raw" or np.isnan(low):
        return
    elif leaves and (inside := [cut for cut in cuts if 0 < cut < 1]):
        yield (
            f"{span}, but the threshold {inside[0]:g} looks meant for 0 to 1. Declare their scale: {percent}, {logit}, "
            f"or {raw} if the threshold is on the scores as they are written."
        )
    elif high > 1 and spec.scale != "logit" and (mixed := _on_unit_scale(spec, given, lows, highs, thresholds)):
        yield (
            f"{span}, but those of {some(mixed)} look like 0 to 1. Put every finding on one scale, or declare {raw} "
            "if each threshold is on the scores as they are written."
        )
    elif not leaves:
        for cut in cuts:
            on_flags = any(cut in thresholds.get(finding, ()) for finding in flags)
            if cut < 0 or cut > 1 or (cut == 0 and on_flags):
                remedy = "Under this scale, give it" if spec.scale else f"Declare {raw} if that is meant, or give it"
                yield f"{span}, so the threshold {cut:g} would call every item alike. {remedy} between 0 and 1."


def _on_unit_scale(
    spec: ScoreMeaning, given: pd.DataFrame, lows: pd.Series, highs: pd.Series, thresholds: Thresholds
) -> list[str]:
    """The findings that seem to run from 0 to 1, and would be read on the larger scale of the others."""
    return [
        finding
        for finding in given.columns[(lows >= 0) & (highs <= 1)]
        if (spec.scale == "percent" or any(cut > 1 for cut in thresholds[finding]))
        and seem_probabilities(given[finding].to_numpy(), given[highs.idxmax()].to_numpy())
    ]


def _blank_faults(
    spec: ScoreMeaning, values: pd.DataFrame, failed: pd.DataFrame, thresholds: Thresholds, origin: Origin
) -> Iterator[str]:
    """Leaving out what a product did not flag would leave no miss, and a sensitivity of 1."""
    certain, likely = [], []
    for finding, cuts in thresholds.items() if spec.blank != "negative" else ():
        if not values[finding].hasnans or not (own := values[finding][~failed[finding]]).hasnans:
            continue
        if cuts and own.min() >= min(cuts):
            certain.append(finding)
        elif spec.blank is None and seem_cut_off(own.to_numpy()):
            likely.append(finding)
    if not (findings := [*certain, *likely]):
        return
    blank = (values.isna() & ~failed)[findings]
    sign = "no score is below the threshold" if certain else f"the scores stop short at {values[likely[0]].min():g}"
    otherwise = (
        f"If the model failed there, write a code in them and declare that, as {origin.setting('failures', 'FAILED')}."
        if certain
        else f"If the model failed there, declare {origin.setting('blank', 'left_out')}{origin.and_common}."
    )
    yield (
        f"{origin.name}: has {counted(blank.sum().sum(), 'blank')} ({_by_finding(blank)}) and {sign}, so it seems to "
        "give a score only where it flags. Leaving the blanks out would hide its misses. "
        f"Declare {origin.setting('blank', 'negative')}. {otherwise}"
    )


def _unlisted_faults(
    spec: ScoreMeaning, values: pd.DataFrame, unlisted: int, thresholds: Thresholds, origin: Origin
) -> Iterator[str]:
    """The same, for a product that writes a row only where it flags something."""
    if spec.unlisted or not unlisted or len(values) < _FEWEST_ROWS:
        return
    flagged = [values[finding] >= min(cuts) for finding, cuts in thresholds.items() if cuts]
    is_many = unlisted >= _LEAST_UNFLAGGED * (unlisted + len(values))
    if flagged and np.any(flagged, axis=0).all():
        sign = "each of its rows reaches the threshold"
    elif is_many and thresholds and (edge := edge_of_rows(values.to_numpy())) is not None:
        sign = f"its rows' highest scores stop short at {edge:g}"
    else:
        return
    yield (
        f"{origin.name}: has no row for {counted(unlisted, 'item')}, and {sign}, "
        "so it seems to list only what it flags. Leaving the others out would hide its misses. Declare "
        f"{origin.setting('unlisted', 'negative')}, or {origin.setting('unlisted', 'left_out')} if the model "
        "never saw them."
    )


def _scores(
    spec: Predictions, given: pd.DataFrame, negative: pd.DataFrame, flags: list[str], thresholds: Thresholds
) -> Scores:
    negative = negative.loc[:, negative.any()]
    score = given.copy(deep=False)
    for finding in negative:
        score[finding] = given[finding].mask(negative[finding], _floor(spec, given[finding], thresholds.get(finding)))
    probability = None
    if spec.probabilities or spec.scale in {"percent", "logit"}:
        probability = on_probability_scale(spec, score)
    return Scores(
        score,
        probability,
        flag=score[flags] if flags else None,
        blank=None if negative.empty else negative.astype(np.int8),
    )


def _floor(spec: ScoreMeaning, given: pd.Series, cuts: list[float] | None) -> float:
    """A score that is no higher than any in the column, and that no threshold calls positive."""
    if spec.scale == "logit":
        return float(np.fmin(given.min() - 1, -745))  # The probability is then 0.
    lowest = np.fmin(given.min(), 0)
    return 0.0 if lowest == 0 and min(cuts or [1]) > 0 else float(min([lowest, *(cuts or ())]) - 1)


def _counts(origin: Origin, cells: pd.DataFrame, noun: str, meaning: str | None) -> Iterator[str]:
    if total := int(np.count_nonzero(cells.to_numpy())):
        read_as = "negative" if meaning == "negative" else "no output"
        yield f"{origin.name}: {counted(total, noun)} ({_by_finding(cells)}), read as {read_as}."


def _by_finding(cells: pd.DataFrame) -> str:
    return some(f"{finding} {count:,}" for finding, count in cells.sum().items() if count)
