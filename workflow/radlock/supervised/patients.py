"""Seeded groups of patients. No label enters them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.core.errors import RadlockError, some
from radlock.datasets.records import Records


def require_patients(name: str, records: Records) -> None:
    if not records.units_known:
        raise RadlockError(f"{name}: the dataset names no patients, so fitted and scored ones cannot be kept apart.")


def places(units: pd.Series, seed: int) -> NDArray[np.int64]:
    """Per item, its patient's place in a shuffle of the sorted patients."""
    patients, index = np.unique(units.to_numpy(str), return_inverse=True)
    return np.random.default_rng(seed).permutation(len(patients))[index]


def refuse_copies(name: str, fitted: pd.DataFrame, scored: pd.DataFrame) -> None:
    """One picture filed under two patients would defeat a split by patient."""
    if len(copies := scored["file"][scored["sha256"].isin(fitted["sha256"])]):
        raise RadlockError(
            f"{name}: would be fitted on byte-identical copies of images that it scores: {some(copies)}."
        )
