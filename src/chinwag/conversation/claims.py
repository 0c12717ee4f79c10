"""Reads what a reply says that the bot has done, or has arranged to do."""

import re
from enum import Flag, auto


class Deed(Flag):
    LOOK_UP = auto()
    REMIND = auto()
    NOTIFY = auto()
    SAVE = auto()
    DELETE = auto()
    REACT = auto()
    SEND = auto()
    MODERATE = auto()
    DRAW = auto()
    RUN = auto()
    # For a tool of somebody else's, whose effects we cannot know.
    ANY = LOOK_UP | REMIND | NOTIFY | SAVE | DELETE | REACT | SEND | MODERATE | DRAW | RUN


_DID = (
    r"(?:\bi(?:'ve| have)?|(?:^|[.!] )(?:done|ok|okay|sure|alright)[,.!:]|^just)"
    r"(?: (?:just|now|already|also|successfully|quickly|gone ahead and|went ahead and))* "
)
_WILL = r"\bi(?:'ll| will)(?: be sure to| make sure to)? "
_IS = r" (?:(?:has|have) (?:now )?been |is (?:now )?|was )?(?:successfully )?"
_SOON = r"[^.!?]{0,60}"
_CLAIMS = {
    Deed.LOOK_UP: rf"{_DID}(?:searched|googled|browsed|fetched|looked (?:it|that|this|them) up|looked up"
    r"|(?:did|ran|performed) an? (?:quick |web )*(?:search|whois|lookup)"
    r"|(?:checked|read|visited|opened) (?:online|(?:the|that|your) (?:web|site|link|url|page|forecast|weather)))"
    r"|\baccording to my (?:web )?search|\bmy (?:web )?search (?:shows|showed|found|says|turned up)",
    Deed.REMIND: rf"{_WILL}remind you(?! that| of| again)|{_DID}(?:set|created|added|made|cancell?ed|scheduled){_SOON}"
    rf"\b(?:reminder|timer|alarm|task)|{_DID}scheduled|(?:^|\b(?:your|the) )(?:reminder|timer|alarm){_IS}"
    r"(?:set|created|scheduled|cancell?ed)\b",
    Deed.NOTIFY: rf"{_WILL}(?:let you know|notify you|ping you|alert you|tell you|message you) "
    r"(?:when|as soon as|once)\b(?! you\b)",
    Deed.SAVE: rf"{_DID}(?:saved|stored|recorded|bookmarked) (?:it|that|this|your|the)\b|^saved[.!]",
    Deed.DELETE: rf"{_DID}(?:deleted|redacted|erased|wiped|(?:removed|cleared){_SOON}\b(?:message|reply|memor|history))"
    rf"|^(?:(?:the |my |that )?(?:last )?(?:message|reply){_IS})?(?:deleted|redacted)[.!]",
    Deed.REACT: rf"{_DID}(?:reacted|added an? {_SOON}reaction)",
    Deed.SEND: rf"{_DID}(?:sent|emailed|messaged|pinged|notified|forwarded|posted|left (?:\w+ )?an? (?:note|message))\b"
    rf"|{_WILL}(?:tell|let) (?!you\b)\w+ (?:know )?(?:when|next time)|^(?:message|note|email){_IS}sent\b",
    Deed.MODERATE: rf"{_DID}(?:kicked|banned|unbanned|muted|quieted|opped|voiced|invited|joined #"
    r"|(?:changed|set|updated) the (?:channel(?:'s)? )?(?:topic|mode))",
    Deed.DRAW: rf"{_DID}(?:generated|drawn|drew|rendered|created|made){_SOON}\b(?:image|picture|video|meme)\b",
    Deed.RUN: rf"{_DID}(?:executed|restarted|rebooted|installed|deployed|(?:ran|run|tested) (?:it|(?:the|your|that) "
    r"(?:code|script|command|test)))",
}
_PATTERNS = {deed: re.compile(pattern, re.MULTILINE) for deed, pattern in _CLAIMS.items()}
_QUOTED = re.compile(r'"[^"\n]{0,500}"|“[^”\n]{0,500}”')
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|wish|had|should|shall|could|would|when|until|once|suppose) $")


def claimed(text: str) -> Deed:
    said = _QUOTED.sub("", text.lower().replace("’", "'"))
    deeds = Deed(0)
    for deed, pattern in _PATTERNS.items():
        if any(not _SUPPOSED.search(said, max(0, at.start() - 10), at.start()) for at in pattern.finditer(said)):
            deeds |= deed
    return deeds
