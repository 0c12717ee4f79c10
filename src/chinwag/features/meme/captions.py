"""Draws captions on a picture. This blocks, so call it through `asyncio.to_thread`."""

from dataclasses import dataclass
from functools import cache

from PIL import Image, ImageDraw

from chinwag.features.meme.fonts import Lettering, clusters, load
from chinwag.features.meme.request import MemeRequest
from chinwag.runtime.media import pictures

# Pixels of the longer side.
SMALLEST, LARGEST = 800, 1280
# A thinner picture gets black bars, to leave room for words.
LEAST_SHAPE = 0.45
# Shares of the font's size.
OUTLINE, LEADING = 0.06, 0.16
# Text is measured once, at this size, and scaled.
_MEASURE = 200
_SMALLEST_TYPE = 10


@dataclass(frozen=True)
class Block:
    """A caption that has been fitted to a box."""

    lettering: Lettering
    size: int
    lines: tuple[str, ...]
    # How far the caption's ink reaches from the baseline, in pixels.
    above: float
    below: float

    @property
    def pitch(self) -> float:
        return self.above + self.below + LEADING * self.size

    @property
    def height(self) -> float:
        return len(self.lines) * self.pitch - LEADING * self.size


def letterings(request: MemeRequest) -> list[Lettering]:
    """Raises `ChinwagError` if a caption can't be drawn."""
    font = request.font or ("thin" if request.top else "thick")
    written = [Lettering(caption, font) for caption in request.captions]
    return [one.capitals(font) for one in written] if font == "thick" else written


def draw(data: bytes, request: MemeRequest) -> bytes:
    """A JPEG. The first caption goes at the top and the second at the bottom, or all in a band above."""
    picture = _canvas(pictures.decode(data, LARGEST))
    return pictures.encode((_under_a_band if request.top else _overlaid)(picture, letterings(request)))


def fit(lettering: Lettering, width: float, height: float, largest: float) -> Block:
    """The largest type that fits, in lines of even length. A word is broken only to save the type from being tiny."""

    @cache
    def measure(text: str) -> float:
        runs = lettering.runs(text)
        return sum(load(face, _MEASURE).getlength(run, direction=way) for face, run, way in runs) / _MEASURE

    inks = [load(face, _MEASURE).getbbox(run, anchor="ls") for face, run, _ in lettering.runs(lettering.text)]
    above = max([0.5, *(-ink[1] / _MEASURE for ink in inks)])
    below = max([0, *(ink[3] / _MEASURE for ink in inks)])

    def wrap(room: float) -> list[str]:
        lines, left = [""], room
        for word in lettering.text.split():
            gap = " "
            for piece in [word] if measure(word) <= room else clusters(word):
                if lines[-1] and measure(gap) + measure(piece) > left:
                    lines.append("")
                    left = room
                gap = gap if lines[-1] else ""
                lines[-1] += gap + piece
                left, gap = left - measure(gap) - measure(piece), ""
        return lines

    def block(size: int, room: float) -> Block:
        return Block(lettering, size, tuple(wrap(room)), above * size, below * size)

    widest = max(map(measure, lettering.text.split()), default=0)
    size = round(largest)
    if widest * size > width >= widest * size / 2.5:
        size = int(width / widest)
    while size > _SMALLEST_TYPE:
        tried = block(size, width / size)
        # Letters that were measured apart may be wider once they are shaped together.
        if tried.height <= height and max(map(measure, tried.lines)) * size <= width * 1.02:
            break
        size -= max(1, size // 24)
    room = width / size
    count = len(wrap(room))
    while room * 0.97 >= widest > 0 and len(wrap(room * 0.97)) == count:
        room *= 0.97
    return block(size, room)


def _canvas(picture: Image.Image) -> Image.Image:
    if (scale := SMALLEST / max(picture.size)) > 1:
        size = (round(picture.width * scale), round(picture.height * scale))
        picture = picture.resize(size, Image.Resampling.LANCZOS)
    least = round(max(picture.size) * LEAST_SHAPE)
    canvas = Image.new("RGB", (max(picture.width, least), max(picture.height, least)))
    canvas.paste(picture, ((canvas.width - picture.width) // 2, (canvas.height - picture.height) // 2))
    return canvas


def _overlaid(picture: Image.Image, captions: list[Lettering]) -> Image.Image:
    width, height = picture.size
    margin = 0.04 * min(width, height)
    for at_bottom, caption in enumerate(captions):
        block = fit(caption, width * 0.92, height * 0.27, min(width, height) / 6.5)
        _write(picture, block, height - margin - block.height if at_bottom else margin, outlined=True)
    return picture


def _under_a_band(picture: Image.Image, captions: list[Lettering]) -> Image.Image:
    width, height = picture.size
    margin, room = round(width * 0.04), (width * 0.92, width * 0.3)
    captions = [caption for caption in captions if caption.text]
    size = min((fit(caption, *room, width / 13).size for caption in captions), default=0)
    blocks = [fit(caption, *room, size) for caption in captions]
    band = margin + sum(round(block.height) + margin for block in blocks)
    page = Image.new("RGB", (width, band + height), "white")
    page.paste(picture, (0, band))
    top = margin
    for block in blocks:
        _write(page, block, top, outlined=False)
        top += round(block.height) + margin
    return page


def _write(picture: Image.Image, block: Block, top: float, outlined: bool) -> None:
    pen = ImageDraw.Draw(picture)
    # All of the outline comes first, or it would cut into the letters beside it.
    coats = [("black", max(2, round(block.size * OUTLINE))), ("white", 0)] if outlined else [("black", 0)]
    for colour, stroke in coats:
        for number, line in enumerate(block.lines):
            runs = [(load(face, block.size), text, way) for face, text, way in block.lettering.runs(line)]
            widths = [font.getlength(text, direction=way) for font, text, way in runs]
            x, y = (picture.width - sum(widths)) / 2, top + block.above + number * block.pitch
            for (font, text, way), width in zip(runs, widths, strict=True):
                pen.text((x, y), text, colour, font, "ls", direction=way, stroke_width=stroke)
                x += width
