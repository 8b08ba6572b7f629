"""The columns of the estimates and verdicts tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from radlock.analysis.multiplicity import Adjusted
from radlock.analysis.rows import Row
from radlock.analysis.sites.combining import bounds_of
from radlock.core.notes import SEPARATOR, TEXT_COLUMNS, Note, as_text, decode, encode
from radlock.plan.comparisons import Comparison
from radlock.plan.metrics import METRICS
from radlock.plan.overlap import training_overlap
from radlock.plan.schema import Plan
from radlock.stats.metrics import TwoByTwo

_TEXT, _NUMBER, _COUNT = "str", "float64", "Int64"
VS = ["vs_model", "vs_prompt", "vs_group", "vs_subset", "vs_dataset"]
COORDINATES = ["analysis", "dataset", "subset", "model", "prompt", "finding", "group", *VS, "metric", "standardised"]
OF_CASE_MIX = ["n_effective", "n_effective_positive", "overlap"]
OF_SITES = ["tau", "i_squared", "prediction_low", "prediction_high", "cautious_low", "cautious_high"]
ESTIMATES = {
    **dict.fromkeys(COORDINATES[:-1], _TEXT),
    **dict.fromkeys(["estimate", "low", "high", "level", "p"], _NUMBER),
    **dict.fromkeys(["n", "n_positive", "n_units", "n_positive_units"], _COUNT),
    **dict.fromkeys(["findings", "status", "note", "left_out", "flag", "adjustment"], _TEXT),
    "family_size": _COUNT,
    "p_adjusted": _NUMBER,
    "wins": _COUNT,
    "losses": _COUNT,
    "threshold": _NUMBER,
    "training_overlap": _TEXT,
    "data": _TEXT,
    "se": _NUMBER,
    "interval": _TEXT,
    "codes": _TEXT,
    **dict.fromkeys(TwoByTwo._fields, _COUNT),
    # Here, and not among the other coordinates, so that the columns of 0.1.0 keep their places.
    "standardised": _TEXT,
    **dict.fromkeys(OF_CASE_MIX, _NUMBER),
    "sites": _COUNT,
    **dict.fromkeys(OF_SITES, _NUMBER),
}
VERDICTS = {
    **dict.fromkeys(["hypothesis", "version", "claim", "verdict"], _TEXT),
    "borderline": "bool",
    **ESTIMATES,
    # Beside a percentile interval, what the corrected method gives.
    "corrected_low": _NUMBER,
    "corrected_high": _NUMBER,
    "corrected_verdict": _TEXT,
    # What the limits are set against. The two differ only in a test of equivalence.
    "bar_low": _NUMBER,
    "bar_high": _NUMBER,
}


def uses_labels(plan: Plan, model: str) -> bool:
    """Say whether the model was fitted or chosen on labels, and so is not zero-shot."""
    return any(plan.models[name].uses_labels for name in plan.scorers(model))


def origins(plan: Plan, sides: set[tuple[str, str]], tasks: Sequence[str] = ()) -> dict[str, str]:
    """Return what a row must say of its models and datasets. It is exploratory until a history says otherwise."""
    overlaps = {training_overlap(plan, *side, tasks) for side in sides}
    kinds = [
        kind
        for model, dataset in sides
        for kind in (plan.datasets[dataset], *map(plan.models.__getitem__, plan.built_on(model)))
    ]
    return {
        "training_overlap": next(answer for answer in ("yes", "unknown", "none declared") if answer in overlaps),
        "data": "simulated" if any(kind.generated for kind in kinds) else "real",
        "status": "exploratory",
    }


def origins_of(plan: Plan, comparison: Comparison) -> dict[str, Any]:
    """Return the `origins` of all of a comparison's sides, and whether any of them `uses_labels`."""
    sides = {(side.model, side.dataset) for side in comparison.sides(plan)}
    return origins(plan, sides) | {"uses_labels": any(uses_labels(plan, model) for model, _ in sides)}


def describe(plan: Plan, row: Row, adjusted: Adjusted, origin: dict[str, Any]) -> dict[str, Any]:
    """Return the row's fields for the estimates. Its notes are in `codes`, and not yet in words."""
    comparison = row.comparison
    fields: dict[str, Any] = vars(comparison) | row.size._asdict() | row.columns | origin
    notes = [Note("left_out", {"finding": finding, "reason": reason}) for finding, reason in row.left_out.items()]
    notes += row.notes
    if fields.pop("uses_labels"):
        notes.append(Note("uses_labels"))
    fields |= {
        "finding": row.finding,
        "group": row.group,
        "vs_group": row.vs_group,
        "estimate": row.estimate.value,
        "findings": SEPARATOR.join(row.findings),
        "codes": encode(notes),
        "threshold": row.threshold,
        "interval": row.estimate.method,
    }
    if row.counts:
        fields |= row.counts._asdict()
    if not row.has_classes:
        fields["n_positive"] = fields["n_positive_units"] = None
    if plan.datasets[comparison.first_dataset(plan)].holds_questions:
        sides = {(side.model, side.dataset) for side in comparison.sides(plan)}
        fields |= origins(plan, sides, row.findings or [row.finding])
    if row.has_interval:
        low, high = row.estimate.limits(adjusted.tail)
        subtracted = (comparison.vs_dataset, comparison.vs_subset, comparison.vs_model, comparison.vs_prompt)
        least, most = bounds_of(comparison.metric, max(sum(map(bool, (*subtracted, row.vs_group))), row.is_contrast))
        fields["low"], fields["high"] = max(low, least), min(high, most)
        fields["se"] = row.estimate.se
        fields |= {"level": adjusted.level, "p": row.estimate.p_value() if row.is_contrast else None}
        fields |= {
            "adjustment": adjusted.method,
            "family_size": adjusted.family_size,
            "p_adjusted": adjusted.p_adjusted,
        }
    if row.is_contrast and row.findings and (better := METRICS[comparison.metric].better):
        fields["wins"], fields["losses"] = (row.above, row.below) if better == 1 else (row.below, row.above)
    return fields


def with_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return estimates or verdicts with their columns of text written from their codes."""
    notes = {codes: decode(codes) for codes in table["codes"].unique()}
    texts = {
        column: table["codes"].map({codes: as_text(own, column) for codes, own in notes.items()}).astype(_TEXT)
        for column in TEXT_COLUMNS
    }
    return table.assign(**texts)


def as_frame(rows: list[dict[str, Any]], columns: dict[str, str]) -> pd.DataFrame:
    """Return the rows as a table with exactly these columns and types. A missing field is empty, false or null."""
    if not rows:  # Several of a run's tables are, and a column at a time is slow.
        one_of_each = {dtype: pd.array([], dtype) for dtype in set(columns.values())}
        return pd.DataFrame({name: one_of_each[dtype] for name, dtype in columns.items()})
    names, empty = list(columns), [{_TEXT: "", "bool": False}.get(dtype) for dtype in columns.values()]
    cells = np.empty((len(rows), len(names)), object)
    for at, row in enumerate(rows):
        cells[at] = list(map(row.get, names, empty))
    return pd.DataFrame({name: pd.Series(cells[:, at].tolist(), dtype=columns[name]) for at, name in enumerate(names)})
