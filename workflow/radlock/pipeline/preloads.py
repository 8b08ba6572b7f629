"""Which of a run's jobs start from a `job_server`, and what it imports for each of them."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from radlock.core.files import write_json
from radlock.core.job import LOG
from radlock.core.node import Node
from radlock.pipeline.run import Run
from radlock.pipeline.start_job import JOBS, SERVERS_VARIABLE

# What is slow to import, and is imported only once a job is under way. A name that ends in `:preload` is also called.
_BY_STAGE = {
    "estimate": ["radlock.stats.compiled:preload"],
    "tables": ["docx"],
    "report": ["radlock.report.drawing:preload"],
}
_BY_LIBRARY = {
    "torch": ["torch"],
    "torchvision": ["torchvision"],
    "transformers": [f"transformers:{name}" for name in ("PreTrainedModel", "AutoTokenizer", "AutoImageProcessor")],
}


def offer_servers(run: Run) -> None:
    """List the jobs that are still to do for `start_job`, in a folder that lasts as long as this process.

    Jobs start afresh on a cluster, in a model's own environment, and where they may use a GPU, whose driver does not
    survive a fork. Only on Linux are the system's own libraries safe to fork.
    """
    os.environ.pop(SERVERS_VARIABLE, None)
    if run.config.cluster or sys.platform != "linux":
        return
    served = {"stats", "models"} if run.config.device == "cpu" else {"stats"}
    jobs = {
        str(node.folder / LOG): {"environment": node.environment, "preloads": _preloads(run, node)}
        for node in run.graph.nodes
        if node.environment in served and not node.done.exists()
    }
    # The servers only save time.
    with suppress(OSError):
        folder = Path(tempfile.mkdtemp(prefix="radlock-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        write_json(folder / JOBS, {"process": os.getpid(), "jobs": jobs})
        os.environ[SERVERS_VARIABLE] = str(folder)


def _preloads(run: Run, node: Node) -> list[str]:
    names = [node.module, *_BY_STAGE.get(node.stage, [])]
    if node.environment == "models":
        used = {library for model in run.graph.models for library in run.plan.models[model].libraries}
        names += [name for library, own in _BY_LIBRARY.items() if library in used for name in own]
    return names
