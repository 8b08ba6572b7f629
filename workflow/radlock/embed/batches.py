"""Image files through one or several encoders: threads decode the next batches while the device works on this one."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from radlock.core.errors import RadlockError
from radlock.imaging.decode import UndecodableError, decode, read_pinned, undecodable
from radlock.models.encoder import Encoder
from radlock.models.preparation import Preparation
from radlock.plan.decoding import Decoding

Prepared = dict[Preparation, torch.Tensor]


@dataclass
class Batches:
    encoders: list[Encoder]
    decoding: Decoding
    device: str
    precision: str
    size: int
    """Halved for good whenever the device runs out of memory."""
    threads: int
    say: Callable[[str], None]

    def embed(self, files: list[tuple[Path, str]]) -> Iterator[list[torch.Tensor]]:
        """For each batch in order, a float32 matrix per encoder."""
        remaining, ahead = iter(files), 2 * max(self.size, self.threads)
        pending: deque[Future[Prepared]] = deque()
        with ThreadPoolExecutor(self.threads) as pool:
            while True:
                pending.extend(pool.submit(self._prepare, *file) for file in islice(remaining, ahead - len(pending)))
                if not pending:
                    return
                if vectors := self._attempt([future.result() for future in islice(pending, self.size)]):
                    for _ in range(len(vectors[0])):
                        pending.popleft()
                    yield vectors

    def _prepare(self, path: Path, sha256: str) -> Prepared:
        try:
            image = decode(read_pinned(path, sha256), self.decoding)
        except UndecodableError as error:
            raise undecodable(path, error) from None
        return {each: each.pixels(image) for each in {encoder.preparation for encoder in self.encoders}}

    def _attempt(self, images: list[Prepared]) -> list[torch.Tensor] | None:
        try:
            return self._forward(images)
        except RuntimeError as error:
            # MPS has no exception of its own for this.
            if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                raise
        # Only out here is the traceback gone, and with it the failed pass's tensors.
        if len(images) == 1:
            raise RadlockError(f"{self.device} ran out of memory on a single image. Free it, or use device=cpu.")
        self.size = len(images) // 2
        self.say(f"out of memory; going on with batches of {self.size}")
        torch.cuda.empty_cache()
        return None

    @torch.inference_mode()
    def _forward(self, images: list[Prepared]) -> list[torch.Tensor]:
        inputs = {each: each.finish(self._upload([image[each] for image in images])) for each in images[0]}
        reduced = self.precision != "float32"
        with torch.autocast(self.device, getattr(torch, self.precision), reduced):
            # Where it cannot give a precision, torch only warns, and works in float32.
            if reduced and not torch.is_autocast_enabled(self.device):
                raise RadlockError(f"The plan asks for {self.precision}, which this {self.device} device lacks.")
            outputs = [encoder.embed_images(inputs[encoder.preparation]) for encoder in self.encoders]
        return [output.float().cpu() for output in outputs]

    def _upload(self, pixels: list[torch.Tensor]) -> torch.Tensor:
        pinned = self.device == "cuda"
        batch = torch.empty((len(pixels), *pixels[0].shape), dtype=pixels[0].dtype, pin_memory=pinned)
        return torch.stack(pixels, out=batch).to(self.device, non_blocking=pinned)
