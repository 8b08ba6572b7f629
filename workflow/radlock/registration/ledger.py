"""A record of every evaluation against real labels.

Data and models are known by marks, which are digests of their content, so that renaming or copying hides nothing.
There are two copies: the project's serves a team, and the user's follows them to another checkout.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

from radlock.core.files import append_lines, now, read_lines
from radlock.core.hashing import digest, short_digest
from radlock.core.local import STATE
from radlock.plan.study import STUDIES


class DataMarks(TypedDict):
    files: list[str]
    """Of the files of labels, images and predictions. They match only where the splits overlap."""
    split: str
    labels: list[str]
    """Of each finding's positives, however the file is saved."""


class Entry(TypedDict):
    data: DataMarks
    model: list[str]
    quantities: list[str]
    """What was computed, as `Dependence.quantity` names it."""
    verdicts: dict[str, str]
    """By the hypothesis's digest."""
    lock: str | None
    """The hash of the lock that it was evaluated under."""
    pins: dict[str, str]
    """The hash of each source pinned on first use, by the mark of its address."""


def marks(*values: str | None) -> list[str]:
    return sorted({short_digest(value) for value in values if value})


def same_data(first: DataMarks, second: DataMarks) -> bool:
    splits = {first["split"], second["split"]}
    same_file = not set(first["files"]).isdisjoint(second["files"]) and (len(splits) == 1 or "all" in splits)
    return same_file or not set(first["labels"]).isdisjoint(second["labels"])


def ledger_paths() -> list[Path]:
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return [home / "radlock/ledger.jsonl", *([STATE / "ledger.jsonl"] if STUDIES.is_dir() else [])]


def note(evaluations: list[Entry]) -> None:
    for path in ledger_paths():
        known = {_content(entry) for entry in read_lines(path)}
        if new := [{"time": now(), **entry} for entry in evaluations if _content(entry) not in known]:
            append_lines(path, new)


def entries() -> list[Any]:
    return [entry for path in ledger_paths() for entry in read_lines(path)]


def concerning(datasets: list[DataMarks], earlier: Iterable[Any] = ()) -> list[Any]:
    """The entries on any of these data, oldest first. `earlier` are those that records already hold."""
    distinct: dict[str, Any] = {}
    for entry in sorted([*earlier, *entries()], key=lambda entry: entry["time"]):
        if any(same_data(entry["data"], data) for data in datasets):
            distinct.setdefault(_content(entry), entry)
    return list(distinct.values())


def _content(entry: Any) -> str:
    return digest({**entry, "time": None})
