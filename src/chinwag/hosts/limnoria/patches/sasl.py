"""SASL for a process of our own: which network gets which password from the environment. No password is saved."""

import re
from collections.abc import Mapping
from typing import Any

from supybot import conf, irclib, ircutils, log, registry

from chinwag.app.engine import SASL_PASSWORD
from chinwag.core.errors import ChinwagError
from chinwag.hosts.limnoria.launch.options import WrongConfiguration
from chinwag.hosts.limnoria.patches.connection import Connections

_WELCOME, _ACCOUNT_LOCKED = "001", "902"
_REFUSALS = (_ACCOUNT_LOCKED, "904", "905")


def variable_of(network: str) -> str:
    """Return the name of the variable that holds this network's own password."""
    return f"CHINWAG_{re.sub(r'[^A-Z0-9]', '_', network.upper())}_SASL_PASSWORD"


class Passwords:
    """Decides which variable of the environment, if any, holds a network's password.

    A network's own variable comes first, and then its saved `sasl.password`. The variable that names no network is tied
    to one at the first start that has it. The home remembers which, so a network that is added later never gets it.
    """

    def __init__(self, environment: Mapping[str, str], named_network: str) -> None:
        self._environment = environment
        # It is registered at every start, since Limnoria saves only what is.
        entry = registry.String("", f"The one network that is sent {SASL_PASSWORD}.")
        self._tied_to = conf.registerGlobalValue(conf.supybot.protocols.irc, "saslPasswordNetwork", entry)
        if not environment.get(SASL_PASSWORD):
            return
        networks = sorted(map(str, conf.supybot.networks()))
        if not self._tied_to():
            # While a network is being added, the password may be the new one's or an old one's.
            was_saved = named_network in ircutils.IrcSet(registry._cache.get("supybot.networks", "").split())
            self._tied_to.setValue(named_network if was_saved else self._only_candidate(networks))
        if not any(self.variable(network) == SASL_PASSWORD for network in networks):
            log.error(
                "%s is sent to no network, since %s. Give each network's password in its own variable: %s.",
                *(SASL_PASSWORD, self._why_unused(), ", ".join(map(variable_of, networks))),
            )

    def variable(self, network: str) -> str:
        """Return the name of the variable that holds the network's password, or "" if none does."""
        if self._environment.get(variable_of(network)):
            return variable_of(network)
        is_tied = ircutils.strEqual(network, self._tied_to()) and not _sasl(network).password()
        return SASL_PASSWORD if is_tied and self._environment.get(SASL_PASSWORD) else ""

    def password(self, network: str) -> str:
        """Return the network's password from the environment, or "" if it has none there."""
        return self._environment.get(self.variable(network), "")

    def _only_candidate(self, networks: list[str]) -> str:
        if len(networks) > 1:
            networks = [name for name in networks if not (self.variable(name) or _sasl(name).password())]
        return networks[0] if len(networks) == 1 else ""

    def _why_unused(self) -> str:
        if not self._tied_to():
            return "nothing says which of them it is for"
        if self._tied_to() in conf.supybot.networks():
            return f"it is for {self._tied_to()}, which has a password of its own"
        return f"it is for {self._tied_to()}, which is not one of the bot's"


def require_logins(passwords: Passwords, connections: Connections) -> None:
    """Make each network that has a password in the environment, or `sasl.required`, log in or not go on.

    Limnoria reads a password only from its saved settings. With `sasl.required` it stays on a half-open connection
    after a refusal, and goes on without a login if the server has no SASL.
    """

    class Irc(irclib.Irc):  # type: ignore[misc]
        sasl_username: str
        sasl_next_mechanisms: list[str]

        def resetSasl(self) -> None:
            super().resetSasl()
            if password := passwords.password(self.network):
                self.sasl_username, self.sasl_password = self.sasl_username or self.nick, password
                self.sasl_next_mechanisms = [
                    mechanism
                    for mechanism in _sasl(self.network).mechanisms()
                    if mechanism in self.sasl_next_mechanisms or _takes_a_password(mechanism)
                ]
            self._usable, self._refusal = list(self.sasl_next_mechanisms), ""

        def tryNextSaslMechanism(self, msg: Any) -> None:
            if self.sasl_next_mechanisms or not self._must_log_in():
                super().tryNextSaslMechanism(msg)
            else:
                self._leave()

        def feedMsg(self, msg: Any, tag: bool = True) -> None:
            if msg.command in _REFUSALS:
                self._refusal = msg.args[-1]
            is_over = msg.command == _ACCOUNT_LOCKED or (msg.command == _WELCOME and not self.sasl_authenticated)
            if is_over and self._must_log_in():
                self._leave()
            elif self.driver.connected:  # Lines read along with a refusal must not make us join.
                super().feedMsg(msg, tag)

        def _leave(self) -> None:
            if "sasl" in self.state.capabilities_ack:
                connections.turned_away(self, WrongConfiguration(self._why_no_login()))
            else:  # Servers stop offering SASL while their services are away, and no password has been sent.
                connections.turned_away(self, ChinwagError(self._why_no_login()))

        def _must_log_in(self) -> bool:
            return bool(passwords.variable(self.network) or _sasl(self.network).required())

        def _why_no_login(self) -> str:
            network, settings = self.network, f"networks.{self.network}.sasl"
            variable = passwords.variable(network)
            if "sasl" not in self.state.capabilities_ack:
                advice = f"unset {variable}" if variable else f"turn {settings}.required off"
                return f"{network} doesn't offer SASL: {advice}."
            if not self._usable:
                return f"{network} has no password or certificate for any of {settings}.mechanisms."
            if not self.sasl_current_mechanism:
                offered, ours = self.state.capabilities_ls["sasl"], ",".join(self._usable).upper()
                return (
                    f"{network} offers SASL by {offered}, but the bot is set up for {ours}: "
                    f"check {settings}.mechanisms, and networks.{network}.certfile for EXTERNAL."
                )
            if self.sasl_current_mechanism == "external":
                credential = f"networks.{network}.certfile"
            elif _takes_a_password(self.sasl_current_mechanism):
                credential = variable or f"{settings}.password"
            else:
                credential = f"{settings}.ecdsa_key"
            how = f"{self.sasl_current_mechanism.upper()}: {self._refusal or 'the exchange was cut short'}"
            return f"{network} refused the login of {self.sasl_username or self.nick} ({how}): check {credential}."

    irclib.Irc = Irc


def _takes_a_password(mechanism: str) -> bool:
    return mechanism == "plain" or mechanism.startswith("scram-")


def _sasl(network: str) -> Any:
    return conf.supybot.networks.get(network).sasl
