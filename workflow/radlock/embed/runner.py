"""Running an encoder. This module imports torch, so the stages load it only when the cache lacks something."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import torch

from radlock.core.errors import RadlockError, some
from radlock.core.job import Job
from radlock.embed.vectors import Vectors
from radlock.fetch.fetched import checked_paths, fetched
from radlock.imaging.decode import UndecodableError, decode, read_pinned, undecodable
from radlock.models.encoder import Encoder
from radlock.plan.decoding import Decoding
from radlock.plan.model_kinds import parse_model


def choose_device(asked: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked == "auto":
        return next(name for name, there in available.items() if there)
    if not available[asked]:
        raise RadlockError(f"device={asked} was asked for, but torch {torch.__version__} finds no such device.")
    return asked


class Runner:
    def __init__(self, job: Job, device: str) -> None:
        self.job, self.device = job, choose_device(device)
        torch.set_num_threads(job.threads)
        # TF32 would make float32 results depend on the GPU.
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        spec = parse_model(job.order["model"])
        self.encoder: Encoder = spec.module().load(spec, checked_paths(fetched(job, "model")))
        self.encoder.network.eval().to(self.device)
        self.device_name = torch.cuda.get_device_name() if self.device == "cuda" else self.device

    @torch.inference_mode()
    def texts(self, texts: list[str]) -> Vectors:
        return self._checked(torch.stack([self.encoder.embed_text(text) for text in texts]), texts)

    def images(self, files: list[tuple[Path, str]], precision: str) -> Iterator[Vectors]:
        """A batch at a time, while threads decode the next."""
        size, remaining = self.job.config.batch_size, iter(files)
        pending: deque[Future[torch.Tensor]] = deque()
        with ThreadPoolExecutor(self.job.threads) as pool:
            for start in range(0, len(files), size):
                pending.extend(pool.submit(self._prepare, *file) for file in islice(remaining, 2 * size - len(pending)))
                names = [str(path) for path, _ in files[start : start + size]]
                batch = torch.stack([pending.popleft().result() for _ in names])
                with (
                    torch.inference_mode(),
                    torch.autocast(self.device, getattr(torch, precision), precision != "float32"),
                ):
                    vectors = self.encoder.embed_images(batch.to(self.device))
                yield self._checked(vectors, names)

    def _prepare(self, path: Path, sha256: str) -> torch.Tensor:
        try:
            return self.encoder.prepare(
                decode(read_pinned(path, sha256), Decoding(**self.job.order["encoder"]["decoding"]))
            )
        except UndecodableError as error:
            raise undecodable(path, error) from None

    def _checked(self, vectors: torch.Tensor, names: list[str]) -> Vectors:
        vectors = vectors.float().cpu()
        usable = (vectors.isfinite().all(dim=1) & vectors.any(dim=1)).tolist()
        if bad := [name for name, fine in zip(names, usable, strict=True) if not fine]:
            raise RadlockError(f"{self.job.name}: the model gave a non-finite or zero embedding for {some(bad)}.")
        return vectors.numpy()
