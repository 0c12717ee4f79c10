"""An announcement is one line: the page's name, a sentence, and a link. Only the sentence may be a model's."""

import re
from collections.abc import Sequence

from chinwag.core.text import duration
from chinwag.features.status.news import Event, News
from chinwag.features.status.pages import Page
from chinwag.features.status.text import has_link, inert, shortened

# Bytes. It fits one IRC line, so a page's words never start one.
LINE = 350
_ENDED = re.compile(
    r"\b(?:resolved|fixed|recovered|restored|ended|cleared|(?:is|are|now) over|all clear"
    r"|back (?:up|online|to normal)|(?:normal(?:ly)?|working|operational|healthy) again|(?:operat|work)\w+ normally)\b",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"\b(?:not|\w+n['\u2019]t|yet|still|until|will|soon|being|partially|partly|ongoing|unresolved|investigating)\b",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:incident|issue|problem|trouble|outage|down|degrad|error|fail|slow|delay|investigat|disrupt|unavailable"
    r"|identified|monitoring|latency|broken|reopened|affect|impact)",
    re.IGNORECASE,
)
_IMPACT = re.compile(r"\b(?:minor|major|critical)\b", re.IGNORECASE)
_FILLER = re.compile(r"(?:the|and|for|with|some|from|when|are|elevated|increased|high|rates?|performance|services?)$")


def template(page: Page, news: News, now: float) -> str:
    one = news.incident
    if one.over:
        lasted = (
            f"lasted {duration(one.ended - one.began)}" if one.ended and one.began and one.ended > one.began else ""
        )
        details = [lasted, f"ended {duration(now - one.ended)} ago" if one.ended and is_late(news, now) else ""]
    else:
        began = f"began {duration(now - one.began)} ago" if one.began and is_late(news, now) else ""
        details = [one.impact if one.impact != "none" else "", one.status, began]
    aside = f" ({said})" if (said := ", ".join(filter(None, details))) else ""
    return _line(page, f"{news.event.value}{aside}: {one.title}. {one.update}".rstrip(), one.link(page))


def is_late(news: News, now: float) -> bool:
    """So late that the line must say when it happened."""
    at = {Event.OPENED: news.incident.began, Event.REOPENED: None}.get(news.event, news.incident.ended)
    return at is not None and now - at > 900


def digest(page: Page, burst: Sequence[News]) -> str:
    opened, ended = ([one.incident.title for one in burst if one.incident.over is over] for over in (False, True))
    groups = [(f"{len(titles)} {word}", titles) for word, titles in (("opened", opened), ("resolved", ended)) if titles]
    size = _room(page, page.url) // len(groups) - 2
    parts = (shortened(f"{head}: {'; '.join(shortened(t, 60) for t in titles)}.", size) for head, titles in groups)
    return _line(page, " ".join(parts), page.url)


def facts(page: Page, news: News) -> dict[str, str]:
    one = news.incident
    state = one.status if news.event is not Event.REOPENED else f"reopened, {one.status}"
    impact = "" if one.impact == "none" else one.impact
    given = {"service": page.name, "incident": one.title, "state": state, "impact": impact, "update": one.update}
    return {name: value for name, value in given.items() if value}


def rewritten(page: Page, news: News, answer: str) -> str | None:
    """The line with a model's sentence in it, if that holds the facts and adds none that code can detect."""
    link, source = news.incident.link(page), " ".join(facts(page, news).values()).lower()
    sentence = inert(answer, 2 * LINE).strip('"')
    if has_link(answer) or "(link)" in sentence or len(sentence.encode()) > _room(page, link):
        return None
    checkable = re.findall(r"\d+|[\w-]+\[\.\]\w+", sentence) + _IMPACT.findall(sentence)
    if not all(re.search(rf"(?<!\d){re.escape(part.lower())}(?!\d)", source) for part in checkable):
        return None
    if news.incident.over:
        right_way = _ENDED.search(sentence) and not _NOT_YET.search(sentence)
    else:
        right_way = _TROUBLE.search(sentence) and not _ENDED.search(sentence)
    return _line(page, sentence, link) if right_way and _names_it(page, news.incident.title, sentence) else None


def _names_it(page: Page, title: str, sentence: str) -> bool:
    words = set(re.findall(r"\w{3,}", title.lower())) - {page.name.lower()}
    telling = {word for word in words if not (_FILLER.match(word) or _TROUBLE.match(word))} or {page.name.lower()}
    return 2 * sum(word[:5] in sentence.lower() for word in telling) >= len(telling)


def _room(page: Page, link: str) -> int:
    return max(LINE - len(f"[{page.name}]  {link}".encode()), 80)


def _line(page: Page, sentence: str, link: str) -> str:
    return f"[{page.name}] {shortened(sentence, _room(page, link))} {link}"
