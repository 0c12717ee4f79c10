"""Says an event's text, or its push, in `announceChannel`. It is stored before the sender is answered."""

import asyncio
import hashlib
import math

from sqlalchemy import Connection

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line, Person, Place
from chinwag.events import Event
from chinwag.features.webhook import body, github
from chinwag.features.webhook.allowance import Allowance
from chinwag.features.webhook.refusal import Refusal
from chinwag.features.webhook.settings import announce_channel
from chinwag.infra.consent import policy
from chinwag.infra.store.database import DatabaseError
from chinwag.infra.store.jobs import Owner
from chinwag.runtime.api.call import Services
from chinwag.runtime.dispatch.admission import enabled
from chinwag.runtime.output import verbatim
from chinwag.runtime.output.outbox import max_lines

MOST_A_MINUTE = 20
# The part of a network's pace that announcements may take, and by how many seconds they may run ahead of it.
SHARE, LEAD = 0.5, 60
REMEMBERED = 2000


class Announcer:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._allowance = Allowance(services.clock, MOST_A_MINUTE, "announcements")
        self._told: BoundedDict[bytes, bool] = BoundedDict(REMEMBERED)
        # By network, when its share will have paid for the lines so far.
        self._paid_at: dict[str, float] = {}
        self._one_at_a_time = asyncio.Lock()

    async def announce(self, event: Event) -> tuple[int, str]:
        if answer := github.other_kind(event):
            return 200, answer
        if fault := await asyncio.to_thread(body.fault, event.body, event.json, event.form):
            raise Refusal(400, fault)
        given = event.json.get("text") if isinstance(event.json, dict) else event.form.get("text")
        given = getattr(event, "text", given)
        text = await asyncio.to_thread(self._services.outbox.clean, given) if isinstance(given, str) else ""
        if not (news := text.strip() or github.read_push(event.json)):
            raise Refusal(400, "Send a field 'text' that holds text, in JSON or a URL-encoded form, or a GitHub push.")
        # The signature doesn't cover the delivery's id, so a push is also known by its body.
        marks = event.headers.get("x-github-delivery", "").encode(errors="replace"), b"" if text.strip() else event.body
        keys = [hashlib.sha256(mark).digest() for mark in marks if mark]
        async with self._one_at_a_time:
            if any(key in self._told for key in keys):
                return 200, "Already announced."
            audience = await self._audience(event.network)
            self._keep_pace(audience)
            self._allowance.spend()
            cut = [await self._store(line, news) for line in audience]
            self._told.update(dict.fromkeys(keys, True))
        places = ", ".join(f"{line.place.channel} on {line.place.network}" for line in audience)
        return 202, f"Queued for {places}{', cut to fit multilineMaxLines' * any(cut)}."

    def _keep_pace(self, audience: list[Line]) -> None:
        """Or the queue would grow on a slow network, and the channel's replies would wait behind it."""
        paid_at = max(self._paid_at.get(line.place.network, 0) for line in audience)
        if (wait := paid_at - LEAD - self._services.clock.monotonic()) > 0:
            raise Refusal(429, "Announcements are coming faster than the network's pace allows.", math.ceil(wait))

    async def _audience(self, only: str) -> list[Line]:
        host, lines = self._services.host, []
        messenger = host.messenger
        networks = [name for name in (messenger.networks() if messenger else ()) if only.lower() in ("", name.lower())]
        if not messenger or not networks:
            raise Refusal(503, "I am not connected to IRC there.", 60)
        channels = {name: channel for name in networks if (channel := host.get(announce_channel, Place(name)))}
        if not channels:
            raise Refusal(409, "announce is off: set plugins.Webhook.announceChannel.")
        for network, channel in channels.items():
            if (line := await messenger.reach(network, channel, Person(""))) and host.get(enabled, line.place):
                lines.append(line)
        if not lines:
            raise Refusal(503, f"I am not in {', '.join(sorted(set(channels.values())))}, or may not speak there.", 60)
        return lines

    async def _store(self, line: Line, news: str | github.Push) -> bool:
        """Stores the announcement as a job, and returns whether it is cut."""
        host, outbox, jobs = self._services.host, self._services.outbox, self._services.jobs
        network, most = line.place.network, max(1, host.get(max_lines, line.place))
        text = news if isinstance(news, str) else "\n".join(github.tell(news, most, outbox.clean))
        text = verbatim.shortened(text, most)

        def write(db: Connection) -> None:
            jobs.say_verbatim(db, Owner(network, line.place.key, "", "", "", "", ""), text, most)

        try:
            await jobs.change(write)
        except DatabaseError as error:
            raise Refusal(503, f"It was not announced. {error}", 60) from error
        pieces, cut = verbatim.lay_out(outbox, line, text, most)
        seconds = len(pieces) * policy.pace(host, network).interval / SHARE
        self._paid_at[network] = max(self._paid_at.get(network, 0), self._services.clock.monotonic()) + seconds
        return cut
