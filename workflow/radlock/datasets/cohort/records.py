"""What a reader returns, and what the stages after it pass on."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlock.core.files import read_json, write_json
from radlock.core.notes import Note, as_text, encode
from radlock.core.parquet import read_table, write_table
from radlock.datasets.cohort.conditions import meets
from radlock.plan.selection import Condition

WEIGHT, EXAMINATION = "sampling_weight", "examination"
ITEM_COLUMNS = ("id", "unit", "file", "split", "sha256", WEIGHT, EXAMINATION)
UNSCORED_STEP = "Scored by no model"
"""The step of the flow at which a comparison leaves out the labelled items that no file lists."""


def flow_step(
    step: list[Note] | str, items: int, units: int, removed: Collection[str] = (), units_removed: int = 0
) -> dict[str, Any]:
    """Return an entry of the flow. `removed` has the patient of each item that the step removed.

    A step that gives a count of patients, or that a program must recognise, is passed as notes.
    """
    notes = [Note("text", {"text": step})] if isinstance(step, str) else step
    return {
        "step": as_text(notes),
        "codes": encode(notes),
        "items_removed": len(removed),
        "units_removed": units_removed,
        "units_affected": pd.Series(removed).nunique(),
        "items": items,
        "units": units,
    }


@dataclass(frozen=True)
class Records:
    """A dataset's items and their labels, row for row, with a count of each step that selected them."""

    items: pd.DataFrame
    """`id`, `unit`, `file` and `split` as text, a column per attribute, and any WEIGHT and EXAMINATION."""
    labels: pd.DataFrame
    """In the same row order, a column per finding: 1, 0 or null."""
    units_known: bool = True
    """False where no patient ids exist, and `unit` is the item."""
    flow: list[dict[str, Any]] = field(default_factory=list)
    """What each step of the selection removed and left."""

    def keep(self, mask: Any, step: list[Note] | str) -> "Records":
        """Return the items of the mask, with a step added to the flow."""
        mask = np.asarray(mask, dtype=bool)
        items = self.items[mask].reset_index(drop=True)
        units = items["unit"].nunique()
        entry = flow_step(step, len(items), units, self.items["unit"][~mask], self.items["unit"].nunique() - units)
        return replace(self, items=items, labels=self.labels[mask].reset_index(drop=True), flow=[*self.flow, entry])

    def excluding(self, conditions: dict[str, Condition]) -> "Records":
        """Return the records less the items that meet any condition, with a counted step for each."""
        records = self
        for attribute, condition in conditions.items():
            step = f"Excluded: {condition.describe(attribute)}"
            records = records.keep(~meets(records.items[attribute], condition), step)
        return records

    def sorted(self) -> "Records":
        """By id, so that the order of a file's rows changes no number."""
        order = self.items["id"].reset_index(drop=True).sort_values().index.to_numpy()
        items, labels = (frame.iloc[order].reset_index(drop=True) for frame in (self.items, self.labels))
        return replace(self, items=items, labels=labels)

    def in_split(self, split: str) -> np.ndarray:
        """Return which items are in the split. All are in `all`."""
        return np.ones(len(self.items), bool) if split == "all" else (self.items["split"] == split).to_numpy()

    def save(self, folder: Path) -> None:
        """Write the items, the labels and the counted steps into a job's folder."""
        write_table(folder / "items.parquet", self.items, "items")
        write_table(folder / "labels.parquet", pd.concat([self.items["id"], self.labels], axis=1), "labels")
        write_json(folder / "flow.json", {"units_known": self.units_known, "flow": self.flow})

    @classmethod
    def load(cls, folder: Path) -> "Records":
        """Return the records that `save` wrote into the folder."""
        labels = read_table(folder / "labels.parquet", "labels").drop(columns="id")
        return cls(read_table(folder / "items.parquet", "items"), labels, **read_json(folder / "flow.json"))
