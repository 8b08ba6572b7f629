"""What the Snakefile calls. The config and the lock are checked here, while it is parsed, so no target escapes."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from radlock.core import local
from radlock.core.config import CONFIG_FILE, ENVIRONMENT_VARIABLE, Config, parse_config
from radlock.core.errors import RadlockError, describe_os_error
from radlock.core.installation import SHIPPED
from radlock.core.job import DONE, LOG
from radlock.core.machine import CONDA_VARIABLE, environment_file, usable_cores
from radlock.core.node import Node
from radlock.datasets.cohort.jobs import MediaOrder
from radlock.pipeline import running
from radlock.pipeline.allowance import memory_mb, minutes
from radlock.pipeline.devices import GPU_STAGES, GPUS_VARIABLE, Device, select_device
from radlock.pipeline.dry_run import DryRun
from radlock.pipeline.environments import OWN_ENVIRONMENTS
from radlock.pipeline.failures import Failures
from radlock.pipeline.freshness import WRITTEN, as_if_missing, find_stale, markers_of, refresh, trigger
from radlock.pipeline.job_path import job_path
from radlock.pipeline.last_run import what_changed
from radlock.pipeline.preloads import offer_servers, open_servers
from radlock.pipeline.run import Run
from radlock.pipeline.slurm import watch_slurm
from radlock.pipeline.software import own_environment, require_software, uses_conda

_CLUSTER_CORES = 8
_DEFAULT_LIMIT = (100, 1)


@contextmanager
def _one_message() -> Iterator[None]:
    try:
        yield
    except (RadlockError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else error
        print(f"radlock: {message}", file=sys.stderr, flush=True)
        # Snakemake wraps any exception, SystemExit included, in a traceback. It holds no lock yet.
        os._exit(1)


def _settle(workflow: Any, values: Mapping[str, Any]) -> tuple[Config, Device]:
    """The config with its device and shards decided."""
    # A cluster's job parses the Snakefile again, perhaps hours later. The config files may have changed by then.
    inherited = None if workflow.is_main_process else os.environ.get(ENVIRONMENT_VARIABLE)
    config = Config.model_validate_json(inherited) if inherited else parse_config(values)
    device = select_device(config, uses_conda(workflow))
    shards = len(device.gpus) if device.gpus and not inherited and values.get("shards") is None else config.shards
    return config.replace(device=device.name, shards=shards), device


def _end_promptly(scheduling: Any) -> None:
    """Snakemake's default limit on submissions keeps it alive for a second more, and is of use only on a cluster."""
    limit = scheduling and scheduling.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == _DEFAULT_LIMIT:
        scheduling.max_jobs_per_timespan = None


