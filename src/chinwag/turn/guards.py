"""A guard reads a reply beside what really happened in the turn, and objects if the two disagree."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from chinwag.conversation import hygiene
from chinwag.conversation.claims import CANCEL_REQUEST, Deed, claimed
from chinwag.web.settings import upload_url, url_base

OWN_ADDRESSES = (url_base, upload_url)

# Words written for somebody else, or in a role, are not the bot's report on itself.
_MAKE_BELIEVE = re.compile(
    r"\W*(?:(?:please|pls|hey|ok|now|can you|could you|would you|will you|help me|let's)\W+)*"
    r"(?:translate|re(?:phrase|write|word)|draft|compose|proofread|pretend|role-?play|imagine|write|continue|act as"
    r"|how do (?:you|i) say|(?:fix|correct) (?:my|the|this)|make this|what does .* mean"
    r"|(?:tell|give) (?:me|us) (?:an?|another|some) (?:\w+ )?(?:story|poem|joke|haiku|sentence|example))",
    re.IGNORECASE,
)
_MEDIA = {"image": r"/img_|\.(?:jpe?g|png|gif|webp)$", "video": r"/vid_|\.mp4$", "code": r"/code_"}
_AN_ORDER = re.compile(r"\b(?:kick|ban|remind|send|delete|save|set|restart|email|mute|op|remove)\b", re.IGNORECASE)
_GREETING = re.compile(r"(?:happy|merry|good|hello|hi|hey|have a|nice to|see you|thank)\b")
_ASKS_FOR_AN_ECHO = re.compile(r"\b(?:repeat|echo|verbatim)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Facts:
    question: str
    rules: str
    # What the tools that succeeded in this turn returned.
    results: Sequence[str]
    deeds: Deed
    a_tool_failed: bool
    offered: Collection[str]
    own_addresses: Sequence[str]


@dataclass(frozen=True)
class Objection:
    # For the log, the model's second try, and the asker if that fails too.
    fault: str
    nudge: str
    failure: str
    # The tool that would put it right, and that the second try must call.
    force: str = ""

    @property
    def name(self) -> str:
        """The fault without the link that it may quote."""
        return "invented a link" if self.fault.startswith("invented") else self.fault


def invented_link(reply: str, facts: Facts) -> Objection | None:
    if "/" not in reply:
        return None
    hosts = "|".join(re.escape(host) for host in map(_host, facts.own_addresses) if host) or "(?!)"
    # With or without a scheme: IRC clients make a link of both.
    ours = re.compile(
        rf"(?:https?://)?(?<![\w.-])(?:www\.)?(?:{hosts})\.?(?::\d+)?(/[^\s<>\"'\\]*[^\s<>\"'\\.,;:!?)\]])", re.I
    )
    given = set(ours.findall(" ".join([facts.question, *facts.results])))
    if not (link := next((found[0] for found in ours.finditer(reply) if found[1] not in given), "")):
        return None
    medium = next((name for name, ending in _MEDIA.items() if re.search(ending, link, re.IGNORECASE)), "")
    return Objection(
        f"invented {medium} URL {link} without calling generate_{medium}"
        if medium
        else "invented a link on our own host",
        "Give no link that a tool did not return in this turn.",
        "I couldn't make that, so there is no link to give.",
        medium and f"generate_{medium}",
    )


def false_blame(reply: str, facts: Facts) -> Objection | None:
    if facts.a_tool_failed or not hygiene.tool_complaint(hygiene.Reply(reply)):
        return None
    about_their_tool = re.search(r"\btools?\b", facts.question, re.IGNORECASE) and not re.search(
        r"\b(?:use|using|your|with)\b", facts.question, re.IGNORECASE
    )
    lacks_search = "search_web" not in facts.offered and re.search(r"search[^.]{0,20}(?:n't |not |un)available", reply)
    if about_their_tool or lacks_search:
        return None
    return Objection(
        "blamed a tool that never ran",
        "No tool has failed in this turn. Call one if you need it, or answer without blaming one.",
        "I couldn't answer that. Please ask again.",
    )


def false_claim(reply: str, facts: Facts) -> Objection | None:
    just_done = (
        _words(reply) in ("done", "ok done", "all done") and _AN_ORDER.search(facts.question) and not facts.deeds
    )
    if not (just_done or claimed(reply) not in facts.deeds) or _MAKE_BELIEVE.match(facts.question):
        return None
    return Objection(
        "claimed an action that no tool did",
        "No tool has done that. Call the tool for it if you have one; if not, say plainly that you can't.",
        "I wasn't able to do that.",
    )


def unmade_cancellation(reply: str, facts: Facts) -> Objection | None:
    if Deed.CANCEL in facts.deeds or not re.match(CANCEL_REQUEST, facts.question, re.IGNORECASE):
        return None
    never_looked = "cancel_pending_task" in facts.offered and not facts.results and not facts.a_tool_failed
    said = _words(reply).replace("no problem", "")
    confirms = re.search(r"\b(?:done|gone|cancell?ed|deleted|removed|cleared|stopped)\b", said)
    if not never_looked and (not confirms or re.search(r"\b(?:no|not|nothing|none|t|cannot|which)\b", said)):
        return None
    return Objection(
        "answered a request to cancel without cancelling",
        "Nothing has been cancelled. Call the tool for it if you have one; if not, say plainly that you can't.",
        'I haven\'t cancelled anything. "remind list" shows the ids, and "remind del <id>" cancels one.',
    )


def echo(reply: str, facts: Facts) -> Objection | None:
    said, asked = _words(reply), _words(facts.question)
    # A greeting may well be returned as it came, and "all good?" is answered by "All good!".
    same = said == asked and (asked.count(" ") >= 3 or reply.endswith("?")) and not _GREETING.match(asked)
    rules = any(rule in said for rule in _sentences(facts.rules))
    if not (rules or (same and not _ASKS_FOR_AN_ECHO.search(facts.question))):
        return None
    return Objection(
        "echoed the prompt",
        "Don't repeat the request or your instructions. Answer it.",
        "The model only repeated what it was given. Try other words.",
    )


def denied_premise(reply: str, _: Facts) -> Objection | None:
    # A character may deny whatever they like.
    if not hygiene.verse_denial(hygiene.Reply(re.sub(r'["“][^"“”]*["”]', "", reply))):
        return None
    return Objection(
        "denied the premise",
        "This is fiction, and what the player says has happened. Tell what happens next.",
        "The narrator wouldn't take that up. Try other words.",
    )


GUARDS: tuple[Callable[[str, Facts], Objection | None], ...] = (
    invented_link,
    false_blame,
    unmade_cancellation,
    false_claim,
    echo,
)
FICTION_GUARDS = (invented_link, denied_premise, echo)


def objection(reply: str, facts: Facts, fiction: bool = False) -> Objection | None:
    return next(filter(None, (guard(reply, facts) for guard in (FICTION_GUARDS if fiction else GUARDS))), None)


@lru_cache(1)
def _sentences(rules: str) -> list[str]:
    return [_words(rule) for rule in rules.split(". ") if len(rule) > 60]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".").removeprefix("www.")
    except ValueError:
        return ""
