"""The address of a public registration, attached after the lock."""

from pathlib import Path
from typing import Any

from radlock.core.errors import RadlockError
from radlock.core.files import append_lines, now, read_lines
from radlock.plan.study import Study
from radlock.registration.records import Record


def _path(study: Study) -> Path:
    return study.folder / "registry.jsonl"


def attach(study: Study, record: Record, url: str) -> None:
    if not url.startswith("https://"):
        raise RadlockError(f"'{url}' is not an https:// address.")
    append_lines(_path(study), [{"record": record.sha256, "url": url, "time": now()}])


def addresses(study: Study, chain: list[Record]) -> list[Any]:
    """Per record, its address or None. One attached to a lock that has since been replaced does not count."""
    by_record = {entry["record"]: entry["url"] for entry in read_lines(_path(study))}
    return [by_record.get(record.sha256) for record in chain]
