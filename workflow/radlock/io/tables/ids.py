"""Columns of ids: where each is found in another column, and which only stand for a missing one."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# What people and programs write where an id is lacking, in lower case and without punctuation or spaces.
_PLACEHOLDER = (
    "|na|nan|nat|null|nil|none|n[kd]|unk|unkn|unknown(patient|id)?|undefined|unidentified|unspecified|unavailable"
    "|unassigned|missing|blank|empty|not(available|applicable|known|recorded|given|provided|specified|found)"
    "|no(id|mrn|data|value|patient)|anon|anonym(ous|i[sz]ed)?(patient)?|deidentified|redacted|removed|withheld|tb[cd]"
    "|xx+|unbekannt|inconnu|desconocido|onbekend"
)
_SPREADSHEET_ERROR = r"#[^\d]+[!?]|#div/0!|#nv|\\n"


def among(values: pd.Series, others: pd.Series | pd.Index) -> pd.Series:
    """Return `values.isin(others)` for text, which pandas would do one item at a time."""
    return pd.Series(places_in(values, others) >= 0, index=values.index)


def places_in(values: pd.Series | pd.Index, others: pd.Series | pd.Index) -> NDArray[np.intp]:
    """Return a place of each text in `others`, or -1. pandas would first make every text a Python string."""
    ours, theirs = (pa.table([pa.array(each.array, pa.large_string())], [""])[0] for each in (values, others))
    # Files about one cohort mostly keep its order.
    if ours.equals(theirs):
        return np.arange(len(ours))
    return np.asarray(pc.index_in(ours, theirs).fill_null(-1), np.intp)


def are_placeholders(values: pd.Series) -> pd.Series:
    """Mark the cells that stand for a missing id: empty, only punctuation, a spreadsheet's error, or such as UNK."""
    text = values.str.lower()
    bare = pc.replace_substring_regex(pa.array(text), r"[^\pL\pN]", "")
    is_word = pc.match_substring_regex(bare, f"^({_PLACEHOLDER})$").to_numpy(zero_copy_only=False)
    return text.str.fullmatch(_SPREADSHEET_ERROR) | is_word
