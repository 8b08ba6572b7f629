"""The embed job: one shard's images under one model. It reads ids and pixels, and nothing else."""

import numpy as np
import pandas as pd

from radlock.core.errors import RadlockError
from radlock.core.files import locked
from radlock.core.hashing import digest, short_digest
from radlock.core.job import Job
from radlock.core.parquet import read_metadata, read_table, write_table
from radlock.embed.vectors import VectorCache
from radlock.plan.model_kinds import parse_model
from radlock.plan.models import DualEncoder
from radlock.plan.volumes import Volumes

# The most work that a killed job can lose.
_IMAGES_PER_PART = 4096
_VOLUMES_PER_PART = 64


def run(job: Job) -> None:
    media = read_table(job.input("media") / "media.parquet", "media")
    media = media[media["decodes"]]
    _require_same_shape(job, "volume" in media)
    media = media.assign(key=_keys(media))
    locations = dict(zip(media["key"], media["location"], strict=True))
    cache = VectorCache(job, "images")
    # Another study that wants the same images waits, and then finds them.
    with locked(cache.folder / short_digest(sorted(locations))):
        places = cache.index(set(locations))
        if missing := {key: location for key, location in locations.items() if key not in places}:
            _embed(job, cache, missing, media)
            places = cache.index(set(locations))
    parts = {part: job.refer(part) for part, _ in places.values()}
    job.facts["images_embedded"] = len(missing)
    job.facts["devices"] = sorted({read_metadata(part, "embeddings")["device"] for part in parts})
    rows = [(item, parts[places[key][0]], places[key][1]) for item, key in zip(media["id"], media["key"], strict=True)]
    index = pd.DataFrame(rows, columns=["id", "part", "row"]).astype({"id": "str", "part": "str", "row": "int64"})
    write_table(job.folder / "index.parquet", index, "index")


def _require_same_shape(job: Job, has_volumes: bool) -> None:
    model, shapes = parse_model(job.order["model"]), {False: "2D images", True: "volumes"}
    if isinstance(model, DualEncoder) and model.reads_volumes != has_volumes:
        raise RadlockError(
            f"{job.name}: a model of kind '{model.kind}' reads {shapes[model.reads_volumes]}, "
            f"and this dataset holds {shapes[has_volumes]}."
        )


def _keys(media: pd.DataFrame) -> list[str]:
    """A volume's voxels depend on how it is read, as well as on its bytes."""
    if "volume" not in media:
        return list(media["sha256"])
    return [digest(list(pair)) for pair in zip(media["sha256"], media["volume"], strict=True)]


def _embed(job: Job, cache: VectorCache, locations: dict[str, str], media: pd.DataFrame) -> None:
    from radlock.embed.runner import Runner

    runner, keys = Runner(job, job.config.device), list(locations)
    job.say(f"embedding {len(keys):,} images on {runner.device_name}")
    files = [(job.resolve(location), key) for key, location in locations.items()]
    precision = job.order["encoder"]["precision"]
    if "volume" in media:
        from radlock.embed.volumes import embed_volumes

        rows = zip(media["key"], media["sha256"], media["volume"], strict=True)
        sources = {key: (sha256, Volumes.model_validate_json(text)) for key, sha256, text in rows}
        embedded, per_part = embed_volumes(runner, files, sources, precision), _VOLUMES_PER_PART
    else:
        embedded, per_part = runner.images(files, precision), _IMAGES_PER_PART
    batches, stored, done = [], 0, 0
    for by_member in embedded:
        batches.append(by_member)
        done += len(by_member[0])
        job.progress(done, len(keys), "images")
        if done - stored >= per_part or done == len(keys):
            vectors = [np.concatenate(member) for member in zip(*batches, strict=True)]
            cache.add(keys[stored:done], vectors, device=runner.device_name)
            batches, stored = [], done
