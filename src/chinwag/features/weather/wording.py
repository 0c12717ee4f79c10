"""How people ask about the weather, and how they merely talk about it."""

import re

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line

LONGEST = 100

CLEAR = re.compile(r"(?:--)?(?:clear|unset|forget|delete|remove)(?: my (?:place|location))?\s*", re.IGNORECASE)
SET = re.compile(r"(?:--)?(?:set|save)\b(?: my (?:place|location))?(?: to\b| as\b)?\s*(?P<place>.*)", re.IGNORECASE)

_WHEN = r"today|tonight|tomorrow|(?:right )?now|this (?:week|weekend|morning|afternoon|evening)|please"
_PADDING = re.compile(rf"^(?:in|for|at|near) |(?:^|,? )(?:for )?(?:{_WHEN})\b", re.IGNORECASE)
# Models fill the argument with one of these sooner than leave it empty.
_OWN_PLACE = re.compile(
    r"(?:(?:my|your|the|asker's|user's|current|saved|default)[ _])*(?:location|place|city|town|area)"
    r"|here|home|me|outside|local|current|saved|none|null|unknown|n/a",
    re.IGNORECASE,
)
_TALK = """is isn't was wasn't are were be been has hasn't have had will won't would can can't could should does doesn't
    did didn't i i'm me my we our you your it it's its this that these they here there and or but so too very not no
    really still always never again just like as if than to with about out up outside what how why when who
    today tonight tomorrow yesterday now lately week weekend sucks sucked blows stinks rocks rules looks looked seems
    feels got gets getting turned turning keeps makes changed changes changing permitting permits good bad great fine
    awful terrible horrible lovely crazy weird perfect better worse cold hot warm wet clear report reports forecast
    forecasts app apps api bot command tool data station stations talk wise lol sure"""
_NAME = rf"(?!(?:{'|'.join(_TALK.split())})\b(?!-))[^\s,?!:;]+"
# A few words, none of them talk. After a comma, OR and ME are states. What fails this goes to the model, which
# has the same tools, so a doubtful line is left to it.
SPOKEN = rf"(?:clear|(?:(?:set|in|for) )?{_NAME}(?:(?:, ?| ){_NAME}){{0,4}}(?:, ?[a-z]{{2}}|(?-i: OR| ME))?\??)?\s*$"


def place_in(text: str) -> str:
    """The place that the words name. Empty means the asker's own."""
    if len(text) > LONGEST:
        raise ChinwagError(f"A place's name may have {LONGEST} characters, and that has {len(text):,}.")
    name = _PADDING.sub("", one_line(text, LONGEST)).strip(" ?!.,\"'<>")
    return "" if _OWN_PLACE.fullmatch(name) else name
