"""A private message to the bot's owner."""

from typing import TYPE_CHECKING

from supybot import world

from chinwag.core.host.piece import Piece
from chinwag.core.line import Person
from chinwag.hosts.limnoria.access import rights

if TYPE_CHECKING:
    from chinwag.hosts.limnoria.adapter.bot import Bot


async def tell_owner(bot: "Bot", network: str, text: str) -> bool:
    """Whether it was delivered. The text must fit one line."""
    for person in await bot.on_limnorias_thread(lambda: _candidates(network)):
        if (line := await bot.messenger.reach(network, "", person)) and await bot.messenger.deliver(
            line, [Piece(text)]
        ):
            return True
    return False


def _candidates(network: str) -> list[Person]:
    """Owners' accounts, then whoever has identified as one. `reach` checks who holds the nick now."""
    owners = rights.owners()
    people = [Person(account, account=account) for user in owners for account in user.nicks.get(network, ())]
    irc = world.getIrc(network)
    for mask in list(irc.state.nicksToHostmasks.values()) if irc else ():
        if any(user.checkHostmask(mask) for user in owners):
            nick, _, userhost = mask.partition("!")
            people.append(Person(nick, userhost))
    return people
