"""Smart mode: carries out what `conversation.passive` decides."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line, Person, Place
from chinwag.core.logs import fields, log
from chinwag.features.chat import settings
from chinwag.features.chat.asked import chat, profile
from chinwag.runtime.agent import turn
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.feature import Request
from chinwag.runtime.context.history import MOST_CHANNELS
from chinwag.runtime.dispatch.rate_limits import ASK, Bucket
from chinwag.text.conversation import cues
from chinwag.text.conversation.bot_loops import LoopGuard, LoopVerdict, is_flagged
from chinwag.text.conversation.ignores import ignored
from chinwag.text.conversation.passive import Hold, Opening, Passive, Rules, Why
from chinwag.text.conversation.window import ThreadedLine

# As large as a person's own allowance, and counted apart from it.
UNASKED = Bucket("passive", ASK.sizes)


def _log(line: Line, verdict: Why | Hold) -> None:
    log.debug("passive %s", fields(channel=line.place.key, nick=line.person.nick, verdict=verdict.name.lower()))


class Smart:
    """There is one: `services.state(Smart)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._channels: BoundedDict[tuple[str, str], Passive] = BoundedDict(MOST_CHANNELS)
        self._loops = LoopGuard(services.host)
        self.random = random.Random()
        # Is told why a line is taken up, and what holds a reply back.
        self.tell: Callable[[Line, Why | Hold], None] = _log

    def hear(self, heard: ThreadedLine) -> None:
        services, line, place = self._services, heard.line, heard.line.place
        if not self._is_on(place):
            return
        key = place.network, place.key
        channel = self._channels[key] = self._channels.get(key) or Passive(self.random.random)
        outcome = channel.hear(heard, services.clock.monotonic(), self._rules(place), self._is_welcome(line))
        spoke_at = services.clock.now() - (services.clock.monotonic() - channel.last_spoke)
        # With no cap, nothing else would end an exchange with an unflagged bot that names nobody.
        if isinstance(outcome, Opening) and self._loops.judge(line, spoke_at) is not LoopVerdict.ANSWER:
            channel.close(outcome, Hold.LOOP)
            outcome = Hold.LOOP
        if isinstance(outcome, Opening):
            self.tell(line, outcome.why)
            services.dispatcher.spawn(self._take_up(channel, outcome))
        elif outcome:
            self.tell(line, outcome)

    async def _take_up(self, channel: Passive, opening: Opening) -> None:
        line = opening.line
        opening.by_a_member = await self._services.host.sees(line, line.place.channel)
        # The table knows only those who have spoken. The host knows everybody who is here.
        for nick in cues.called(line.text, lambda nick: line.place.fold(nick) != line.place.fold(line.person.nick)):
            if await self._services.host.sees(replace(line, person=Person(nick)), line.place.channel):
                channel.close(opening, Hold.FOR_ANOTHER)
        await self._services.clock.sleep(self._rules(line.place).wait)
        if await self._is_wanted(channel, opening):
            command = replace(chat, run=partial(self._speak, channel, opening), bucket=UNASKED)
            cause = opening.why.value
            self._services.dispatcher.take(Request(line, command, line.text, unasked=True, cause=cause))

    async def _speak(self, channel: Passive, opening: Opening, call: Call, text: str) -> str | None:
        wanted, reply = partial(self._is_wanted, channel, opening), None
        try:
            if await wanted():  # Admission takes time, in which another reply may have been begun.
                channel.begin(opening)
                usual = profile(call, passive=True)
                unprompted = replace(usual, workload=replace(usual.workload, unprompted=True))
                reply = await turn.answer(call, unprompted, text, wanted)
        finally:
            channel.end(opening, self._services.clock.monotonic(), self._rules(call.line.place), spoke=bool(reply))
        return reply

    async def _is_wanted(self, channel: Passive, opening: Opening) -> bool:
        services, line = self._services, opening.line
        if opening.by_a_member and not await services.host.sees(line, line.place.channel):
            channel.close(opening, Hold.WITHDRAWN)
        request = Request(line, chat, line.text, unasked=True)
        gates = [await gate(services, request) for gate in services.hooks.gates]
        allowed = all(gates) and self._is_on(line.place) and self._is_welcome(line)
        now, rules = services.clock.monotonic(), self._rules(line.place)
        if hold := channel.objection(opening, now, rules) if allowed else Hold.SWITCHED_OFF:
            channel.end(opening, now, rules, spoke=False)
            self.tell(line, hold)
        return not hold

    def _is_on(self, place: Place) -> bool:
        host = self._services.host
        smart = host.loaded(chat.plugin) and host.get(settings.passive_mode, place) == "smart"
        return smart and self._services.context.overhears(place)

    def _is_welcome(self, line: Line) -> bool:
        return not (is_flagged(line, self._services.host) or ignored(line, self._services.host))

    def _rules(self, place: Place) -> Rules:
        get = self._services.host.get
        return Rules(
            get(settings.passive_probability, place),
            get(settings.passive_max_replies, place),
            get(settings.passive_engagement_timeout, place),
            get(settings.passive_cooldown, place),
            get(settings.passive_trigger_words, place),
            get(settings.passive_wait, place),
        )
