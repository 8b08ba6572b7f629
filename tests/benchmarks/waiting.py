"""What users wait for, from a command to its report: a study beside `compare`, and the demo beside release 0.1.0."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

import yaml

from radlock.datasets.nih.files import FINDINGS
from tests.benchmarks._shared import compare_command, nih_files, timed
from tests.benchmarks._size import sized
from tests.support.project import REPOSITORY

RELEASE = "b59a9b3"
PLAN = {
    "format": 1,
    "title": "Two models' predictions",
    "prior_knowledge": "A benchmark.",
    "datasets": {
        "nih": {
            "kind": "table",
            "table": "labels.csv",
            "id": "id",
            "unit": "patient",
            "findings": list(FINDINGS),
            "attributes": {"sex": "sex", "age": "age"},
        }
    },
    "models": {
        name: {"kind": "predictions", "file": f"{name}.csv", "id": "id", "probabilities": True} for name in "ab"
    },
    "groups": {"sex": {}, "age": {"edges": [18, 40, 60]}},
    "analyses": {"main": {"dataset": "nih", "models": ["a", "b"], "groups": ["sex", "age"]}},
}


def seconds(command, project, library=REPOSITORY):
    """The wall time of a command in a project that has no results, cache or ledger yet."""
    for name in ("results", "resources", "out", ".snakemake", ".radlock"):
        shutil.rmtree(project / name, ignore_errors=True)
    with tempfile.TemporaryDirectory() as state:
        variables = os.environ | {"PYTHONPATH": str(library / "workflow"), "XDG_STATE_HOME": state}
        return timed(lambda: subprocess.run(command, cwd=project, env=variables, check=True, capture_output=True))[0]


def snakemake(library, *arguments):
    return [sys.executable, "-m", "snakemake", "-s", library / "Snakefile", "--cores", "8", *arguments]


def study_against_compare(project):
    (folder := project / "preregistration/study").mkdir(parents=True)
    paths = nih_files(folder, sized(None, 1500))
    (folder / "plan.yaml").write_text(yaml.safe_dump(PLAN))
    seconds([sys.executable, "-m", "radlock", "lock", "study"], project)
    commands = snakemake(REPOSITORY, "--config", "study=study"), compare_command(paths, project / "out")
    rounds = [[seconds(command, project) for command in commands] for _ in range(sized(9, 1))]
    # The first round fills Python's and numba's caches.
    study, compare = map(mean, zip(*rounds[sized(1, 0) :], strict=True))
    print(f"A study of two models' predictions: {study:.1f} s, {study / compare:.2f} times compare's {compare:.1f} s")
    return ["a study in twice the time of compare"] * (study > 2 * compare)


def demo_against_release(scratch):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        print(f"The demo is not timed: this checkout lacks commit {RELEASE}, which is release 0.1.0.")
        return ["the demo beside 0.1.0"]
    (release := scratch / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
    projects = {library: scratch / f"demo-{number}" for number, library in enumerate((REPOSITORY, release))}
    for library, project in projects.items():
        shutil.copytree(library / "preregistration/demo", project / "preregistration/demo")
    # The first round also compiles the release's kernels.
    rounds = [
        [seconds(snakemake(each, *sized([], ["--dry-run"])), project, each) for each, project in projects.items()]
        for _ in range(sized(2, 1))
    ]
    now, before = map(min, zip(*rounds, strict=True))
    print(f"The demo: {now:.1f} s, {now / before:.0%} of release 0.1.0's {before:.1f} s")
    return ["the demo in 60% of 0.1.0's time"] * (now > 0.6 * before)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        return study_against_compare(Path(scratch) / "study") + demo_against_release(Path(scratch))
