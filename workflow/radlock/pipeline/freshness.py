"""What Snakemake cannot see for itself: missing cache entries, and published files that another plan wrote."""

import os
import uuid
from pathlib import Path

from radlock.core.files import read_json, write_json, write_text
from radlock.core.hashing import file_hash
from radlock.core.job import ORDER, RECEIPT
from radlock.pipeline.node import Node
from radlock.pipeline.run import Run

PUBLISHING = ("tables", "report")
WRITTEN = "tables/written"


def trigger(run: Run, stage: str) -> Path:
    """Published files have no key in their paths. This input of theirs changes whenever they are out of date."""
    return run.config.work / stage / "trigger"


def refresh(run: Run) -> None:
    """Write each job's order, and withdraw the outputs that can no longer be relied on. No result is deleted."""
    _level_times(run)
    broken: set[Node] = set()
    for node in run.graph.nodes:
        if not (node.folder / ORDER).exists() or read_json(node.folder / ORDER) != node.saved():
            write_json(node.folder / ORDER, node.saved())
        receipt = read_json(node.folder / RECEIPT) if (node.folder / RECEIPT).exists() else None
        if (
            receipt is None
            or not broken.isdisjoint(node.upstream)
            or not _is_whole(node, receipt["files"], receipt["published"])
        ):
            broken.add(node)
        if (
            receipt is None
            or node in broken
            or not all((run.config.store / entry).exists() for entry in receipt["cached"])
        ):
            node.done.unlink(missing_ok=True)
        if node.stage in PUBLISHING and (node in broken or not trigger(run, node.stage).exists()):
            write_text(trigger(run, node.stage), uuid.uuid4().hex)


def _level_times(run: Run) -> None:
    """Keys say when a job is out of date, so no marker may look newer than another, or than a published file.

    Snakemake's `ancient` will not do: below a job that runs, it hides every other reason to run.
    """
    markers = [
        *(node.done for node in run.graph.nodes),
        *(trigger(run, stage) for stage in PUBLISHING),
        run.config.work / WRITTEN,
    ]
    times = {path: path.stat().st_mtime_ns for path in (*markers, *run.config.results.rglob("*")) if path.exists()}
    oldest = min(times.values(), default=0)
    for path in markers:
        if times.get(path, oldest) != oldest:
            os.utime(path, ns=(oldest, oldest))


def _is_whole(node: Node, files: dict[str, str], published: dict[str, str]) -> bool:
    present = all((node.folder / name).exists() for name in files)
    return present and all(
        Path(name).is_file() and file_hash(Path(name)) == sha256 for name, sha256 in published.items()
    )
