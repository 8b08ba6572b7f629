"""What the embed stage asks of a dual encoder."""

from typing import Protocol

import torch
from PIL import Image


class Encoder(Protocol):
    network: torch.nn.Module
    logit_scale: float

    def prepare(self, image: Image.Image) -> torch.Tensor:
        """One 8-bit grey or RGB image as the network's input. Called from several threads."""

    def embed_images(self, batch: torch.Tensor) -> torch.Tensor:
        """A row per image."""

    def embed_text(self, text: str) -> torch.Tensor:
        """One vector. Texts go in singly, so that none depends on what it was padded to match."""
