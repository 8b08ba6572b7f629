"""What the Snakefile calls. The config and the lock are checked here, while it is parsed, so no target escapes."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radlock.core.code import LIBRARY
from radlock.core.config import ENVIRONMENT_VARIABLE, parse_config
from radlock.core.errors import RadlockError
from radlock.core.job import DONE, ERROR, LOG
from radlock.pipeline.freshness import WRITTEN, refresh, trigger
from radlock.pipeline.machine import environment_file, usable_cores
from radlock.pipeline.node import Node
from radlock.pipeline.run import Run


@contextmanager
def _one_message() -> Iterator[None]:
    try:
        yield
    except RadlockError as error:
        print(f"radlock: {error}", file=sys.stderr, flush=True)
        # Snakemake wraps any exception, SystemExit included, in a traceback. It holds no lock yet.
        os._exit(1)


class Pipeline:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        with _one_message():
            self.run = Run(parse_config(config))
            if workflow.is_main_process:
                refresh(self.run)
        self.results, self._work = self.run.config.results, self.run.config.work
        self.tables_written = str(self._work / WRITTEN)
        self._nodes = {(node.stage, node.name, node.key): node for node in self.run.graph.nodes}
        self.cores = usable_cores()
        self.gpus = int(self.run.config.device != "cpu")
        os.environ[ENVIRONMENT_VARIABLE] = self.run.config.model_dump_json()
        os.environ["RADLOCK_LIBRARY"] = str(LIBRARY.parent)
        if not workflow.deployment_settings.deployment_method:
            os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
        # Without a total, a resource limits nothing.
        for name, total in (("real_cores", self.cores), ("accelerator", 1)):
            if name not in workflow.global_resources:
                workflow.register_resource(name, total)
        for node in self.run.graph.nodes if workflow.is_main_process else ():
            (node.folder / ERROR).unlink(missing_ok=True)

    def output(self, stage: str) -> str:
        return str(self._work / stage / "{name}" / "{key}" / DONE)

    def log(self, stage: str) -> str:
        return str(self._work / stage / "{name}" / "{key}" / LOG)

    def nodes(self, stage: str) -> list[Node]:
        with _one_message():
            return self.run.nodes(stage)

    def node(self, stage: str, wildcards: Any) -> Node:
        if (key := (stage, wildcards.name, wildcards.key)) not in self._nodes:
            self.nodes(stage)
            with _one_message():
                raise RadlockError(f"{self._work.joinpath(*key)} is not a job of the present plan.")
        return self._nodes[key]

    def publishing_log(self, stage: str) -> str:
        return str(
            next((node.folder for node in self._nodes.values() if node.stage == stage), self._work / stage) / LOG
        )

    def trigger(self, stage: str) -> str:
        return str(trigger(self.run, stage))

    def environment(self, name: str) -> str:
        return str(environment_file(LIBRARY.parents[1] / "envs", name))

    def report_errors(self) -> None:
        paths = [node.folder / ERROR for node in self.run.graph.nodes]
        for message in dict.fromkeys(path.read_text(encoding="utf-8") for path in paths if path.exists()):
            print(f"\nradlock: {message}", file=sys.stderr, flush=True)
