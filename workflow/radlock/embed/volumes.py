"""Volumes through a model. This module imports torch, so the stage loads it only when the cache lacks something."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

from radlock.embed.batches import Batches, Prepared
from radlock.embed.runner import Runner
from radlock.embed.vectors import Vectors
from radlock.imaging.decode import UndecodableError, undecodable
from radlock.imaging.volume import read_volume
from radlock.plan.decoding import Decoding
from radlock.plan.volumes import Volumes

# Less than one of CT-CLIP's inputs. A batch size that suits radiographs would need hundreds of gigabytes.
_VOXELS_PER_BATCH = 1 << 24


@dataclass
class _VolumeBatches(Batches):
    sources: dict[str, tuple[str, Volumes]]
    """By key in the cache, the file's hash and how to read it."""

    def _prepare(self, path: Path, key: str) -> Prepared:
        try:
            volume: Any = read_volume(path, *self.sources[key])
        except UndecodableError as error:
            raise undecodable(path, error) from None
        return {each: each.pixels(volume) for each in {encoder.preparation for encoder in self.encoders}}


def embed_volumes(
    runner: Runner, files: list[tuple[Path, str]], sources: dict[str, tuple[str, Volumes]], precision: str
) -> Iterator[list[Vectors]]:
    """A batch at a time, with a matrix per member. One thread reads, so one volume is at its full size at a time."""
    encoders: list[Any] = [member.encoder for member in runner.members]
    fitting = _VOXELS_PER_BATCH // max(prod(encoder.preparation.shape) for encoder in encoders)
    size, done = max(1, min(runner.job.config.batch_size, fitting)), 0
    batches = _VolumeBatches(encoders, Decoding(), runner.device, precision, size, 1, runner.job.say, sources)
    for by_member in batches.embed(files):
        names = [str(path) for path, _ in files[done : done + len(by_member[0])]]
        done += len(names)
        yield [runner._checked(vectors, names) for vectors in by_member]
