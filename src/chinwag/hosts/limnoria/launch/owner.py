"""Gives a new bot its first owner."""

import secrets

from supybot import conf, ircdb, ircutils

from chinwag.app.home import Home
from chinwag.core.files import rewrite
from chinwag.hosts.limnoria.launch.options import WrongOption
from chinwag.hosts.limnoria.patches.connection import wanted_nick

NAME = "owner"


def provide(home: Home, account: str | None, network: str) -> str:
    """Make an owner if there is none, link `account` on `network` to it, and return advice on how to log in."""
    owner = next((user for user in ircdb.users.users.values() if "owner" in user.capabilities), None)
    password = "PASSWORD"
    if owner is None:
        owner = ircdb.users.getUser(NAME) if ircdb.users.hasUser(NAME) else ircdb.users.newUser()
        owner.name, owner.nicks, password = NAME, {}, secrets.token_hex(12)
        owner.hostmasks.clear()
        owner.setPassword(password)
        owner.addCapability("owner")
        rewrite(home.owner_password, f"{password}\n".encode())
    if account:
        _link(owner, account, network)
    ircdb.users.setUser(owner)

    nick = wanted_nick(min(conf.supybot.networks()))
    advice = f"To become the owner, send:  /msg {nick} identify {owner.name} {password}"
    if home.owner_password.exists():
        advice += f"\nThe first password is kept in {home.owner_password}."
    if accounts := sorted({name for network in conf.supybot.networks() for name in owner.nicks.get(network, [])}):
        advice += f"\nWhoever is logged in to the network account {', '.join(accounts)} is the owner with no password."
    return advice


def _link(owner: ircdb.IrcUser, account: str, network: str) -> None:
    """Link the account to the owner on one network only, since that name on another may be a stranger's."""
    if not ircutils.isNick(account):
        raise WrongOption("--owner takes the name of an account on the network.")
    networks = [str(name) for name in conf.supybot.networks() if not network or ircutils.strEqual(name, network)]
    if len(networks) > 1:
        if any(account in owner.nicks.get(name, ()) for name in networks):
            return
        raise WrongOption("The bot has several networks, so --owner needs --server to say whose account that is.")
    other = ircdb.users.getUserFromNick(networks[0], account)
    if other not in (None, owner):
        other.removeNick(networks[0], account)
    if other is not owner:
        owner.nicks.setdefault(networks[0], []).append(account)
