"""Offers a fact, unasked, to an overheard question that nobody has answered. No model is called.

Which lines are questions to the room, and when one counts as answered, is decided as in passive mode.
"""

from dataclasses import replace
from functools import partial

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line, Place
from chinwag.core.setting import Words
from chinwag.features.facts.command import fact as fact_command
from chinwag.features.facts.fact import Fact
from chinwag.features.facts.finder import Finder
from chinwag.features.facts.known import KnownFacts
from chinwag.features.facts.settings import feature, offer_after
from chinwag.infra.consent import policy
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.command import Request
from chinwag.runtime.context.history import MOST_CHANNELS
from chinwag.text.conversation.bot_loops import is_flagged
from chinwag.text.conversation.ignores import ignored
from chinwag.text.conversation.passive import Opening, Passive, Rules
from chinwag.text.conversation.window import ThreadedLine

# A channel is offered the same fact at most once in this many seconds.
REPEAT_SECONDS = 600


class Offers:
    """Follows the open questions of each channel that allows offers. Get it with `services.state(Offers)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._channels: BoundedDict[tuple[str, str], Passive] = BoundedDict(MOST_CHANNELS)
        # By network, place and the fact's key.
        self._quiet_until: BoundedDict[tuple[str, str, str], float] = BoundedDict(10_000)

    def hear(self, heard: ThreadedLine) -> None:
        """Take in a line of a channel. If it is a question to the room, wait for somebody to answer it."""
        services, line, place = self._services, heard.line, heard.line.place
        if not self._is_on(place):
            return
        key = place.network, place.key
        channel = self._channels[key] = self._channels.get(key) or Passive(lambda: 0.0)
        outcome = channel.hear(heard, services.clock.monotonic(), self._rules(place), self._is_welcome(line))
        if isinstance(outcome, Opening) and services.state(KnownFacts).at(place):
            services.dispatcher.spawn(self._offer_later(channel, outcome))

    async def _offer_later(self, channel: Passive, opening: Opening) -> None:
        services, line = self._services, opening.line
        rules = self._rules(line.place)
        was_a_member = await services.host.sees(line, line.place.channel)
        await services.clock.sleep(rules.wait)
        fact = await services.state(Finder).sure_answer(line.place, line.text)
        has_left = was_a_member and not await services.host.sees(line, line.place.channel)
        now = services.clock.monotonic()
        is_open = not channel.objection(opening, now, rules)
        channel.end(opening, now, rules, spoke=False)
        if fact is None or has_left or not (is_open and self._is_on(line.place) and self._is_welcome(line)):
            return
        key = line.place.network, line.place.key, fact.key
        if now < self._quiet_until.get(key, 0):
            return
        self._quiet_until[key] = now + REPEAT_SECONDS
        # As talk, it is held back while the bot sleeps.
        command = replace(fact_command, run=partial(_offer, fact), needs_consent=True, talks=True)
        cause = f'an unanswered question that the fact "{fact.name}" fits'
        services.dispatcher.take(Request(line, command, line.text, unasked=True, cause=cause))

    def _is_on(self, place: Place) -> bool:
        host = self._services.host
        allowed = host.loaded(feature.plugin) and host.get(offer_after, place) > 0
        return allowed and self._services.context.overhears(place) and not policy.is_quiet(host, place)

    def _is_welcome(self, line: Line) -> bool:
        return not (is_flagged(line, self._services.host) or ignored(line, self._services.host))

    def _rules(self, place: Place) -> Rules:
        wait = self._services.host.get(offer_after, place)
        return Rules(probability=1, max_replies=-1, engagement_timeout=0, cooldown=0, trigger_words=Words(), wait=wait)


async def _offer(fact: Fact, call: Call, _question: str) -> str:
    text = f'The fact "{fact.name}" may help: {fact.text}'
    call.services.context.output(call.line, call.services.outbox.clean(text))
    return text
