"""The embed job: one shard's images under one model. It reads ids and pixels, and nothing else."""

import numpy as np
import pandas as pd

from radlock.core.files import locked
from radlock.core.hashing import short_digest
from radlock.core.job import Job
from radlock.core.parquet import read_metadata, read_table, write_table
from radlock.embed.vectors import VectorCache

# The most work that a killed job can lose.
_IMAGES_PER_PART = 4096


def run(job: Job) -> None:
    media = read_table(job.input("media") / "media.parquet", "media")
    media = media[media["decodes"]]
    locations = dict(zip(media["sha256"], media["location"], strict=True))
    cache = VectorCache(job, "images")
    # Another study that wants the same images waits, and then finds them.
    with locked(cache.folder / short_digest(sorted(locations))):
        places = cache.index(set(locations))
        if missing := {sha256: location for sha256, location in locations.items() if sha256 not in places}:
            _embed(job, cache, missing)
            places = cache.index(set(locations))
    parts = {part: job.refer(part) for part, _ in places.values()}
    job.facts["images_embedded"] = len(missing)
    job.facts["devices"] = sorted({read_metadata(part, "embeddings")["device"] for part in parts})
    rows = [
        (item, parts[places[key][0]], places[key][1]) for item, key in zip(media["id"], media["sha256"], strict=True)
    ]
    index = pd.DataFrame(rows, columns=["id", "part", "row"]).astype({"id": "str", "part": "str", "row": "int64"})
    write_table(job.folder / "index.parquet", index, "index")


def _embed(job: Job, cache: VectorCache, locations: dict[str, str]) -> None:
    from radlock.embed.runner import Runner

    runner, keys = Runner(job, job.config.device), list(locations)
    job.say(f"embedding {len(keys):,} images on {runner.device_name}")
    files = [(job.resolve(location), sha256) for sha256, location in locations.items()]
    batches, stored, done = [], 0, 0
    for by_member in runner.images(files, job.order["encoder"]["precision"]):
        batches.append(by_member)
        done += len(by_member[0])
        job.progress(done, len(keys), "images")
        if done - stored >= _IMAGES_PER_PART or done == len(keys):
            vectors = [np.concatenate(member) for member in zip(*batches, strict=True)]
            cache.add(keys[stored:done], vectors, device=runner.device_name)
            batches, stored = [], done
