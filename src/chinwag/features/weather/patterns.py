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
    forecasts app apps api bot command tool data station stations talk wise lol sure
    in on at for of from by near over vs versus between during until after before around next last later soon please
    update updates warning warnings alert alerts advisory news info check channel radar map maps model models balloon
    balloons vane man conditions patterns history control delay delays thanks
    celsius fahrenheit metric imperial hourly daily weekly morning afternoon evening spring summer autumn fall winter
    monday tuesday wednesday thursday friday saturday sunday christmas
    january february march april may june july august september october november december"""
_NAME = rf"(?!(?:{'|'.join(_TALK.split())})\b(?!-))[^\s,?!:;]+"
_CAPITAL = rf"(?-i:(?![a-z])){_NAME}"
_PLACE = "|".join(
    (
        rf"(?:(?:new|san|santa|los|las|saint|st\.?) )?{_NAME}(?: (?=[a-z]{{2}}\b){_NAME})?",  # new york, leeds uk
        rf"{_CAPITAL}(?: (?:(?:de|del|la|am|es|upon) )?{_CAPITAL}){{1,4}}",  # Rio de Janeiro
        rf"{_NAME}(?: {_NAME}){{0,2}}(?:, ?{_NAME}(?: {_NAME})?){{1,2}}",  # ann arbor, michigan
        rf"{_NAME}(?: {_NAME}){{0,2}}(?:, ?[a-z]{{2}}|(?-i: (?:OR|ME|IN|ON)))",  # States that are also words.
    )
)
# One word, or several that capitals or a comma mark as a place, and none of them talk. What fails this goes to the
# model, which has the same tools, so a doubtful line is left to it.
SPOKEN = rf"(?:clear|(?:(?:set|in|for|at|near) )?(?:{_PLACE})\??)?\s*$"


def place_in(text: str) -> str:
    """The place that the words name. Empty means the asker's own."""
    if len(text) > LONGEST:
        raise ChinwagError(f"A place's name may have {LONGEST} characters, and that has {len(text):,}.")
    name = _PADDING.sub("", one_line(text, LONGEST)).strip(" ?!.,\"'<>")
    return "" if _OWN_PLACE.fullmatch(name) else name
