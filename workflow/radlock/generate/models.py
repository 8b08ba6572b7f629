"""Write a model's files in its kind's own layout, so that its real loader runs."""

import shutil

from radlock.core.job import Job
from radlock.datasets.records import Records
from radlock.plan.model_kinds import parse_model


def run(job: Job) -> None:
    spec, root = parse_model(job.order["model"]), job.folder / "files"
    shutil.rmtree(root, ignore_errors=True)
    files = {role: root / name for role, name in job.order["files"].items()}
    for path in files.values():
        path.parent.mkdir(parents=True)
    datasets = {role: Records.load(folder) for role, (folder,) in job.inputs.items()}
    spec.module().simulate(spec, files, job.order["seed"], datasets)
