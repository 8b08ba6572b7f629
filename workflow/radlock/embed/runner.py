"""Running a model. This module imports torch, so the stages load it only when the cache lacks something."""

from collections.abc import Iterator
from pathlib import Path

import torch

from radlock.core.errors import RadlockError, some
from radlock.core.job import Job
from radlock.embed.batches import Batches
from radlock.embed.vectors import NO_SINGLE_SPACE, Vectors
from radlock.fetch.fetched import checked_paths, fetched
from radlock.models.encoder import Encoder, load_members
from radlock.plan.decoding import Decoding
from radlock.plan.model_kinds import parse_model


def choose_device(asked: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked == "auto":
        return next(name for name, there in available.items() if there)
    if not available[asked]:
        raise RadlockError(f"device={asked} was asked for, but torch {torch.__version__} finds no such device.")
    return asked


def configure_torch(threads: int) -> None:
    torch.set_num_threads(threads)
    # TF32 would make float32 results depend on the GPU.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False


class Runner:
    def __init__(self, job: Job, device: str) -> None:
        self.job, self.device = job, choose_device(device)
        configure_torch(job.threads)
        self.members = load_members(parse_model(job.order["model"]), checked_paths(fetched(job, "model")))
        for member in self.members:
            member.encoder.to(self.device)
        self.device_name = torch.cuda.get_device_name() if self.device == "cuda" else self.device

    @property
    def encoder(self) -> Encoder:
        if len(self.members) > 1:
            raise RadlockError(f"{self.job.name}: {NO_SINGLE_SPACE}")
        return self.members[0].encoder

    def texts(self, texts: list[str]) -> Vectors:
        """For work that needs one embedding space, and so cannot take an ensemble."""
        return self._texts(self.encoder, texts)

    def texts_by_member(self, texts: list[str]) -> list[Vectors]:
        return [self._texts(member.encoder, texts) for member in self.members]

    def images(self, files: list[tuple[Path, str]], precision: str) -> Iterator[list[Vectors]]:
        """A batch at a time, with a matrix per member."""
        job, done = self.job, 0
        encoders, decoding = [member.encoder for member in self.members], Decoding(**job.order["encoder"]["decoding"])
        batches = Batches(encoders, decoding, self.device, precision, job.config.batch_size, job.threads, job.say)
        advice = " Its activations may exceed float16's range: try bfloat16." if precision == "float16" else ""
        for by_member in batches.embed(files):
            names = [str(path) for path, _ in files[done : done + len(by_member[0])]]
            done += len(names)
            yield [self._checked(vectors, names, advice) for vectors in by_member]

    @torch.inference_mode()
    def _texts(self, encoder: Encoder, texts: list[str]) -> Vectors:
        return self._checked(torch.stack([encoder.embed_text(text) for text in texts]), texts)

    def _checked(self, vectors: torch.Tensor, names: list[str], advice: str = "") -> Vectors:
        vectors = vectors.float().cpu()
        usable = (vectors.isfinite().all(dim=1) & vectors.any(dim=1)).tolist()
        if bad := [name for name, fine in zip(names, usable, strict=True) if not fine]:
            raise RadlockError(
                f"{self.job.name}: the model gave a non-finite or zero embedding for {some(bad)}.{advice}"
            )
        return vectors.numpy()
