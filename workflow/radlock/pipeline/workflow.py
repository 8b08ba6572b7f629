"""What the Snakefile calls. The config and the lock are checked here, while it is parsed, so no target escapes."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radlock.core.code import LIBRARY
from radlock.core.config import CONFIG_FILE, ENVIRONMENT_VARIABLE, Config, parse_config
from radlock.core.errors import RadlockError
from radlock.core.job import DONE, ERROR, LOG
from radlock.pipeline.allowance import memory_mb, minutes
from radlock.pipeline.devices import GPU_STAGES, GPUS_VARIABLE, Device, select_device
from radlock.pipeline.freshness import WRITTEN, refresh, trigger
from radlock.pipeline.machine import environment_file, usable_cores
from radlock.pipeline.node import Node
from radlock.pipeline.run import Run

_CLUSTER_CORES = 8


@contextmanager
def _one_message() -> Iterator[None]:
    try:
        yield
    except RadlockError as error:
        print(f"radlock: {error}", file=sys.stderr, flush=True)
        # Snakemake wraps any exception, SystemExit included, in a traceback. It holds no lock yet.
        os._exit(1)


def _settle(workflow: Any, values: Mapping[str, Any]) -> tuple[Config, Device]:
    """The config with its device and shards decided."""
    # A cluster's job parses the Snakefile again, perhaps hours later. The config files may have changed by then.
    inherited = None if workflow.is_main_process else os.environ.get(ENVIRONMENT_VARIABLE)
    config = Config.model_validate_json(inherited) if inherited else parse_config(values)
    device = select_device(config, _uses_conda(workflow))
    shards = len(device.gpus) if device.gpus and not inherited and values.get("shards") is None else config.shards
    return config.replace(device=device.name, shards=shards), device


def _uses_conda(workflow: Any) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


class Pipeline:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        if CONFIG_FILE.is_file():
            workflow.configfile(str(CONFIG_FILE))
            config = workflow.config
        with _one_message():
            settled, device = _settle(workflow, config)
            self.run = Run(settled)
            if workflow.is_main_process:
                refresh(self.run)
        self.results, self._work = self.run.config.results, self.run.config.work
        self.tables_written = str(self._work / WRITTEN)
        self._nodes = {(node.stage, node.name, node.key): node for node in self.run.graph.nodes}
        self._device = device
        self.gpus = int(device.name != "cpu")
        """What a model job needs of the resource `accelerator`."""
        allowed = workflow.resource_settings.cores or sys.maxsize
        self.cores = _CLUSTER_CORES if settled.cluster else min(usable_cores(), allowed)
        os.environ[ENVIRONMENT_VARIABLE] = settled.model_dump_json()
        os.environ[GPUS_VARIABLE] = " ".join(device.gpus)
        os.environ["RADLOCK_LIBRARY"] = str(LIBRARY.parent)
        if not _uses_conda(workflow):
            os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
        # Without a total, a resource limits nothing.
        totals = {} if settled.cluster else {"real_cores": self.cores, "accelerator": len(device.gpus) or 1}
        for name, total in totals.items():
            if name not in workflow.global_resources:
                workflow.register_resource(name, total)
        if workflow.is_main_process:
            for node in self.run.graph.nodes:
                (node.folder / ERROR).unlink(missing_ok=True)
            if any(node.stage in GPU_STAGES for node in self.run.graph.nodes):
                print(f"radlock: models run on {device.description}.", file=sys.stderr, flush=True)

    def threads(self, stage: str) -> int:
        return max(1, self._share(stage))

    def _share(self, stage: str) -> int:
        if stage == "estimate" and self.run.config.cluster:
            return min(usable_cores(), self._workflow.resource_settings.local_cores or 1)
        if stage in GPU_STAGES and self._device.gpus:
            jobs = sum(node.stage in GPU_STAGES for node in self.run.graph.nodes)
            # Zero where GPUs outnumber cores, so that none stands idle.
            return self.cores // max(1, min(len(self._device.gpus), jobs))
        return self.cores

    def resources(self, stage: str) -> dict[str, Any]:
        """For a rule that a cluster would get. Its threads are `threads(stage)`, or one."""
        on_gpu = stage in GPU_STAGES and bool(self.gpus)
        if not self.run.config.cluster:
            most = self._share(stage)
            return {"real_cores": lambda wildcards, threads: min(threads, most), "accelerator": int(on_gpu)}
        study = self.run.study
        return {
            "mem_mb": lambda wildcards, attempt: memory_mb(self.node(stage, wildcards), study, attempt),
            # Snakemake asks again when the job is ready, and by then the shard's table exists.
            "runtime": lambda wildcards, attempt, threads: minutes(
                self.node(stage, wildcards), study, attempt, threads, on_gpu
            ),
            **({"gpu": 1} if on_gpu else {}),
        }

    @property
    def downloads_images(self) -> bool:
        return any(node.order["from"] == "url" for node in self.nodes("media"))

    @property
    def models_environment(self) -> str:
        return self.environment("models-cuda" if self._device.name == "cuda" else "models")

    def output(self, stage: str) -> str:
        return str(self._work / stage / "{name}" / "{key}" / DONE)

    def log(self, stage: str) -> str:
        return str(self._work / stage / "{name}" / "{key}" / LOG)

    def nodes(self, stage: str) -> list[Node]:
        with _one_message():
            return self.run.nodes(stage)

    def node(self, stage: str, wildcards: Any) -> Node:
        # The executor is not known until the Snakefile has been parsed.
        if self._workflow.non_local_exec and not self.run.config.cluster:
            with _one_message():
                raise RadlockError(
                    "config cluster: jobs are to be submitted, so add cluster=true and a device to --config. "
                    "A --configfile of your own replaces the profile's."
                )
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
