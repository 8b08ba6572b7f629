"""Ids that two sources should share, and do not."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

import pandas as pd

from radlock.core.errors import RadlockError, counted, some
from radlock.io.tables.ids import among

_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|dcm|dicom|nii|nii\.gz)$")


def _loosely(name: str) -> str:
    return _SUFFIX.sub("", name.casefold().replace("\\", "/")).lstrip("0")


def part_of_path(paths: pd.Series, part: str) -> pd.Series:
    """Return each path's `name`, `stem` or `folder`, with either kind of slash."""
    if part == "folder":
        return paths.map(lambda path: PureWindowsPath(path).parent.name).astype("str")
    names = paths.map(lambda path: PureWindowsPath(path).name).astype("str")
    # A suffix starts with a letter, so that a UID keeps its last number.
    return names.str.replace(r"\.[A-Za-z][A-Za-z0-9]*(\.gz)?$", "", regex=True) if part == "stem" else names


def path_advice(scored: pd.Series, ids: pd.Series) -> str:
    """Return a sentence, after a space, if the ids of the scores or of the labels are paths that hold the others."""
    for whose, paths, others in (("scores", scored, ids), ("labels", ids, scored)):
        unmatched = paths[~among(paths, others)].head(100)
        for part in ("name", "stem", "folder"):
            if among(part_of_path(unmatched, part), others).any():
                return f" The {whose}' ids are paths: give them 'layout: {{id_from: {part}}}'."
    return ""


def respelled(ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    """Return the pairs that differ only in letter case, leading zeros, slashes or an image's suffix."""
    loose = {_loosely(name): name for name in theirs}
    return [f"'{name}' and '{loose[key]}'" for name in ours if (key := _loosely(name)) in loose]


def unmatched_scores(source: str, scored: pd.Series, dataset: str, ids: pd.Series) -> list[str]:
    """Sentences on the items without a row of scores, and the rows without an item.

    Refuses ids that were only written another way, since 'coverage: common' would drop their items.
    """
    unscored, foreign = ids[~among(ids, scored)], scored[~among(scored, ids)]
    if len(unscored) and (pairs := respelled(foreign, unscored)):
        raise RadlockError(
            f"{source} and dataset {dataset} write {counted(len(pairs), 'id')} differently: {some(pairs, 3)}. "
            "Ids must match exactly. A spreadsheet drops leading zeros unless the column is text."
            + path_advice(scored, ids)
        )
    if len(unscored) == len(ids):
        raise RadlockError(
            f"{source}: no id in the scores ({some(scored, 2)}) is the dataset's ({some(ids, 2)})."
            + path_advice(scored, ids)
        )
    kinds = (
        (unscored, f"has no row for {counted(len(unscored), 'item')} of dataset {dataset}"),
        (foreign, f"has {counted(len(foreign), 'row')} for items that dataset {dataset} lacks or excludes"),
    )
    return [f"{source} {words}: {some(found)}." for found, words in kinds if len(found)]
