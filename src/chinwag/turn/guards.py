"""A guard reads a reply beside what really happened in the turn, and objects if the two disagree."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from chinwag.conversation import hygiene
from chinwag.conversation.claims import Deed, claimed
from chinwag.core.setting import Scope, Section, address

section = Section("Our own hosts")
OWN_ADDRESSES = (
    section.setting(
        "httpUrlBase", "", Scope.GLOBAL, "The bot's public address. A model may not make up links to its host.", address
    ),
    section.setting(
        "imageUploadUrl", "", Scope.GLOBAL, "The bot's media host. A model may not make up links to it.", address
    ),
)

_LINK = re.compile(r"https?://[^\s<>\"']*[^\s<>\".,;:!?)'\]]", re.IGNORECASE)
# Words written for somebody else, or in a role, are not the bot's report on itself.
_MAKE_BELIEVE = re.compile(
    r"\b(?:translate|re(?:phrase|write|word)|draft|compose|proofread|pretend|role-?play|imagine|how do (?:you|i) say"
    r"|write (?:me |us )?(?:an?|the|some)|story|poem|joke|haiku|lyrics|sentence)\b",
    re.IGNORECASE,
)
_ASKS_FOR_AN_ECHO = re.compile(r"\b(?:repeat|echo|verbatim)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Facts:
    question: str
    rules: str
    # What the tools that succeeded in this turn returned.
    results: Sequence[str]
    deeds: Deed
    a_tool_failed: bool
    own_addresses: Sequence[str]


@dataclass(frozen=True)
class Objection:
    # For the log, the model's second try, and the asker if that fails too.
    fault: str
    nudge: str
    failure: str


def invented_link(reply: str, facts: Facts) -> Objection | None:
    ours = {_host(url) for url in facts.own_addresses if url}
    known = {link for text in (facts.question, *facts.results) for link in _LINK.findall(text.replace("\\", " "))}
    if not any(_host(link) in ours and link not in known for link in _LINK.findall(reply)):
        return None
    return Objection(
        "invented a link on our own host",
        "Give no link that a tool did not return in this turn.",
        "I couldn't make that, so there is no link to give.",
    )


def false_blame(reply: str, facts: Facts) -> Objection | None:
    about_their_tool = re.search(r"\btools?\b", facts.question, re.IGNORECASE) and not re.search(
        r"\b(?:use|using|your|with)\b", facts.question, re.IGNORECASE
    )
    if facts.a_tool_failed or about_their_tool or not hygiene.tool_complaint(hygiene.Reply(reply)):
        return None
    return Objection(
        "blamed a tool that never ran",
        "No tool has failed in this turn. Call one if you need it, or answer without blaming one.",
        "I couldn't answer that. Please ask again.",
    )


def false_claim(reply: str, facts: Facts) -> Objection | None:
    if _MAKE_BELIEVE.search(facts.question) or not claimed(reply) & ~facts.deeds:
        return None
    return Objection(
        "claimed an action that no tool did",
        "No tool has done that. Call the tool for it if you have one; if not, say plainly that you can't.",
        "I wasn't able to do that.",
    )


def echo(reply: str, facts: Facts) -> Objection | None:
    said, asked = _words(reply), _words(facts.question)
    # A greeting may well be returned as it came.
    same = said == asked and (asked.count(" ") >= 3 or (" " in asked and "?" in facts.question))
    rules = any(len(rule) > 60 and _words(rule) in said for rule in facts.rules.split(". "))
    if not (rules or (same and not _ASKS_FOR_AN_ECHO.search(facts.question))):
        return None
    return Objection(
        "echoed the prompt",
        "Don't repeat the request or your instructions. Answer it.",
        "The model only repeated what it was given. Try other words.",
    )


GUARDS: tuple[Callable[[str, Facts], Objection | None], ...] = (invented_link, false_blame, false_claim, echo)


def objection(reply: str, facts: Facts) -> Objection | None:
    return next(filter(None, (guard(reply, facts) for guard in GUARDS)), None)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".").removeprefix("www.")
    except ValueError:
        return ""
