"""What a page may load: its own style, pictures beside it, and pictures on the upload host."""

import base64
import hashlib
import re
from urllib.parse import unquote, urlsplit

_ENDING = r"\.(?:jpe?g|png|gif|webp)"
_PICTURE = rf"[\w-][\w.-]*{_ENDING}"


def style_source(style: str) -> str:
    """Return the hash by which a Content-Security-Policy allows one inline style sheet."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}'"


def content_policy(upload_url: str, style: str) -> str:
    """Return a page's Content-Security-Policy. `style` is the source that it allows for styles."""
    pictures = f"'self' data: {_origin(upload_url)}".strip()
    return f"default-src 'none'; style-src {style}; img-src {pictures}; base-uri 'none'; form-action 'none'"


def picture_source(url: str, base: str, upload_url: str) -> str | None:
    """Return the `src` for the picture at `url`, or None if a page may not show it."""
    name = url.removeprefix(f"{base}/") if base else url
    if re.fullmatch(_PICTURE, name, re.ASCII | re.IGNORECASE):
        return name
    # The setting names the host's upload form, and its files lie elsewhere on that host.
    uploaded = rf"{re.escape(_origin(upload_url))}/[\w.~%:/+=@-]+{_ENDING}"
    plain = re.fullmatch(uploaded, url, re.ASCII | re.IGNORECASE) and ".." not in unquote(url)
    return url if upload_url and plain else None


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}" if url else ""
