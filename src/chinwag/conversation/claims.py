"""Reads what a reply says that the bot has done, or has arranged to do."""

import re
from enum import Flag, auto


class Deed(Flag):
    LOOK_UP = auto()
    # That a reminder is pending, which a listing shows too; that one was made; that one was ended.
    REMIND = auto()
    SCHEDULE = auto()
    CANCEL = auto()
    NOTIFY = auto()
    SAVE = auto()
    DELETE = auto()
    REACT = auto()
    SEND = auto()
    MODERATE = auto()
    DRAW = auto()
    RUN = auto()
    SLEEP = auto()
    # For a tool of somebody else's, whose effects we cannot know.
    ANY = LOOK_UP | REMIND | SCHEDULE | CANCEL | NOTIFY | SAVE | DELETE | REACT | SEND | MODERATE | DRAW | RUN | SLEEP


_DID = (
    r"(?:\bi(?:'ve| have)?|(?:^|[.!] )(?:done|ok|okay|sure|alright)[,.!:]|^just)"
    r"(?: (?:just|now|already|also|successfully|quickly|gone ahead and|went ahead and))* "
)
_WILL = r"\bi(?:'ll| will)(?: be sure to| make sure to)? "
_IS = r" (?:(?:has|have) (?:now )?been |(?:is|are) (?:now )?|was )?(?:successfully )?"
_SOON = r"[^.!?]{0,60}"
_TELL_YOU = r"(?:let you know|(?:notify|ping|alert|tell|message|remind|nudge) you)"
# Without such an object, "I saved" and "I deleted" are as likely about a piece of code in the answer.
_THEIRS = (
    r"(?:(?:it|that|this)(?=[.!,]| for | to (?:my )?memory|$)|your (?:\w+ )?(?:location|place|city|note|preference))"
)
_A_MESSAGE = r"(?:message|reply|answer|memor|history|your (?:\w+ )?(?:location|place|data))"
_MODERATED = r"(?:kicked|banned|unbanned|muted|quieted|opped|voiced|invited)"
_ENTRY = r"(?:(?:^|\b(?:your|the) )(?:reminder|timer|alarm)s?|\b(?:reminder|task) #\d+)"
_NOT_IN_GENERAL = r"(?! (?:when|by|in the|with|once)\b)"
_CLAIMS = {
    Deed.LOOK_UP: rf"{_DID}(?:searched|googled|browsed|fetched|looked (?:it|that|this|them) up|looked up"
    r"|(?:did|ran|performed) an? (?:quick |web )*(?:search|whois|lookup)"
    r"|(?:checked|read|visited|opened) (?:online|(?:the|that|your) (?:web|site|link|url|page|forecast|weather)))"
    r"|\b(?:according to|based on) (?:my (?:web )?search|the (?:web )?search results)"
    r"|\bmy (?:web )?search (?:shows|showed|found|says|turned up)",
    Deed.REMIND: rf"{_WILL}remind you(?! that| again| when| once)|{_WILL}{_TELL_YOU} (?:(?:at|in) \d|in an? |tomorrow)"
    rf"|{_ENTRY}{_IS}(?:set|created|scheduled)\b{_NOT_IN_GENERAL}",
    Deed.SCHEDULE: rf"{_DID}(?:set|created|added|made|snoozed){_SOON}\b(?:reminder|timer|alarm|task)"
    rf"|{_DID}(?:re)?scheduled|^(?:reminder|task) #?\d+ (?:set|snoozed)\b",
    Deed.CANCEL: rf"(?:{_DID}|^)(?:cancell?ed{_SOON}\b(?:reminder|timer|alarm|task)"
    rf"|(?:deleted|removed|cleared){_SOON}\breminder)|{_ENTRY}{_IS}cancell?ed\b{_NOT_IN_GENERAL}",
    Deed.NOTIFY: rf"{_WILL}{_TELL_YOU} (?:when|as soon as|once|if)\b(?! (?:you|i|anything|there)\b)"
    r"|(?:^|\bi(?:'m| am) (?:now )?)watching for\b",
    Deed.SAVE: rf"{_DID}(?:saved|stored|recorded|bookmarked) {_THEIRS}|{_DID}(?:set|updated) your (?:location|place)"
    rf"|^saved[.!:]|\byour (?:location|place){_IS}(?:saved|set|updated)\b"
    rf"|{_DID}(?:(?:saved|stored|recorded) that you\b|memori[sz]ed (?:it|that|this|your)\b|updated my memor"
    rf"|(?:added|saved|stored|committed|put){_SOON} (?:(?:to|in|into) my (?:\S+ )?memor|to memory(?=[.!,]|$)))"
    rf"|(?:^|(?<=[.!] ))(?:saved memory \d|memory{_IS}(?:saved|updated)[.!:])",
    Deed.DELETE: rf"{_DID}(?:deleted|redacted|erased|wiped) (?:it|that|them)(?=[.!,]| for |$)"
    rf"|{_DID}(?:deleted|redacted|erased|wiped|removed|cleared) (?:\w+ ){{0,3}}{_A_MESSAGE}"
    rf"|(?:{_DID}forgotten|{_WILL}forget) (?:that you\b|(?:all |everything )?(?:i knew )?about you)"
    r"|\b(?:done|ok|okay|sure|alright)[,.!:] (?:i(?:'ve| have) )?forgotten(?: (?:it|that))?[.!]|^forgotten[.!]"
    rf"|^(?:(?:the |my |that )?(?:last )?(?:message|reply){_IS})?(?:deleted|redacted)[.!]",
    Deed.REACT: rf"{_DID}(?:reacted|added an? {_SOON}reaction)",
    Deed.SEND: rf"{_DID}(?:sent|emailed|messaged|pinged|notified|forwarded|posted|left (?:\w+ )?an? (?:note|message))\b"
    rf"|{_WILL}(?:tell|let) (?!you\b)\w+ (?:know )?(?:when|next time)|^(?:message|note|email){_IS}sent\b",
    Deed.MODERATE: rf"{_DID}(?:{_MODERATED}|joined #|(?:changed|set|updated) the (?:channel(?:'s)? )?(?:topic|mode))"
    rf"|^{_MODERATED} \S+$|^\S+ (?:has (?:now )?been|is now) {_MODERATED}(?: from (?:#\S+|the channel))?[.!]?$",
    Deed.DRAW: rf"{_DID}(?:generated|drawn|drew|rendered|created|made){_SOON}\b(?:image|picture|video|meme)\b",
    Deed.RUN: rf"{_DID}(?:executed|restarted|rebooted|installed|deployed|(?:ran|run|tested) (?:it(?! through the calc)"
    r"|(?:the|your|that) (?:code|script|command|test)))",
    # After the directive, which takes effect once the reply is accepted, the claim is true.
    Deed.SLEEP: rf"\A(?!\[ ?sleep).*(?:{_WILL}|\bi(?:'m| am) going to |^going to )"
    r"(?:(?:be|stay|keep) (?:quiet|silent)|(?:go to )?sleep|shut up|mute myself) for (?:the next )?(?:\d|an? hour)",
}
# Most replies claim nothing. A claim can begin only at the text's start, at a word or at a sentence's end.
_ANY_CLAIM = re.compile(rf"(?:\A|(?<!\w)(?=\S)|(?=[.!] ))(?:{'|'.join(_CLAIMS.values())})", re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]{0,500}"|“[^”\n]{0,500}”')
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|wish|had|should|shall|could|would|when|until|once|suppose) $")

