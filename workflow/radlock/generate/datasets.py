"""Write a simulated dataset in a kind's own layout, so that its real reader runs."""

import gzip
import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
from PIL import Image

from radlock.core.job import Job
from radlock.plan.datasets import parse_dataset
from radlock.simulate.population import draw_population, write_as_named
from radlock.simulate.radiograph import radiographs

REHEARSAL_PATIENTS = 300


def run(job: Job) -> None:
    spec, root = parse_dataset(job.order["dataset"]), job.folder / "files"
    shutil.rmtree(root, ignore_errors=True)
    files = {role: root / name for role, name in job.order["files"].items()}
    for path in files.values():
        path.parent.mkdir(parents=True)
    if spec.generated:
        population = spec.module().population(spec)
    else:
        population = draw_population(job.order["findings"], REHEARSAL_PATIENTS, job.order["seed"], job.order["values"])
    ids, names = spec.module().simulate(spec, population, files)
    if "only" in files:
        write_as_named(pd.DataFrame({"id": ids}), files["only"])
    if spec.media():
        pixels = radiographs(population, with_markers=not spec.generated)
        images = [(name, _png(Image.fromarray(image))) for name, image in zip(names, pixels, strict=True)]
        archives = [path for role, path in files.items() if role.startswith("archive")]
        for index, path in enumerate(archives):
            _pack(path, images[index :: len(archives)])
        for name, content in [] if archives else images:
            (files["images"] / name).parent.mkdir(parents=True, exist_ok=True)
            (files["images"] / name).write_bytes(content)


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _pack(path: Path, images: list[tuple[str, bytes]]) -> None:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, content in images:
                zipped.writestr(zipfile.ZipInfo(name), content)
        return
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in images:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    path.write_bytes(buffer.getvalue() if path.suffix == ".tar" else gzip.compress(buffer.getvalue(), 1, mtime=0))
