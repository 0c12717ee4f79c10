"""A person's time zone: the one that they set, else their client's clock, else UTC."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from sqlalchemy import Connection, select

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import IrcMessage, Query
from chinwag.core.line import Line
from chinwag.infra.store.database import WriteFailed, saving
from chinwag.infra.store.ownership import of_sender
from chinwag.infra.store.tables import time_zones
from chinwag.runtime.api.call import Call
from chinwag.text import times

PATIENCE = 3
CLOCK_KEPT = 7 * 86400
# Minutes.
WESTMOST, EASTMOST, MOST_DRIFT = -12 * 60, 14 * 60, 5
_CLOCK = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)?(?: ?([ap])\.?m\b)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Zone:
    info: tzinfo = UTC
    chosen: bool = False
    from_client: bool = False
    # Their client has been asked lately, or needn't be.
    settled: bool = False

    def caveat(self, line: Line) -> str:
        if self.chosen:
            return ""
        command = f"{line.room.prefixes[:1]}tz"
        if self.from_client:
            return f"I took {self.info} from your client's clock; {command} <zone> sets one that follows summer time."
        return f"I don't know your time zone, so I use UTC; {command} <zone> sets it."


async def known(call: Call) -> Zone:
    row = await call.services.database.run(
        lambda db: db.execute(select(time_zones).where(of_sender(call.line, time_zones))).first()
    )
    if row is None or (row.expires is not None and row.expires <= call.services.clock.now()):
        return Zone()
    chosen = row.expires is None
    return Zone(times.zone_named(row.zone or "UTC"), chosen, bool(row.zone) and not chosen, settled=True)


async def choose(call: Call, zone: tzinfo | None) -> None:
    with saving("your time zone"):
        await call.services.database.run(lambda db: _store(db, call.line, None if zone is None else str(zone), None))
    call.services.time_zones.invalidate(call.network)


async def ask_client(call: Call) -> Zone:
    line, irc = call.line, call.services.host.irc
    if irc is None or not line.person.userhost:
        return Zone(settled=True)

    def answers(message: IrcMessage) -> bool:
        theirs = message.command == "NOTICE" and line.place.fold(message.nick) == line.place.fold(call.nick)
        return theirs and message.param(1).upper().startswith("\x01TIME ")

    try:
        said = (await irc.ask(call.network, Query("PRIVMSG", (call.nick, "\x01TIME\x01"), answers), PATIENCE))[-1]
        offset = offset_of(said.param(1), call.services.clock.now())
    except ChinwagError:
        offset = None
    expires = call.services.clock.now() + CLOCK_KEPT

    def keep(db: Connection) -> None:
        db.execute(time_zones.delete().where(time_zones.c.expires < expires - CLOCK_KEPT))
        # They may have used `tz` while we waited.
        if not db.execute(select(time_zones).where(of_sender(line, time_zones))).first():
            _store(db, line, str(offset or ""), expires)

    try:
        await call.services.database.run(keep)
    except WriteFailed:
        return Zone(offset or UTC, from_client=bool(offset), settled=True)
    call.services.time_zones.invalidate(call.network)
    return await known(call)


def offset_of(reply: str, now: float) -> timezone | None:
    """Clients write the date in any format and language, so it only settles which side of the date line they are."""
    if not (clock := _CLOCK.search(reply)) or int(clock[1]) > 23 or int(clock[2]) > 59:
        return None
    hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "p") if clock[3] else int(clock[1])
    ahead = (hour * 60 + int(clock[2]) - now // 60) % 1440
    minutes = round(ahead / 15) * 15
    if abs(ahead - minutes) > MOST_DRIFT:
        return None
    zones = [timezone(timedelta(minutes=m)) for m in (minutes, minutes - 1440) if WESTMOST <= m <= EASTMOST]
    if len(zones) > 1:
        date = re.sub(r"[+-]\d\d:?\d\d\b", " ", reply.replace(clock[0], " "))
        numbers = {number.lstrip("0") for number in re.findall(r"\d+", date)}
        zones = [zone for zone in zones if str(datetime.fromtimestamp(now, zone).day) in numbers]
    return zones[0] if len(zones) == 1 else None


def _store(db: Connection, line: Line, zone: str | None, expires: float | None) -> None:
    db.execute(time_zones.delete().where(of_sender(line, time_zones)))
    if zone is not None:
        row = {"network": line.place.network, "person": line.person_key, "place": line.place.key}
        db.execute(time_zones.insert(), {**row, "zone": zone, "expires": expires})
