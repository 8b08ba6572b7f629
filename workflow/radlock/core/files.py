"""Writes that are whole or absent, whenever the process dies."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from radlock.core.errors import RadlockError

TEMPORARY_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if the block finishes."""
    temporary = path.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if not temporary.is_symlink():
            with temporary.open("rb") as written:
                os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        raise RadlockError(f"{path}: could not be written: {error.strerror or error}") from error
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise RadlockError(f"{path}: not valid JSON: {error}") from error


def read_lines(path: Path) -> list[Any]:
    """The values of a file with one JSON value per line; none if it does not exist."""
    if not path.exists():
        return []
    values = []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        try:
            values += [json.loads(line)] if line.strip() else []
        except ValueError as error:
            raise RadlockError(f"{path}, line {number}: not valid JSON: {error}") from error
    return values


def append_lines(path: Path, values: list[Any]) -> None:
    """Append by replacing the file, since a plain append can leave half a line on a full disk."""
    with locked(path):
        before = path.read_text(encoding="utf-8").rstrip("\n") if path.exists() else ""
        write_text(path, "\n".join([before, *map(json.dumps, values)]).lstrip("\n") + "\n")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock of `path` against other processes. The system releases it if this one dies."""
    from filelock import FileLock  # Snakemake's own environment, which parses the workflow, may not have it.

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


def visible_names(folder: Path) -> list[str]:
    """Every file below `folder`, less the hidden ones that tools and file managers leave, as sorted relative names."""
    found: list[str] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        # A link back to an ancestor would never end.
        folders[:] = [
            name for name in folders if name[0] != "." and not here.resolve().is_relative_to((here / name).resolve())
        ]
        prefix = "" if here == folder else f"{here.relative_to(folder).as_posix()}/"
        found += [prefix + name for name in names if name[0] != "."]
    return sorted(found)


def visible_files(folder: Path) -> list[Path]:
    return [folder / name for name in visible_names(folder)]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
