"""Keeps a choice's aliases up to date, so that an opt-out follows its person to a new nick, host or account."""

from dataclasses import replace

from chinwag.core.line import Line, Person
from chinwag.infra.consent.choices import Choice

MOST_ALIASES = 40


def nick_of(line: Line) -> str:
    """Return the sender's nick as an alias: folded, and with a `!` after it."""
    return line.place.fold(f"{line.person.nick}!")


def followed_to(choice: Choice, line: Line, before: Person | None) -> Choice:
    """Return the choice with the sender's present names. If they asked for it, that follows a change of nick."""
    followed = with_aliases(choice, line, logs_in=before is not None and not before.account)
    old_nick = nick_of(replace(line, person=before or line.person))
    askers = {nick_of(line) if nick == old_nick else nick for nick in choice.askers}
    return followed if followed.askers == askers else followed.asked_by(askers)


def with_aliases(choice: Choice, line: Line, logs_in: bool = False) -> Choice:
    """Return the choice with the sender's nick and host among its aliases, and their account if it is surely theirs."""
    seen = [line.place.fold(alias) for alias in (f"{line.person.nick}!", line.person.userhost) if alias]
    # Logging in often brings a cloak, after which only the account would tell who they are.
    is_their_login = logs_in or seen[0] in choice.askers
    if line.person.account and not choice.is_of_account and is_their_login:
        seen.append(line.sender_key)
    if set(seen) <= set(choice.aliases):
        return choice
    first, *rest = dict.fromkeys((*choice.aliases, *seen))
    # Those in use go last, so that a run of new nicks can't push the host out.
    rest.sort(key=seen.__contains__)
    return replace(choice, aliases=(first, *rest[1 - MOST_ALIASES :]))
