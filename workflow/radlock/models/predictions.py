"""A file of scores that someone else made."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlock.core.errors import RadlockError, some
from radlock.plan.models import Predictions
from radlock.simulate.population import write_as_named
from radlock.tabular.sheet import Sheet


def scores(spec: Predictions, files: dict[str, Path], dataset: str, findings: list[str]) -> pd.DataFrame:
    """Indexed by id, with a column for each of the findings that the file has. NaN is no output."""
    return read_sheet(spec, Sheet.read(files[spec.role(dataset)], spec.id), findings)


def read_sheet(spec: Predictions, sheet: Sheet, findings: list[str]) -> pd.DataFrame:
    ids = sheet.ids(spec.id)
    present = [finding for finding in findings if finding in spec.columns or sheet.has(spec.column_of(finding))]
    if not present:
        raise RadlockError(
            f"{sheet.name}: has no column for any finding, such as '{spec.column_of(findings[0])}'. "
            f"Its columns are: {some(sheet.columns)}."
        )
    table = pd.DataFrame({finding: sheet.scores(spec.column_of(finding)) for finding in present})
    for finding in present if spec.probabilities else ():
        if (outside := (table[finding] < 0) | (table[finding] > 1)).any():
            raise sheet.error(spec.column_of(finding), outside, "a probability is between 0 and 1.")
    return table.set_axis(pd.Index(ids, name="id"))


def simulate(spec: Predictions, files: dict[str, Path], seed: int, datasets: dict[str, Any]) -> None:
    rng = np.random.default_rng(seed)
    tables: dict[str, list[pd.DataFrame]] = {}
    for name, records in datasets.items():
        logits = 1.5 * records.labels.fillna(0).astype(float) - 1.5 + rng.normal(size=records.labels.shape)
        table = (1 / (1 + np.exp(-logits))).rename(columns=spec.column_of)
        tables.setdefault(spec.role(name), []).append(table.set_axis(pd.Index(records.items["id"], name=spec.id)))
    for role, parts in tables.items():
        write_as_named(pd.concat(parts).groupby(level=0).first().reset_index(), files[role])
