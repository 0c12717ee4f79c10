"""What a player's words ask for."""

import re

_ASKING = r"^\W*(?:(?:please|now|(?:can|could|would|will) you)\W+)*"
# In a story, more things are drawn from a sheath than with a pencil.
_NO_PICTURE = (
    r"(?!(?:near|nearer|close|closer|back|up|on|upon|from|out|in|aside|forth|level)\b)"
    r"(?!(?:\S+ ){0,2}(?:swords?|blades?|daggers?|knife|bow|weapons?|steel|guns?|pistols?|wand|curtains?|bolt|breath"
    r"|water|blood|lots|straws|cards?|attention|fire)\s*(?:$|[.,;!]|(?:and|from|at|on|to)\b))"
)
DRAW = (
    rf"{_ASKING}(?:(?:draw|sketch) {_NO_PICTURE}\w"
    r"|(?:paint|make|show|give) (?:me |us )?(?:an? |the )(?:picture|image|portrait|drawing)\b)"
)
ILLUSTRATE = rf"{_ASKING}illustrate\b|\bstory ?book (?:of|about)\b|\billustrated (?:story|tale)\b"


def asks(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def out_of_character(text: str) -> bool:
    text = text.strip()
    return text.startswith("//") or (text.startswith("((") and text.rstrip(".?! ").endswith("))"))
