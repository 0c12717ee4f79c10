"""Images that a question links to. We download them, so that no provider is sent to an unchecked address."""

import asyncio
import re
from urllib.parse import unquote

from chinwag.core.errors import ChinwagError
from chinwag.llm.messages import Image
from chinwag.runtime.api.call import Call

MOST_IMAGES = 3
_LINK = re.compile(r"\b[a-z]{2,10}://(?:(?![,;|(]https?://)[^\s<>\"`])+", re.IGNORECASE)
_TO_AN_IMAGE = re.compile(r"\w+://[^/?#]*/[^?#]*\.(?:jpe?g|png|gif|webp|bmp)(?:[?#].*)?", re.IGNORECASE)
_PUNCTUATION = ".,;:!?'’”)]}*…"
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
}


def links(text: str) -> list[str]:
    found = (link.rstrip(_PUNCTUATION) for link in _LINK.findall(text))
    return list(dict.fromkeys(filter(_TO_AN_IMAGE.fullmatch, found)))


async def linked_in(call: Call, question: str) -> list[Image | str]:
    found = links(question)
    outcomes = await asyncio.gather(*(_image_or_reason(call, link) for link in found[:MOST_IMAGES]))
    if len(found) > MOST_IMAGES:
        outcomes.append(f"Only the first {MOST_IMAGES} of the {len(found)} linked images were opened.")
    return outcomes


async def _image_or_reason(call: Call, link: str) -> Image | str:
    try:
        return await _image(call, link)
    except ChinwagError as error:
        return f"You cannot see the image at {link[:200]}, so don't guess what it shows. {error}"


async def _image(call: Call, link: str) -> Image:
    if ".." in unquote(re.split(r"[?#]", link)[0]):
        raise ChinwagError("I don't open links with .. in their path.")
    response = await call.services.http.fetch(link, {"Accept": ",".join(_SIGNATURES)})
    if response.status != 200:
        raise ChinwagError(f"The site answered with HTTP {response.status}.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, response.body, re.DOTALL):
            return Image(media_type, response.body)
    raise ChinwagError("What is there is not a PNG, JPEG, GIF, WebP or BMP image.")
