"""How every output prints a row of the estimates."""

import math
from typing import Any

import pandas as pd

from radlock.analysis.disclosure.hiding import decimals_kept, is_hidden
from radlock.analysis.limits import decimals_needed
from radlock.analysis.table import VS
from radlock.core.notes import SEPARATOR, notes_of
from radlock.plan.metrics import METRICS
from radlock.report.cells import hiding
from radlock.report.forest import Point
from radlock.report.words import capital, spaced

_PLAIN_NAMES = {"fnr": "miss rate", "fpr": "false-alert rate", "precision": "PPV", "ppv": "PPV", "npv": "NPV"}
_SMALLEST_P = 1e-4


def is_contrast(row: Any) -> bool:
    """Tell whether the row is a difference."""
    return any(getattr(row, column) for column in VS)


def title(metric: str) -> str:
    """Return the metric's full name, with a capital."""
    return capital(METRICS[metric].title if metric in METRICS else spaced(metric))


def plain_name(metric: str) -> str:
    """Return what a clinician calls the metric."""
    return _PLAIN_NAMES.get(metric) or METRICS[metric].title


def finding_name(finding: str) -> str:
    """Return the finding's name as a table shows it."""
    return "Macro mean" if finding == "macro" else spaced(finding)


def number(value: float, signed: bool = False, digits: int = 3) -> str:
    """Print a value to `digits` decimals, or to more where it would otherwise look like 0."""
    for extra in (0, 1, 3):
        if value == 0 or abs(value) >= 0.5 * 10 ** -(digits + extra):
            break
    return _fixed(value, signed, digits + extra)


def _fixed(value: float, signed: bool, digits: int) -> str:
    """A value that rounds to 0 has no sign."""
    value = round(float(value), digits) + 0.0
    return f"{value:{'+' if signed and value else ''}.{digits}f}"


def count_text(count: Any) -> str:
    """Print a count. One that is null has been hidden."""
    return hiding() if pd.isna(count) else f"{count:,}"


def no_value(row: Any) -> str:
    """Return what stands in the place of an estimate that is null."""
    return hiding() if is_hidden(row) else "undefined"


def estimate_text(row: Any) -> str:
    """Print the row's estimate alone, with no more decimals than it has."""
    if pd.isna(row.estimate):
        return no_value(row)
    return _fixed(row.estimate, is_contrast(row), decimals(row))


def decimals(row: Any) -> int:
    """Return the decimals for the row's estimate and limits, at which no limit is rounded onto its bar."""
    return decimals_needed(row, decimals_kept(row) or 3)


def limits(row: Any) -> tuple[float, float] | None:
    """Return the interval to print, if there is one. It reaches the estimate, as a percentile interval need not."""
    return None if pd.isna(row.low) else (min(row.low, row.estimate), max(row.high, row.estimate))


def limit_texts(row: Any, found: tuple[float, float]) -> list[str]:
    """Print two limits to the decimals of the row's estimate."""
    digits = decimals(row)
    return [_fixed(limit, False, digits) for limit in found]


def widened(row: Any) -> str:
    """Return the words that follow an interval which `limits` had to stretch, and otherwise nothing."""
    misses = not decimals_kept(row) and max(row.low - row.estimate, row.estimate - row.high) > 1e-9
    return ", widened to the estimate" if misses else ""


def level_text(row: Any) -> str:
    """Print the level of the row's interval, such as `95%`."""
    return f"{row.level * 100:.4g}%"


def with_interval(row: Any, usual_level: float | None = None) -> str:
    """Print the estimate and its interval as decimals, with the level unless it is the usual one."""
    if pd.isna(row.estimate):
        return no_value(row)
    bounds = "no interval"
    if found := limits(row):
        level = f"{level_text(row)}: " if row.level != usual_level else ""
        joint = "simultaneous " if row.adjustment == "simultaneous" else ""
        bounds = f"{joint}{level}{' to '.join(limit_texts(row, found))}{widened(row)}"
    return f"{estimate_text(row)} ({bounds}){over_findings(row)}"


