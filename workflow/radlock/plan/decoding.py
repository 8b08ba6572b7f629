"""How a dataset's files become 8-bit pixels, before any model's own preprocessing."""

from typing import Literal

from radlock.core.spec import Spec


class Decoding(Spec):
    """How DICOM files become 8-bit pixels. The steps run in this order, and MONOCHROME1 is inverted after `window`."""

    rescale: bool = True
    """Apply the file's slope and intercept, or its modality table."""
    window: bool = True
    """Apply the file's first VOI table or, if it has none, its first window."""
    bad_window: Literal["refuse", "skip"] = "refuse"
    """Whether a window that cannot be applied makes the image a bad one, or is left out."""
    scale: Literal["min_max", "max"] = "min_max"
    """`min_max` stretches each image to 0-255 and truncates. `max` multiplies by 255 over its maximum and rounds."""
    equalise: bool = False
    """Equalise the histogram of the 8-bit image. Unlike the other steps, this applies to every file format."""
