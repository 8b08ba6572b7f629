"""Decode an image to 8-bit grey or RGB. A file that will not decode is an error, never a blank picture."""

import hashlib
import io
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from radlock.core.errors import RadlockError
from radlock.plan.decoding import Decoding

MAX_PIXELS = 150_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
_BITS_PER_SAMPLE, _PHOTOMETRIC, _WHITE_IS_ZERO = 258, 262, 0


class UndecodableError(Exception):
    """Why the bytes are not a usable image."""


def decode(content: bytes, decoding: Decoding) -> Image.Image:
    image = _dicom(content, decoding) if content[128:132] == b"DICM" else _picture(content)
    return _equalised(image) if decoding.equalise else image


def _dicom(content: bytes, decoding: Decoding) -> Image.Image:
    from radlock.imaging import dicom  # Slow to import, and most datasets have no need of it.

    try:
        return Image.fromarray(dicom.pixels(content, decoding, MAX_PIXELS))
    except dicom.DicomError as error:
        raise UndecodableError(str(error)) from None


def _equalised(image: Image.Image) -> Image.Image:
    """OpenCV's rule, which spreads the levels after the darkest. Pillow's own gives other values."""
    grey = image.convert("L")
    counts = np.array(grey.histogram())
    brighter = np.maximum(counts.cumsum() - counts[counts > 0][0], 0)
    return grey.point(np.rint(brighter * 255 / brighter[-1]).astype(int).tolist()) if brighter[-1] else grey


def _sixteen_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which leaves a white picture. Nor does it heed these TIFF tags."""
    tags = getattr(image, "tag_v2", {})
    white = 2 ** tags.get(_BITS_PER_SAMPLE, (16,))[0] - 1
    scaled = ((np.asarray(image).astype(np.uint32) * 255 + white // 2) // white).astype(np.uint8)
    return Image.fromarray(255 - scaled if tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO else scaled)


def _picture(content: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(content))
        if image.width * image.height > MAX_PIXELS:
            raise UndecodableError(f"it has over {MAX_PIXELS:,} pixels")
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            raise UndecodableError("it holds several frames")
        image.load()
    except UnidentifiedImageError:
        raise UndecodableError("it is not a DICOM, PNG, JPEG or TIFF image") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UndecodableError(str(error)) from None
    if image.mode.startswith("I;16"):
        return _sixteen_bit(image)
    if image.mode in {"I", "F"}:
        raise UndecodableError("its 32-bit pixels have no defined range")
    return image if image.mode in {"L", "RGB"} else image.convert("L" if image.mode in {"1", "LA"} else "RGB")


def read_pinned(path: Path, sha256: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise RadlockError(f"{path}: cannot be read: {error.strerror}.") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise RadlockError(
            f"{path}: no longer matches its pinned hash {sha256}. Restore it, or delete it if it is cached."
        )
    return content


def undecodable(path: Path, error: UndecodableError) -> RadlockError:
    return RadlockError(
        f"{path}: will not decode: {error}. Mend the file, or count it as an exclusion with 'bad_images: exclude'."
    )