def is_percentage(metric: str) -> bool:
    """Tell whether the metric is a share of cases, which the report's main part gives as a percentage."""
    return METRICS[metric].needs == "threshold" and METRICS[metric].shape == "rate"


def plain_number(row: Any, value: float, signed: bool = False) -> str:
    """Print a value on the row's scale for the main part, with no unit: 65.6 for a rate of 0.656."""
    if is_percentage(row.metric):
        return _fixed(100 * value, signed, decimals(row) - 2)
    return _fixed(value, signed, decimals(row))


def plain_unit(row: Any) -> str:
    """Return the unit that follows the row's `plain_number`."""
    if not is_percentage(row.metric):
        return ""
    return " points" if is_contrast(row) else "%"


def plain_estimate(row: Any) -> str:
    """Print the row's estimate as `plain_number` does, with no more decimals than it has."""
    return plain_number(row, row.estimate, is_contrast(row))


def plain_limits(row: Any) -> str:
    """Print the row's interval as `plain_number` does."""
    if not (found := limits(row)):
        return "no interval"
    return " to ".join(plain_number(row, each, is_contrast(row)) for each in found) + widened(row)


def corrected_interval(row: Any) -> str:
    """Give the corrected limits that stand beside a hypothesis's percentile interval, if there are any."""
    return "" if pd.isna(row.corrected_low) else f"{number(row.corrected_low)} to {number(row.corrected_high)}"


def corrected_verdict(row: Any) -> str:
    """Give the verdict under the corrected interval, if it differs."""
    return row.corrected_verdict if row.corrected_verdict != row.verdict else ""


def over_findings(row: Any) -> str:
    """Say how many findings a mean is over, if it lacks any. Means over different findings do not compare."""
    if not (row.left_out and row.findings):
        return ""
    averaged = len(row.findings.split(SEPARATOR))
    return f" over {averaged} of {averaged + len(notes_of(row, 'left_out'))} findings"


def p_texts(row: Any, resamples: int, sides: int = 2) -> dict[str, str]:
    """Print the row's p-values by column. One that the method could not have made smaller gets a `<`."""
    # With no draw beyond the null, p is sides / (draws + 1). The next value that it can take is twice that.
    at_floor = row.interval == "percentile" and row.p < 1.5 * sides / (resamples + 1)
    return {"p": _p_text(row.p, at_floor), "Adjusted p": _p_text(row.p_adjusted, at_floor)}


def _p_text(value: float, at_floor: bool) -> str:
    if pd.isna(value):
        return ""
    if value < _SMALLEST_P:
        return f"<{_SMALLEST_P:g}"
    if at_floor:
        step = 10 ** (math.floor(math.log10(value)) - 1)
        return f"<{math.ceil(round(value / step, 9)) * step:.2g}"
    return f"{value:.2g}" if value < 0.1 else f"{value:.2f}"


def excludes_zero(row: Any) -> bool:
    """Tell whether the row has an interval that lies wholly on one side of 0."""
    return bool((found := limits(row)) and row.low != row.high and (found[0] > 0 or found[1] < 0))


def reading(row: Any, what: str = "difference") -> str:
    """Word a difference. An interval that includes 0 is no evidence of no difference, and is never worded so."""
    if is_hidden(row):
        return hiding()
    if pd.isna(row.low):
        return "undefined" if pd.isna(row.estimate) else "too few data to say"
    if row.low == row.high:
        return "the same in every draw, so its uncertainty is unknown"
    if excludes_zero(row):
        return f"{'higher' if row.low > 0 else 'lower'}; the interval excludes 0"
    return f"unresolved; a {what} of up to {number(max(-row.low, row.high))} is left open"


def point_of(row: Any, panel: str, name: str, series: str) -> Point:
    """Place a row of the estimates in a forest plot."""
    return Point(panel, name, series, row.estimate, limits(row), no_value(row))
