"""Finds which of a channel's helpers are in it, and not away."""

import random

from chinwag.core.host.irc import IrcAccess, NoAnswer, person_in, whois
from chinwag.core.line import Line, Person, Place
from chinwag.core.setting import Words

# Networks take a line with many nicks for spam.
MOST_CALLED = 5
WHOIS_SECONDS = 5
_AWAY = "301"


def is_helper(person: Person, names: Words, place: Place) -> bool:
    """Return whether the names, a value of the setting `helpers`, include the person."""
    theirs = [person.nick]
    if person.account:
        theirs += [person.account, f"${person.account}"]
    return not set(map(place.fold, theirs)).isdisjoint(map(place.fold, names))


async def available_helpers(irc: IrcAccess, asking: Line, names: Words) -> list[str]:
    """Return the nicks of the helpers who are in the channel and not away, without the asker.

    If there are too many to name, chance picks among them, so that the calls are shared.
    """
    place = asking.place
    left_out = {place.fold(asking.person.nick), place.fold(asking.room.nick)}
    members = [Person(nick, account=account) for nick, account in (await irc.accounts(asking)).items()]
    candidates = [one for one in members if place.fold(one.nick) not in left_out and _may_help(one, names, place)]
    random.shuffle(candidates)
    found: list[str] = []
    server_answers = True
    for candidate in candidates:
        person: Person | None = candidate
        if server_answers:
            try:
                person = await _unless_away(irc, place, candidate.nick)
            except NoAnswer:
                server_answers = False  # From here on, go by what is known already.
        if person and is_helper(person, names, place) and not _has_askers_account(person, asking):
            found.append(candidate.nick)
        if len(found) == MOST_CALLED:
            break
    return sorted(found, key=place.fold)


def _may_help(member: Person, names: Words, place: Place) -> bool:
    """Return whether the member is worth a WHOIS. Some servers tell accounts in no other way, so the nick is a hint."""
    return is_helper(Person(member.nick, account=member.account or member.nick), names, place)


def _has_askers_account(person: Person, asking: Line) -> bool:
    return bool(person.account) and asking.place.fold(person.account) == asking.place.fold(asking.person.account)


async def _unless_away(irc: IrcAccess, place: Place, nick: str) -> Person | None:
    answer = await irc.ask(place.network, whois(place, nick), WHOIS_SECONDS)
    if any(message.command == _AWAY for message in answer):
        return None
    return person_in(answer)
