"""How a decoded image becomes a model's square input."""

from typing import Literal

from pydantic import Field

from radlock.core.spec import Spec


class Preprocess(Spec):
    """Resizing in 8 bits with Pillow. A model that reads another size then resizes the square again."""

    fit: Literal["pad", "squash"]
    """`pad` keeps the aspect ratio and centres the image on black; `squash` stretches it."""
    size: int = Field(ge=1, le=8192)
    """The square's side, in pixels."""
    filter: Literal["lanczos", "bicubic", "bilinear", "nearest"]
    """Pillow's resampling filter."""
    antialias: bool | None = None
    """For `chexzero` and `clear`: whether the second, bicubic resizing is antialiased."""
