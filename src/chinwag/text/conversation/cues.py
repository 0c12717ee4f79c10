"""What the words of an overheard line say about who it is for, and whether it wants an answer."""

import re
from collections.abc import Callable

from chinwag.text.conversation.addressing import listeners


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_HELLO = r"hi|hey|hello|hiya|yo|(?:good )?(?:morning|afternoon|evening|night)"
_THE_ROOM = r"(?:any|every|some) ?(?:one|body|1)|all|guys|folks|people|ppl|peeps|y'?all|chat|channel|team|there"
_LINK = _words(r"\b[a-z]{2,10}://\S+")
# Whoever is named like this need not have spoken yet.
_CALL = _words(rf"(?:(?:{_HELLO}) )?([^\W\d][\w\[\]\\`^{{|}}-]*)(?::|,)(?: |$)|@([\w\[\]\\`^{{|}}-]+)")
_NO_NAME = _words(
    rf"{_HELLO}|{_THE_ROOM}|so|ok(?:ay)?|well|but|and|also|now|then|btw|fyi|h+m+|u+[hm]+|a+h+|o+h+|er+m?|ugh|argh|wow"
    r"|y(?:es|eah?|ep|up)|no(?:pe)?|right|alright|sorry|please|pls|thanks|thx|wait|anyway|however|man|damn|lol|cool"
    r"|great|nice|sure|q|question|help|problem|error|warning|fatal|note|edit|ps|\w+(?:error|exception)"
)
# "Actually, …" calls nobody, but "emily, …" does if she is here.
_ADVERB = _words(r"\w{3,}ly")
_CHATTER = _words(
    rf"\W*(?:(?:l+o+l+|lmf?ao|rofl|(?:h[aei]){{2,}}h?|heh|h+m+|brb|bbl|afk|bye|wb|ok(?:ay)?|[:;=x]-?[dp3]"
    rf"|{_HELLO}|{_THE_ROOM})\b\W*)*+$"
)
_CORRECTION = _words(r"\*\w+(?: \w+)?$|\w+(?: \w+)?\*$|\w+ = \w+$")
_FOR_A_BOT = _words(r"\s*(?:[!.~$%][a-z]|s/.*/)")
_ASKS = _words(
    r"[?？¿؟]|\b(?:how (?:do|can|would|should) (?:i|we|you|one)|(?:any|some) ?(?:one|body) (?:here )?(?:knows?|help)"
    r"|any (?:ideas?|clues?|suggestions)|(?:where|what) (?:do|can|should) i|is there (?:a|any) way)\b"
    r"|(?:^|[,.!:] )(?:(?:what|where|why|who|when|how)(?:'s|s| is| are| does| do| did| can| would)"
    r"|(?:does|has|can|is) (?:any|some)(?:one|body)|(?:can|should|do) i|is (?:it|there))\b"
)
# It asks for somebody's presence or leave, which the bot's word cannot give.
_NO_SUBJECT = _words(
    rf"\W*(?:(?:{_HELLO}|{_THE_ROOM}|is|are|can|could|may|i|me|you|u|ask|a|question|help|please|pls|plz|here|around"
    r"|awake|alive|home|online|how|what'?s|up|doing|going|it|today)\b\W*)*+$"
)
_TO_THE_ROOM = _words(r"\b(?:(?:any|some) ?(?:one|body|1)|you (?:guys|all|folks)|any of you)\b")
_TO_ONE = _words(r"\b(?:(?:did|have|are|were|will) (?:you|u)|(?:you|u) (?:mean|tried|sure|said)|your)\b")
_LEANS_ON_TALK = _words(r"\b(?:you|u|it|that|this|those|them|then)\b|^\W*(?:and|but|so|ok|okay|or|oh)\b")
_WITHDRAWS = _words(
    r"\b(?:never ?mind|nvm|nm|forget it|wrong (?:window|channel|chan)|(?:got|found|fixed|solved) it"
    r"|(?:figured|worked) (?:it|that) out|works now)\b"
)
_COMMON = _words(r"about|after|again|anybody|anyone|could|really|should|some\w*|their|there|thin[gk]s?|w\w+ld|wh\w+")
FEWEST_WORDS = 3


def called(text: str, present: Callable[[str], bool]) -> set[str]:
    """Return the nicks that a line is meant for."""
    call = _CALL.match(text.lstrip())
    name = (call[1] or call[2]) if call else ""
    if call and call[0].rstrip().endswith(",") and _ADVERB.fullmatch(name) and not present(name):
        name = ""
    return {nick for nick in (*listeners(text, present), name) if nick and not _NO_NAME.fullmatch(nick)}


def for_a_bot(text: str) -> bool:
    """Return whether the line is a command for another bot, such as `!seen bob` or `s/a/b/`."""
    return bool(_FOR_A_BOT.match(text))


def is_chatter(text: str) -> bool:
    """Return whether the line is only laughter, a greeting or the correction of a typo."""
    return bool(_CHATTER.match(text) or _CORRECTION.match(text))


def is_question(text: str) -> bool:
    """Return whether the line is a question with enough in it to be answered."""
    text = _LINK.sub("link", text).strip()
    # Scripts without spaces fit a whole question in one "word".
    enough = len(text.split()) >= FEWEST_WORDS or (len(text) > 5 and "？" in text)
    return enough and bool(_ASKS.search(text)) and not _NO_SUBJECT.match(text)


def to_the_room(text: str) -> bool:
    """Return whether the line turns to everybody, as "does anyone know" does."""
    return bool(_TO_THE_ROOM.search(text))


def for_one_person(text: str, talking: bool) -> bool:
    """Return whether a line that names nobody is still meant for one person.

    `talking` says that its sender is in a conversation with somebody.
    """
    return not to_the_room(text) and bool(_TO_ONE.search(text) or (talking and _LEANS_ON_TALK.search(text)))


def withdraws(text: str) -> bool:
    """Return whether the line takes a question back, as "never mind" does."""
    return bool(_WITHDRAWS.search(text))


def share_a_subject(one: str, other: str) -> bool:
    """Return whether two lines have a long, uncommon word in common."""
    first, second = (set(re.findall(r"\w{5,}", text.lower())) for text in (one, other))
    return any(not _COMMON.fullmatch(word) for word in first & second)
