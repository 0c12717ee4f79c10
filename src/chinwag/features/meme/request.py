"""What somebody wants of a meme, and how the command spells it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from chinwag.core.errors import ChinwagError
from chinwag.core.text import without_controls

FONTS = ("thick", "thin", "comic")
LONGEST_CAPTION = 300

# Phones turn two hyphens into a dash.
_OPTION = re.compile(r"(?<!\S)(?:--|[—–](?=font\b|top\b))(?:font\b[\s=]*(?P<font>\S*)|(?P<name>\w\S*))", re.IGNORECASE)
_LINK = re.compile(r"<?(https?://[^\s>]+)>?(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class MemeRequest:
    # A template's name, a picture's address, or a topic.
    subject: str = ""
    captions: tuple[str, ...] = ()
    # Empty leaves the choice to the template.
    font: str = ""
    top: bool = False
    # What the picker is to make it about, where the subject doesn't say.
    brief: str = ""
    # Something to paint into it.
    picture: str = ""


def is_link(text: str) -> bool:
    return bool(_LINK.match(text))


def tidy(captions: Iterable[str]) -> tuple[str, ...]:
    """An empty caption skips a box, so only those at the end are dropped."""
    kept = [unicodedata.normalize("NFC", without_controls(" ".join(caption.split()))).strip() for caption in captions]
    while kept and not kept[-1]:
        kept.pop()
    if (longest := max(map(len, kept), default=0)) > LONGEST_CAPTION:
        raise ChinwagError(f"A caption may have {LONGEST_CAPTION} characters, and one has {longest:,}.")
    return tuple(kept)


def parse(text: str) -> MemeRequest:
    """Options come before the first bar, so that a caption can hold `--force`."""
    head, *captions = text.split("|")
    font, top = "", False
    for option in _OPTION.finditer(head):
        if option["font"] is not None:
            if (font := option["font"].lower()) not in FONTS:
                raise ChinwagError(f"--font takes one of {', '.join(FONTS)}.")
        elif option["name"].lower() == "top":
            top = True
        elif not _OPTION.sub("", head[: option.start()]).strip():
            raise ChinwagError(f"There is no option --{option['name']}: meme takes --font and --top.")
    subject = _OPTION.sub(lambda option: "" if (option["name"] or "top").lower() == "top" else option[0], head)
    subject = " ".join(subject.split())
    if link := _LINK.match(subject):
        subject, captions = link[1], [*filter(None, [link[2].strip()]), *captions]
    return MemeRequest(subject, tidy(captions), font, top)
