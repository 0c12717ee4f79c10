"""Decodes and encodes pictures. These block, so call them through `asyncio.to_thread`."""

import io
import struct
from typing import TYPE_CHECKING

from chinwag.core.errors import ChinwagError

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_BYTES = 10_000_000
MOST_PIXELS = 25_000_000
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP")
# By EXIF orientation. Pillow's `exif_transpose` writes all the tags anew, and fails if any one is damaged.
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


def decode(data: bytes, within: int = 4096) -> "Image":
    """Decode a picture to upright, opaque RGB of at most `within` pixels a side.

    Of an animation it takes the first frame. It raises `ChinwagError` for a file that is too large or unreadable.
    """
    from PIL import ExifTags, Image

    if len(data) > MOST_BYTES:
        raise ChinwagError(f"That picture is larger than {MOST_BYTES // 10**6} MB.")
    too_many = ChinwagError(f"That picture has more than {MOST_PIXELS // 10**6} million pixels.")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:
                raise too_many
            turn = _TURNS.get(file.getexif().get(ExifTags.Base.Orientation, 1))
            # `convert` would clip 16-bit greys to white.
            picture = file.point(lambda grey: grey / 257).convert("L") if file.mode == "I;16" else file
            picture.thumbnail((within, within))
            if turn:
                picture = picture.transpose(Image.Transpose[turn])
            picture = picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_many from None
    except (OSError, ValueError, SyntaxError, struct.error):
        raise ChinwagError(f"That is not a picture that I can read ({', '.join(FORMATS)}).") from None
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def encode(picture: "Image") -> bytes:
    """Encode a picture as JPEG, with no metadata."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()


def as_jpeg(data: bytes, within: int = 4096) -> bytes:
    """Convert a picture in any of `FORMATS` to a JPEG of at most `within` pixels a side."""
    return encode(decode(data, within))
