"""Which of a run's jobs start from a `job_server`, and what it imports for each of them."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from radlock.core.config import Config
from radlock.core.errors import RadlockError
from radlock.core.files import write_json
from radlock.core.job import LOG
from radlock.core.node import Node
from radlock.pipeline.run import Run
from radlock.pipeline.start_job import JOBS, SERVERS_VARIABLE

# What is slow to import, and is imported only once a job is under way. A name that ends in `()` is also called.
_BY_STAGE = {
    "items": ["radlock.io.tables.opening", "pyarrow.pandas_compat"],
    "estimate": ["numba.np.arrayobj", "radlock.stats.metrics:preload()", "radlock.plan.schema:Plan.model_rebuild()"],
    "tables": ["docx"],
    # In steps, since a server starts no job while it imports.
    "report": [
        *(f"matplotlib.{part}" for part in ("colors", "text", "axes", "figure", "backends.backend_pdf")),
        "radlock.report.drawing:preload()",
        "radlock.report.page:template()",
    ],
}
_BY_LIBRARY = {
    "torch": ["torch"],
    "torchvision": ["torchvision"],
    "transformers": [f"transformers:{name}" for name in ("PreTrainedModel", "AutoTokenizer", "AutoImageProcessor")],
}


def open_servers(config: Config, with_conda: bool) -> None:
    """Make the folder for this run's servers, which lasts as long as this process.

    Without conda the first server starts now, and imports while the jobs are worked out. Only a job can enter a conda
    environment. There are no servers on a cluster, and only on Linux are the system's own libraries safe to fork.
    """
    os.environ.pop(SERVERS_VARIABLE, None)
    if config.cluster or sys.platform != "linux":
        return
    # The servers only save time.
    with suppress(OSError, RadlockError, ImportError):
        folder = Path(tempfile.mkdtemp(prefix="radlock-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        write_json(folder / JOBS, {"process": os.getpid(), "jobs": {}})
        os.environ[SERVERS_VARIABLE] = str(folder)
        if not with_conda:
            # With conda, Snakemake's own environment need not have what this imports.
            from radlock.pipeline.job_server import fork_server

            fork_server(folder / "stats")


def offer_servers(run: Run) -> None:
    """List the jobs that are still to do for `start_job`, in the folder of `open_servers`, if there is one.

    Jobs start afresh in a model's own environment, and where they may use a GPU, whose driver does not survive a fork.
    """
    if not (folder := os.environ.get(SERVERS_VARIABLE)):
        return
    served = {"stats", "models"} if run.config.device == "cpu" else {"stats"}
    jobs = {
        str(node.folder / LOG): {"environment": node.environment, "preloads": _preloads(run, node)}
        for node in run.graph.nodes
        if node.environment in served and not node.done.exists()
    }
    with suppress(RadlockError):
        write_json(Path(folder) / JOBS, {"process": os.getpid(), "jobs": jobs})


def _preloads(run: Run, node: Node) -> list[str]:
    names = [node.module, *_BY_STAGE.get(node.stage, [])]
    if node.stage in {"items", "score"}:
        specs = {type(each) for each in (run.plan.datasets if node.stage == "items" else run.plan.models).values()}
        ours = (spec for spec in specs if spec.__module__.startswith("radlock."))
        names += sorted(f"{spec.__module__}:{spec.__name__}.model_rebuild()" for spec in ours)
    if node.environment == "models":
        used = {library for model in run.graph.models for library in run.plan.models[model].libraries}
        names += [name for library, own in _BY_LIBRARY.items() if library in used for name in own]
    return names
