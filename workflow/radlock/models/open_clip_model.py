"""open_clip models, from a folder in its hub layout."""

from pathlib import Path
from typing import Any

import open_clip
import torch
from PIL import Image
from safetensors.torch import save_file

from radlock.core.errors import RadlockError
from radlock.core.files import write_json
from radlock.plan.models import OpenClip

_CHECKPOINTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


class OpenClipEncoder:
    def __init__(self, folder: Path) -> None:
        # Given no checkpoint, open_clip goes on with random weights.
        if not any((folder / name).is_file() for name in _CHECKPOINTS):
            raise RadlockError(f"{folder}: has neither {' nor '.join(_CHECKPOINTS)}.")
        try:
            self.network, self.transform = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
            self.tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
        except (OSError, ValueError, RuntimeError) as error:
            raise RadlockError(f"{folder}: open_clip cannot load it: {' '.join(str(error).split())[:300]}") from None
        self.logit_scale = float(self.network.logit_scale.detach().exp())

    def prepare(self, image: Image.Image) -> torch.Tensor:
        return self.transform(image)

    def embed_images(self, batch: torch.Tensor) -> torch.Tensor:
        return self.network.encode_image(batch)

    def embed_text(self, text: str) -> torch.Tensor:
        tokens = self.tokenizer([text])
        # The tokenizers cut long texts in silence. A text that fits starts the same way when given more room.
        context = tokens.shape[1]
        if not torch.equal(self.tokenizer([text], context_length=context + 1)[:, :context], tokens):
            raise RadlockError(f"The prompt '{text}' has more than the {context} tokens that the model reads.")
        return self.network.encode_text(tokens.to(self.network.logit_scale.device))[0]


def load(spec: OpenClip, files: dict[str, Path]) -> OpenClipEncoder:
    return OpenClipEncoder(files["weights"])


def simulate(spec: OpenClip, files: dict[str, Path], seed: int, datasets: Any) -> None:
    torch.manual_seed(seed)
    config: dict[str, Any] = {
        "embed_dim": 32,
        "vision_cfg": {"image_size": 64, "patch_size": 16, "width": 64, "layers": 1},
        "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1},
    }
    write_json(files["weights"] / "open_clip_config.json", {"model_cfg": config, "preprocess_cfg": {}})
    save_file(open_clip.CLIP(**config).state_dict(), files["weights"] / _CHECKPOINTS[0])