class Pipeline:
    """Answers the rules' questions about one run. Making it checks the config and the lock, and builds the graph."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        # Snakemake's libraries live as long as it does. Searching them for cycles, now and at exit, took a second.
        gc.freeze()
        atexit.register(gc.freeze)
        if CONFIG_FILE.is_file():
            workflow.configfile(str(CONFIG_FILE))
            config = workflow.config
        is_dry = workflow.output_settings.dryrun
        self._dry_run: DryRun | None = None
        with _one_message(), local.rewriting(not is_dry):
            settled, device = _settle(workflow, config)
            if workflow.is_main_process and not is_dry:
                open_servers(settled, uses_conda(workflow))
            self.run = Run(settled, uses_conda(workflow))
            if workflow.is_main_process:
                self._prepare(is_dry)
            library = job_path(self.run.plan)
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
        os.environ["RADLOCK_LIBRARY"] = str(library)
        os.environ["RADLOCK_PYTHON"] = "python" if uses_conda(workflow) else sys.executable
        os.environ[CONDA_VARIABLE] = "1" if uses_conda(workflow) else ""
        # Without a total, a resource limits nothing.
        totals = {} if settled.cluster else {"real_cores": self.cores, "accelerator": len(device.gpus) or 1}
        for name, total in totals.items():
            if name not in workflow.global_resources:
                workflow.register_resource(name, total)
        self.failures = Failures(self.run.graph.nodes)
        if workflow.is_main_process:
            if not is_dry:
                self.failures.watch()
                offer_servers(self.run)
            if any(node.stage in GPU_STAGES for node in self.run.graph.nodes):
                print(f"radlock: models run on {device.description}.", file=sys.stderr, flush=True)

    def _prepare(self, is_dry: bool) -> None:
        """Say what has changed, and have Snakemake see which jobs are stale."""
        if not is_dry:
            running.begin(self.run.config.cluster)
        stale = find_stale(self.run, uses_conda(self._workflow))
        if message := what_changed(self.run, stale.causes):
            print(f"radlock: {message}", file=sys.stderr, flush=True)
        if is_dry:
            self._dry_run = DryRun(self._workflow, as_if_missing(self.run, stale), markers_of(self.run))
        else:
            refresh(self.run, stale)

    def threads(self, stage: str) -> int:
        """Return how many threads a job of this stage gets, which is at least one."""
        return max(1, self._share(stage))

    def _share(self, stage: str) -> int:
        if stage in {"estimate", "tables", "report"} and self.run.config.cluster:
            return min(usable_cores(), self._workflow.resource_settings.local_cores or 1)
        if stage in GPU_STAGES and self._device.gpus:
            jobs = sum(node.stage in GPU_STAGES for node in self.run.graph.nodes)
            # Zero where GPUs outnumber cores, so that none stands idle.
            return self.cores // max(1, min(len(self._device.gpus), jobs))
        return self.cores

    def resources(self, stage: str) -> dict[str, Any]:
        """Return the resources of a rule that a cluster would get. Its threads are `threads(stage)`, or one."""
        on_gpu = stage in GPU_STAGES and bool(self.gpus)
        if not self.run.config.cluster:
            most = self._share(stage)
            return {"real_cores": lambda wildcards, threads: min(threads, most), "accelerator": int(on_gpu)}
        study, store = self.run.study, self.run.config.store
        return {
            "mem_mb": lambda wildcards, attempt: memory_mb(self.node(stage, wildcards), study, store, attempt),
            # Snakemake asks again when the job is ready, and by then the shard's table exists.
            "runtime": lambda wildcards, attempt, threads: minutes(
                self.node(stage, wildcards), study, store, attempt, threads, on_gpu
            ),
            **(self._one_gpu() if on_gpu else {}),
        }

    def _one_gpu(self) -> dict[str, Any]:
        """Every Slurm takes `--gres`, but only some take `--gpus`, and none should be given both."""
        overridden = {name for each in self._workflow.resource_settings.overwrite_resources.values() for name in each}
        return {"gpu": 1} if overridden & {"gpu", "gpu_model"} else {"gres": "gpu:1"}

    @property
    def downloads_images(self) -> bool:
        """Whether any media job needs the network, which a cluster's compute nodes may lack."""
        return any(MediaOrder.of(node).held_in == "url" for node in self.nodes("media"))

    def environment_of(self, stage: str, wildcards: Any) -> str:
        """Return the conda file of one job, in its CUDA variant if the device calls for that."""
        name = self.node(stage, wildcards).environment
        has_variant = name in {"models", *OWN_ENVIRONMENTS}
        return self.environment(f"{name}-{self._device.variant}" if has_variant and self._device.variant else name)

    def output(self, stage: str) -> str:
        """Return the pattern of a stage's `done` files, with the wildcards `name` and `key`."""
        return str(self._work / stage / "{name}" / "{key}" / DONE)

    def log(self, stage: str) -> str:
        """Return the pattern of a stage's logs, from which `run_job` also learns the job's folder."""
        return str(self._work / stage / "{name}" / "{key}" / LOG)

    def nodes(self, stage: str) -> list[Node]:
        """Return a stage's jobs, or exit with one message if the study may not have them."""
        if self._dry_run:
            self._dry_run.hide_outputs()
        with _one_message():
            return self.run.nodes(stage)

    def node(self, stage: str, wildcards: Any) -> Node:
        """Return the job that the wildcards name, or exit with one message if there is none or it cannot start."""
        if self._dry_run:
            self._dry_run.hide_outputs()
        # The executor is not known until the Snakefile has been parsed.
        if self._workflow.non_local_exec and not self.run.config.cluster:
            with _one_message():
                raise RadlockError(
                    "config cluster: jobs are to be submitted, so add cluster=true and a device to --config. "
                    "A --configfile of your own replaces the profile's."
                )
        if self._workflow.non_local_exec:
            watch_slurm(self._workflow.executor_plugin)
        else:
            _end_promptly(self._workflow.scheduling_settings)
        if (key := (stage, wildcards.name, wildcards.key)) not in self._nodes:
            self.nodes(stage)
            with _one_message():
                raise RadlockError(f"{self._work.joinpath(*key)} is not a job of the present plan.")
        with _one_message():
            require_software(self._workflow, self.run, self._nodes[key])
        return self._nodes[key]

    def publishing_log(self, stage: str) -> str:
        """Return the log of a stage whose one job writes to the results, and so has no wildcards."""
        return str(
            next((node.folder for node in self._nodes.values() if node.stage == stage), self._work / stage) / LOG
        )

    def trigger(self, stage: str) -> list[str]:
        """Return the input that reruns a publishing rule. A dry run does without one that is not yet written."""
        path = trigger(self.run, stage)
        return [] if self._dry_run and not path.exists() else [str(path)]

    def environment(self, name: str) -> str:
        """Return the conda file of one of radlock's environments, or of one that the plan gives by a relative path."""
        if not name.endswith((".yaml", ".yml")):
            return str(environment_file(SHIPPED / "envs", name))
        with _one_message():
            return own_environment(self._workflow, self.run.study, name)
