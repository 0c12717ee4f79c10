"""Reads requests for clips: which words are one, and the links and speech in them."""

import re

from chinwag.core.text import one_line
from chinwag.text.checks.claims import COURTESIES

LONGEST_PROMPT = 4000
_LINK = re.compile(r"(?:https?://|\bwww\.)[^\s<>\"`]*", re.IGNORECASE)
_PICTURE = r"https?://[^\s/?#]+/[^\s?#]*\.(?:jpe?g|png|gif|webp|bmp)\b"
_SPEECH = re.compile(r'(?<!\w)["“]([^"“”]+)["”]')

# People who name a program or a part of a page want to be told how.
_NO_SOFTWARE = (
    r"(?!.*\b(?:ffmpeg|css|html|svg|javascript|jquery|matplotlib|manim|imagemagick|blender|div|tutorial|how (?:do|can)"
    r"|(?:in|with|using) (?:python|js|react|unity|godot|obs|premiere|after effects|powerpoint))\b)"
)
_A_THING = r"(?:an?|the|this|that|my|our|me|some|two|three|\d+)\s"
SPOKEN_ANIMATE = rf"{_NO_SOFTWARE}(?:{_A_THING}|{_PICTURE})"
SPOKEN_VIDEO = rf"{_NO_SOFTWARE}(?:an?\s|{_PICTURE})"
DEMAND = (
    rf"^{_NO_SOFTWARE}{COURTESIES}(?:animate\s+(?:{_A_THING}|{_PICTURE}|(?:it|this|that)\W*$)"
    r"|(?:make|generate|create|render|produce)\s+(?:(?:me|us)\s+)?(?:an?|another|one more)\s+"
    r"(?:(?!(?:of|for|about|to|on|with)\s)[\w-]+\s+){0,3}(?:video|clip|animation)"
    r"(?:\s+(?:of|showing|where|in which|about|with|from)\b|\s*:|\W*(?:please\W*)?$))"
)


def picture_link(text: str) -> str:
    """The first link to a picture, if there is one."""
    links = (link.rstrip(".,;:!?'’”)]") for link in _LINK.findall(text))
    return next((link for link in links if re.match(_PICTURE, link, re.IGNORECASE)), "")


def without_links(text: str, limit: int = LONGEST_PROMPT) -> str:
    # Controls go first, since one could hide a link by splitting it.
    return one_line(_LINK.sub(" ", one_line(text, len(text))), limit).rstrip()


def shot(planned: str, request: str) -> str:
    """The planner's description, with any quoted words of the request that it lost."""
    planned = without_links(planned)
    quoted = dict.fromkeys(map(str.strip, _SPEECH.findall(without_links(request))))
    lost = [f'"{words}"' for words in quoted if words.casefold() not in planned.casefold()]
    return f"{planned} These exact words are in it: {' '.join(lost)}" if planned and lost else planned
