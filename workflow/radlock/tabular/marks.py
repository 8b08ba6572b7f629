"""Ledger marks of labels and scores that survive renaming columns, reordering rows and saving in another format."""

import hashlib

import numpy as np
import pandas as pd


def label_marks(ids: pd.Series, labels: pd.DataFrame) -> list[str]:
    """One per finding: which items are positive."""
    positives = (sorted(ids[(labels[finding] == 1).to_numpy(dtype=bool, na_value=False)]) for finding in labels)
    return sorted({_mark("\n".join(names).encode()) for names in positives if names})


def score_marks(scores: pd.DataFrame) -> list[str]:
    """One per finding: its scores in ascending order, in single precision."""
    with np.errstate(over="ignore"):
        columns = (np.sort(scores[finding].dropna().to_numpy(dtype=np.float32)) for finding in scores)
        return sorted({_mark(values.tobytes()) for values in columns if len(values) and values[0] < values[-1]})


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
