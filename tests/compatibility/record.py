"""Records what a release promises: `python -m tests.compatibility.record`. It never replaces or removes a promise."""

import contextlib
import inspect
import os
import re
import tarfile
import tempfile
from pathlib import Path

import typer

import radlock
from radlock import cli, plugin
from radlock.core.config import Config
from radlock.plan import kinds as plan_kinds
from radlock.plan.metrics import METRICS
from tests.support import micro
from tests.support.project import REPOSITORY, Project

HERE = Path(__file__).parent
SURFACE = HERE / "surface.txt"
# What a development version stores is not promised to open later, so only a release has a stored project.
IS_RELEASE = ".dev" not in radlock.__version__


def surface():
    """A line for each name that a program may rely on, with its default and, if it has one, its position."""
    found = {f"{module.__name__}.{name}" for module in (radlock, plugin) for name in module.__all__}
    for position, each in enumerate(inspect.signature(radlock.compare).parameters.values()):
        place = "" if each.kind is each.KEYWORD_ONLY else f" at {position}"
        found.add(f"radlock.compare({each.replace(annotation=each.empty)}){place}")
    for name, command in typer.main.get_command(cli.app).commands.items():
        for each in command.params:
            found.add(f"radlock {name} {each.opts[0]}" + ("" if each.default is None else f" = {each.default}"))
    found |= {f"config {key} = {value}" for key, value in Config().model_dump(mode="json").items()}
    targets = re.findall(r"(?m)^rule (\w+):", (REPOSITORY / "workflow/Snakefile").read_text())
    for word, names in {
        "target": targets,
        "dataset kind": plan_kinds.specs_of(plan_kinds.DATASETS),
        "model kind": plan_kinds.specs_of(plan_kinds.MODELS),
        "metric": METRICS,
    }.items():
        found |= {f"{word} {name}" for name in names}
    return found


def store_project(archive):
    """The simulated micro-study: locked, run, amended after its results were seen, and run again."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["XDG_STATE_HOME"] = str(Path(scratch, "state"))
        project = Project(Path(scratch))
        plan = micro.install(project, lock=False) | {"title": "Simulated micro-study"}
        project.lock(plan)
        project.run()
        plan["models"]["c"] = plan["models"]["a"] | {"file": "c.csv"}
        plan["analyses"]["later"] = {"dataset": "site", "models": ["a", "c"], "groups": ["age"]}
        plan["analyses"]["hunch"] = {"dataset": "site", "models": ["a"], "metrics": ["brier"], "post_hoc": True}
        project.amend(plan, reason="Adds a model, groups by age, and a metric chosen after a look.")
        project.run()
        project.run(until="report")
        with tarfile.open(archive, "x:xz") as packed:
            for name in ("preregistration", "results", ".radlock/ledger.jsonl", ".radlock/sketches"):
                packed.add(name, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))


if __name__ == "__main__":
    promised = set(SURFACE.read_text().splitlines()) if SURFACE.exists() else set()
    SURFACE.write_text("".join(f"{line}\n" for line in sorted(promised | surface())))
    if IS_RELEASE and not (archive := HERE / f"simulated-project-{radlock.__version__}.tar.xz").exists():
        store_project(archive)
