"""Quicker ways, while we are loaded, through what Limnoria does for each message and each plugin.

Each ends in Limnoria's own code, unless it is sure of what that would do.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import count
from types import SimpleNamespace
from typing import Any

from supybot import callbacks, conf, ircdb, irclib, ircmsgs, ircutils, registry, world

# They look only at the text that they are given, some 200 times for each request.
_ABOUT_A_CAPABILITYS_NAME = (
    *("isAntiCapability", "isChannelCapability", "makeAntiCapability", "makeChannelCapability"),
    *("invertCapability", "_invert"),
)
_SERVER_TIME = "%Y-%m-%dT%H:%M:%S.%fZ"
_USUAL_SERVER_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
_strangers: ContextVar[set[str] | None] = ContextVar("strangers", default=None)


@contextmanager
def wrapped(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Puts `wrap(stock)` in the place of one of Limnoria's functions."""
    stock = getattr(owner, name)
    setattr(owner, name, wrap(stock))
    try:
        yield
    finally:
        setattr(owner, name, stock)


@contextmanager
def taken() -> Iterator[None]:
    with ExitStack() as stack:
        for shortcut in (
            (registry.Group, "__getattr__", _child_in_one_step),
            (world, "debugFlush", _without_finding_its_setting),
            (callbacks.PluginMixin, "__call__", _only_for_listeners),
            (irclib.Irc, "_setMsgChannel", _once_in_a_row),
            (irclib.Irc, "takeMsg", _nothing_at_once),
            (ircmsgs, "datetime", _without_strptime),
            (ircutils, "toLower", _once_for_a_plain_name),
            (ircutils, "makeLabel", _counted),
            (ircdb.UsersDictionary, "getUserId", _once_for_a_stranger),
            (callbacks, "canonicalName", _plain_names_at_once),
            *((ircdb, name, lru_cache(1000, typed=True)) for name in _ABOUT_A_CAPABILITYS_NAME),
        ):
            stack.enter_context(wrapped(*shortcut))
        yield


def _child_in_one_step(stock: Any) -> Any:
    """Limnoria takes six calls for each dot in `conf.supybot.a.b`."""

    def child(group: Any, name: str) -> Any:
        found = name[:1] != "_" and group._children.data.get(name.lower())
        return found[1] if found else stock(group, name)

    return child


def _without_finding_its_setting(stock: Any) -> Any:
    """It runs twice for each plugin and message."""
    wanted = conf.supybot.debug.flushVeryOften

    def flush(s: str = "") -> None:
        if wanted.value or wanted._lastModified < registry._lastModified:
            stock(s)

    return flush


def _only_for_listeners(stock: Any) -> Any:
    """Limnoria looks a sender up among the ignored once for each plugin, and only then finds that most don't listen."""

    def call(plugin: Any, irc: Any, msg: Any) -> None:
        if msg.command != "PRIVMSG":
            stock(plugin, irc, msg)
        elif msg.tags.get("addressed") == "" and plugin.name() == "Owner":  # It listens only for commands.
            irc._setMsgChannel(msg)  # For a message that a filter has made.
        elif plugin.dispatchCommand(msg.command, msg.args):
            stock(plugin, irc, msg)

    return call


def _once_in_a_row(stock: Any) -> Any:
    """Limnoria works out a message's channel again for each plugin."""
    last: tuple[Any, ...] = (None, None, None, None)

    def set_channel(irc: Any, msg: Any) -> None:
        nonlocal last
        last_irc, last_msg, args, channel = last
        if not (irc is last_irc and msg is last_msg and msg.args is args and msg.channel is channel):
            stock(irc, msg)
            last = irc, msg, msg.args, msg.channel

    return set_channel


def _nothing_at_once(stock: Any) -> Any:
    """It is called some ten times for each reply, and mostly has nothing to send."""
    between_pings = conf.supybot.protocols.irc.ping.interval

    def take(irc: Any) -> Any:
        busy = irc.fastqueue or irc.queue or irc.zombie or time.time() > irc.lastping + between_pings()
        return stock(irc) if busy else None

    return take


def _without_strptime(stock: Any) -> Any:
    """It is most of the cost of reading a message that has the server's time."""

    def strptime(text: str, form: str) -> Any:
        if form == _SERVER_TIME and _USUAL_SERVER_TIME.fullmatch(text):
            return stock.datetime.fromisoformat(text[:-1])
        return stock.datetime.strptime(text, form)

    quicker = type("datetime", (stock.datetime,), {"strptime": staticmethod(strptime)})
    return SimpleNamespace(**vars(stock) | {"datetime": quicker})


def _once_for_a_plain_name(stock: Any) -> Any:
    """Limnoria's own kind of string calls it to compare itself, so that kind can't be a cache's key."""
    known = lru_cache(256)(stock)
    return lambda s, casemapping=None: known(s, casemapping) if type(s) is str else stock(s, casemapping)


@contextmanager
def one_search_for_a_user() -> Iterator[None]:
    """For several questions in a row about one person's rights, between which no user is changed."""
    token = _strangers.set(set())
    try:
        yield
    finally:
        _strangers.reset(token)


def _once_for_a_stranger(stock: Any) -> Any:
    """Limnoria remembers a hostmask that is a user's, but goes through all users each time for one that isn't."""

    def user_id(users: Any, s: str) -> Any:
        if (strangers := _strangers.get()) is None:
            return stock(users, s)
        if s in strangers:
            raise KeyError(s)
        try:
            return stock(users, s)
        except KeyError:
            strangers.add(s)
            raise

    return user_id


def _counted(stock: Any) -> Any:
    """Each message that is sent gets a UUID for its label. One, and a number, is as unique."""
    return map(f"{stock()}-{{}}".format, count()).__next__


def _plain_names_at_once(stock: Any) -> Any:
    """The search for a command has each plugin go through the same words, letter by letter."""

    def canonical(command: Any, preserve_spaces: bool = False) -> Any:
        return command.lower() if type(command) is str and command.isalnum() else stock(command, preserve_spaces)

    return canonical