COURTESIES = r"\W*(?:(?:please|pls|hey|ok|now|actually|just|can you|could you|would you|will you)\W+)*"
CANCEL_REQUEST = (
    rf"{COURTESIES}(?:cancel|delete|remove|clear|stop|drop|scrap)\b(?: (?!(?:from|in|on|for|with)\b)[\w'#]+){{0,4}} "
    r"(?:reminders?|reminding me|(?<=my )(?:scheduled |pending )?tasks?|task #?\d+)\b(?! (?:from|in) (?:this|the))"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<![ap]\.m\.) +", re.IGNORECASE)
_A_TIME = re.compile(
    r"\d|\b(?:noon|midday|midnight|to(?:day|night|morrow)|morning|afternoon|evening|o'clock|half past|quarter"
    r"|(?:second|minute|hour|day|week|month|year)s?|\w+days?|daily|hourly|weekly|monthly"
    r"|at (?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve))\b",
    re.IGNORECASE,
)
_ABOUT_A_REMINDER = re.compile(r"\b(?:remind|schedul|task|timer|alarm|ping|nudge|set\b|i['’]ll|i will)", re.IGNORECASE)


def without_times(text: str, all_of_them: bool) -> str:
    """Without the sentences that say when a reminder is due or, with `all_of_them`, that name any time or number."""

    def stays(sentence: str) -> bool:
        return not (_A_TIME.search(sentence) and (all_of_them or _ABOUT_A_REMINDER.search(sentence)))

    lines = (" ".join(filter(stays, _SENTENCE_END.split(line))) for line in text.split("\n"))
    return "\n".join(filter(None, lines))


def claimed(text: str) -> Deed:
    said = _QUOTED.sub("", text.lower().replace("’", "'"))
    deeds = Deed(0)
    for deed, pattern in _CLAIMS.items() if _ANY_CLAIM.search(said) else ():
        found = re.finditer(pattern, said, re.MULTILINE)
        if any(not _SUPPOSED.search(said, max(0, at.start() - 10), at.start()) for at in found):
            deeds |= deed
    return deeds
