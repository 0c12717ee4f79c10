"""The network's public channels, from LIST."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import IrcMessage
from chinwag.core.line import Place, is_channel
from chinwag.core.text import one_line
from chinwag.features.irc import arguments
from chinwag.features.irc.queries import access
from chinwag.features.irc.sight import Sight, hides
from chinwag.runtime.api.call import Call, Services

SHOWN, MOST_SHOWN = 10, 25
# A short list costs the server little, so it is always fresh.
KEPT_FROM, KEPT_SECONDS = 200, 300
LONGEST_TOPIC = 400
# Some servers put the modes before the topic, with the channel's key among them.
_MODES = re.compile(r"\[\+([A-Za-z]*)(?: [^\]]*)?\](?: |$)")


@dataclass(frozen=True, slots=True)
class Channel:
    name: str
    users: int
    topic: str


@dataclass(frozen=True)
class Listing:
    busiest: tuple[Channel, ...]
    # None where secret channels could be among those counted.
    total: int | None


def read(answer: Sequence[IrcMessage], place: Place) -> dict[str, Channel]:
    """By folded name, busiest first, and without those that the server marks as secret or private."""
    found = {}
    for message in answer:
        name, users, topic = message.param(1), message.param(2), message.param(3)
        modes = _MODES.match(topic)
        if is_channel(name) and users.isdecimal() and not (modes and hides(modes[1])):
            found[place.fold(name)] = Channel(name, int(users), topic[modes.end() if modes else 0 :])
    return dict(sorted(found.items(), key=lambda entry: (-entry[1].users, entry[0])))


async def find(sight: Sight, text: str) -> Channel:
    """The named channel, or the one asked in. One that is hidden from the asker fails as a missing one does."""
    place = sight.line.place
    if not text.strip() and place.private:
        raise ChinwagError("Name a channel.")
    name = arguments.channel(text, sight.view.channel_types) if text.strip() else place.channel
    if joined := sight.inside(name):
        return _tidy(Channel(joined.name, joined.size, joined.topic))
    channel = read(await sight.server.list(name), place).get(place.fold(name))
    if channel is None or not await sight.is_public(name):
        raise ChinwagError(f"I can't see a channel called {name}.")
    return _tidy(channel)


async def search(call: Call, sight: Sight, text: str, least: int = 0, count: int = SHOWN) -> Listing:
    text = text.strip()
    if text.startswith(tuple(sight.view.channel_types)) and not {"*", "?"} & set(text):
        named = [channel for channel in [await find(sight, text)] if channel.users >= least]
        return Listing(tuple(named), len(named))

    pattern = arguments.glob(call.line.place.fold(text))
    everything = await _everything(call, sight)
    # The bot may have joined a secret channel while the list was on its way.
    sight = await Sight.of(call)
    public = {key: joined.public for key, joined in sight.view.joined.items()}
    matches = {
        key: channel
        for key, channel in everything.items()
        if channel.users >= least and public.get(key) is not False and pattern.match(key)
    }
    shown: list[Channel] = []
    for channel in islice(matches.values(), count + SHOWN):
        if len(shown) < count and await sight.is_public(channel.name):
            # LIST doesn't say who set a topic, and so can't tell whether it must be withheld.
            joined = sight.view.joined.get(call.line.place.fold(channel.name))
            shown.append(_tidy(replace(channel, topic=joined.topic) if joined else channel))
    certain = not sight.opered and all(known for key, known in public.items() if key in matches)
    return Listing(tuple(shown), len(matches) if certain else None)


def _kept(_: Services) -> dict[tuple[str, bool], tuple[float, dict[str, Channel]]]:
    return {}


async def _everything(call: Call, sight: Sight) -> dict[str, Channel]:
    kept, key, now = call.services.state(_kept), (call.network, sight.opered), call.services.clock.monotonic()
    expires, channels = kept.get(key, (0.0, {}))
    if expires > now:
        return channels
    channels = await asyncio.to_thread(read, await sight.server.list(), call.line.place)
    kept.pop(key, None)
    if len(channels) >= KEPT_FROM:
        # Once the bot has left a secret channel, nothing would mark it in the copy.
        joined = (await access(call.services).view(call.line)).joined
        doubtful = {name for name, channel in joined.items() if not channel.public}
        kept[key] = (now + KEPT_SECONDS, {name: each for name, each in channels.items() if name not in doubtful})
    return channels


def _tidy(channel: Channel) -> Channel:
    return Channel(channel.name, channel.users, one_line(channel.topic, LONGEST_TOPIC))
