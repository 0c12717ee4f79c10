"""From a phrase to a time in the asker's zone. A model may reword a phrase, but only code reads one."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta, timezone, tzinfo
from importlib.resources import files

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.core.text import UNSPACED
from chinwag.features.reminders import zones
from chinwag.features.reminders.zones import Zone
from chinwag.llm.failures import ModelError
from chinwag.llm.messages import Message, Prompt
from chinwag.llm.workloads import CHAT, Workload
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.feature import Command, Request
from chinwag.runtime.dispatch.admission import private_messages
from chinwag.runtime.dispatch.rate_limits import ASK
from chinwag.text import times
from chinwag.text.times import ParsedTime, Unreadable

REWRITE = files(__package__).joinpath("rewrite.txt").read_text("utf-8").strip()
PARSING = Workload("remind", CHAT.chain)
MOST_TOKENS = 1000
_FAR_ZONES = [timezone(timedelta(minutes=minutes)) for minutes in (zones.WESTMOST, zones.EASTMOST)]


async def by_code(call: Call, phrase: str) -> tuple[ParsedTime, Zone]:
    zone = await zones.known(call)
    if not zone.settled and _zone_matters(call, phrase):
        zone = await zones.ask_client(call)
    return _read(call, phrase, zone.info), zone


async def by_any_means(call: Call, phrase: str) -> tuple[ParsedTime, Zone]:
    try:
        return await by_code(call, phrase)
    except Unreadable as unreadable:
        when, bar, rest = (await _reworded(call, phrase)).strip().partition("\n")[0].partition("|")
        # If every word is still in the text, none of them was a time, and the model has made one up.
        if not bar or not _words(phrase) - _words(rest) - {"remind", "me", "us", "to", "about", "that", "please"}:
            raise
        try:
            reading, zone = await by_code(call, when.strip())
        except Unreadable:
            raise unreadable from None
        if reading.text:
            raise
        return replace(reading, text=rest.strip() if _words(rest) <= _words(phrase) else phrase), zone


def _read(call: Call, phrase: str, zone: tzinfo) -> ParsedTime:
    return times.read(phrase, datetime.fromtimestamp(call.services.clock.now(), zone), zone)


def _zone_matters(call: Call, phrase: str) -> bool:
    """At both ends of the world, since "today at 9" may be past at one of them."""
    for zone in (Zone().info, *_FAR_ZONES):
        with suppress(ChinwagError):
            return _read(call, phrase, zone).used_zone
    return False


async def _reworded(call: Call, phrase: str) -> str:
    if call.line.place.private and not call.get(private_messages):
        return ""

    async def ask(call: Call, phrase: str) -> str:
        now = datetime.fromtimestamp(call.services.clock.now(), (await zones.known(call)).info)
        asked = Message("user", f"It is now {now:%A %Y-%m-%d %H:%M}.\nRequest: {phrase}")
        purpose = call.purpose(PARSING, "reminder_parse")
        return call.services.outbox.clean(
            (await call.services.gateway.complete(Prompt(REWRITE, (asked,), MOST_TOKENS), purpose)).text
        )

    try:
        if call.route:  # The turn has been admitted as a question already.
            return await ask(call, phrase)
        command = Command("LLM", "remind", "", "", ask, "llm.ask", ASK, "")
        return await call.services.dispatcher.respond(Request(call.line, command, phrase)) or ""
    except ModelError as error:
        log.warning("reminder_parse failed: %s", error)
        return ""


def _words(text: str) -> set[str]:
    # Where words aren't spaced, each character counts as one.
    return set(re.findall(rf"[{UNSPACED}]|[^\W{UNSPACED}]+", text.casefold()))
