"""SASL with a password from the environment, for a process of our own. Nothing of it is saved."""

from typing import Any

from supybot import irclib, log

from chinwag.core.errors import ChinwagError
from chinwag.engine import SASL_PASSWORD


class Login:
    """Makes every connection log in, or not go on."""

    def __init__(self, password: str) -> None:
        self._failure = ""
        self._has_worked: set[str] = set()
        login = self

        class Irc(irclib.Irc):  # type: ignore[misc]
            sasl_username: str

            def resetSasl(self) -> None:
                super().resetSasl()
                self.sasl_username, self.sasl_password = self.sasl_username or self.nick, password
                self.sasl_next_mechanisms = ["plain"]

            def feedMsg(self, msg: Any, tag: bool = True) -> None:
                if msg.command in ("902", "904", "905"):
                    login._fail(self, f"{self.network} refused the login of {self.sasl_username}: check")
                elif msg.command == "001" and not self.sasl_authenticated:
                    login._fail(self, f"{self.network} doesn't offer SASL: unset")
                elif self.driver.connected:  # Lines read along with a refusal must not make us join.
                    super().feedMsg(msg, tag)
                    if msg.command == "001":
                        login._has_worked.add(self.network)

        irclib.Irc = Irc

    def check(self) -> None:
        if self._failure:
            raise ChinwagError(self._failure)

    def _fail(self, irc: Any, cause: str) -> None:
        message = f"{cause} {SASL_PASSWORD}."
        # A login that has worked before is failing because the network's services are away.
        if irc.network in self._has_worked:
            log.error("%s Trying again in a minute.", message)
        else:
            self._failure = message
        irc.driver.currentDelay = 60
        irc.driver.reconnect(wait=True)
