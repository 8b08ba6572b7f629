"""How a dataset's files become 8-bit pixels, before any model's own preprocessing."""

from radlock.core.spec import Spec


class Decoding(Spec):
    """How DICOM files become 8-bit pixels."""
