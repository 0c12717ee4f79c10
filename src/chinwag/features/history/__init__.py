"""Gives Chat's turns the old lines that a history service finds. `server.py` is such a service."""

from dataclasses import asdict, replace
from datetime import datetime, timedelta, timezone
from typing import Annotated

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Person, Place
from chinwag.core.logs import log
from chinwag.core.setting import Scope, address, positive
from chinwag.features.history import facts, protocol
from chinwag.features.history.triggers import query_in
from chinwag.infra.http.faults import Unavailable, check_status, talking_to
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.context.history import MOST_CHANNELS
from chinwag.text.conversation.relays import unwrapped

SERVICE = "The history service"
LONGEST_WAIT = 60
EASTERNMOST_ZONE = timezone(timedelta(hours=14))
ROUTE = "Chat"


def _wait(seconds: float) -> float:
    if not 0 < seconds <= LONGEST_WAIT:
        raise ValueError(f"more than 0 and at most {LONGEST_WAIT}")
    return seconds


feature = Feature("History service", "Chat")
url = feature.setting(
    "history_service_url",
    "",
    Scope.CHANNEL_BY_OWNER,
    "Base URL of a history service, such as http://127.0.0.1:8901. Empty turns it off.",
    address,
)
token = feature.setting(
    "history_service_token", "", Scope.CHANNEL_BY_OWNER, "Bearer token for the history service.", private=True
)
timeout = feature.setting(
    "history_service_timeout", 1.5, Scope.CHANNEL_BY_OWNER, "Seconds that a turn waits for the history service.", _wait
)
include_files = feature.setting(
    "history_include_files", 2, Scope.CHANNEL, "How many of the newest log files are searched, up to 400.", positive
)
result_limit = feature.setting(
    "history_result_limit", 60, Scope.CHANNEL, "Lines asked of the history service, up to 500.", positive
)
max_chars = feature.setting(
    "history_max_chars", 1800, Scope.CHANNEL, "Characters of history that a turn is given.", most=20_000
)
max_lines = feature.setting("history_max_lines", 80, Scope.CHANNEL, "Lines of history that a turn is given.", most=500)
trigger_words = feature.setting(
    "history_trigger_words",
    "remember earlier history logs recap summary yesterday before",
    Scope.CHANNEL,
    "Words that have the history service searched without waiting for the model to ask. To list phrases, separate "
    "all entries with commas.",
)


@feature.attachments
async def channel_facts(call: Call, question: str) -> list[str]:
    """Searches at once for a question with a trigger word. For any other, the model has `search_history`."""
    if call.route != ROUTE or not _is_set_up(call):
        return []
    query = query_in(question, call.get(trigger_words))
    return [] if query is None else [await _found(call, query)]


@feature.tool(
    profiles=(ROUTE,),
    available=lambda call: _is_set_up(call) and call.services.context.overhears(call.line.place),
    timeout=LONGEST_WAIT + 1,
    cue=r"\b(?:said|say|ago|last (?:week|month|time)|decided?)\b",
    examples=(("what did we decide about the logo?", {"words": "logo"}),),
)
async def search_history(call: Call, words: Annotated[str, "Words in the lines, or empty for the latest"]) -> str:
    """Search this channel's older lines."""
    return await _found(call, words)


def _is_set_up(call: Call) -> bool:
    return bool(call.get(url) and call.get(max_chars) and call.get(max_lines)) and not call.line.place.private


async def _found(call: Call, query: str) -> str:
    if not _allowed(call.services, call.line.place):
        return facts.UNAVAILABLE
    try:
        answer = await _search(call, query)
    except Unavailable:
        return facts.UNAVAILABLE
    answer = replace(answer, lines=[line for line in answer.lines if not _is_withheld(call, line)])
    return facts.block(answer, call.line, call.get(max_lines), call.get(max_chars))


def _is_withheld(call: Call, logged: protocol.Logged) -> bool:
    people, place = call.services.consent.people, call.line.place
    if place.fold(logged.nick) == place.fold(call.line.room.nick):
        return people.withholds_ours(place, logged.text)
    line = unwrapped(replace(call.line, person=Person(logged.nick), text=logged.text), call.services.host)
    if people.was_out(place, line.person, _earliest_time(logged)):
        return True
    return people.has_nick(place, line.person.nick) or people.are_quoted(place, logged.text)


def _earliest_time(logged: protocol.Logged) -> float:
    """Returns the earliest moment at which the line may have been said, since a log doesn't name its zone."""
    try:
        return datetime.fromisoformat(logged.time).replace(tzinfo=EASTERNMOST_ZONE).timestamp()
    except ValueError:
        return 0.0


def _warned(_: Services) -> BoundedDict[tuple[str, str], None]:
    return BoundedDict(MOST_CHANNELS)


def _allowed(services: Services, place: Place) -> bool:
    if services.context.overhears(place):
        return True
    if (key := (place.network, place.key)) not in (warned := services.state(_warned)):
        warned[key] = None
        log.warning("history_service_url has no effect in %s while privacyOptInOnly is on there.", place.channel)
    return False


async def _search(call: Call, words: str) -> protocol.Answer:
    place = call.line.place
    query = protocol.Query(
        place.network,
        place.channel,
        words[: protocol.LONGEST_QUERY],
        min(call.get(include_files), protocol.MOST_FILES),
        min(call.get(result_limit), protocol.MOST_LINES),
        place.casemapping,
    )
    headers = {"Authorization": f"Bearer {secret}"} if (secret := call.get(token)) else {}
    with talking_to(SERVICE):
        response = await call.services.http.post(
            call.get(url) + protocol.PATH, asdict(query), headers, call.get(timeout)
        )
        check_status(SERVICE, response)
        return protocol.read_answer(response.body)
