"""What a smoke test will say, and where: the commands' own examples, and the bot's saved networks."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chinwag.app.catalogue import COMMANDS
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Place
from chinwag.hosts.limnoria.config.saved import Saved
from chinwag.hosts.limnoria.launch.options import WrongOption
from chinwag.runtime.api.feature import Command, Example, NotRun
from chinwag.runtime.dispatch import rate_limits
from chinwag.text.conversation import bot_loops

PASSWORD_VARIABLE = "CHINWAG_SMOKE_PASSWORD"
# Bytes, which leaves room in a line for a hostmask, a channel and a prefix.
LONGEST_BODY = 350
ANYTHING = "."


@dataclass(frozen=True)
class Case:
    # Without the prefix.
    body: str
    # A pattern that the reply should have. None if there should be no reply.
    answer: str | None
    multiline: bool
    # A pattern for the reply of a sound bot on which the command is off, or has nothing to work on.
    off: str = ""


@dataclass(frozen=True)
class Channel:
    name: str
    prefix: str
    key: str = field(default="", repr=False)
    # Quick commands in a row that the bot takes from a stranger before it suspects a loop; 0 for any number.
    most_in_a_row: int = 0


@dataclass(frozen=True)
class Tls:
    verify: bool
    authority: str
    fingerprints: tuple[str, ...]


@dataclass(frozen=True)
class Network:
    name: str
    # Hosts and ports, to try in turn.
    servers: tuple[tuple[str, int], ...]
    bot: str
    channels: tuple[Channel, ...]
    tls: Tls | None = None
    password: str = field(default="", repr=False)
    # The bot's rate limit, as commands and seconds. A count of 0 is no limit.
    rate: tuple[int, int] = (0, 0)


def cases(saved: Saved, logged_in: bool) -> tuple[list[Case], dict[str, str]]:
    """The declared examples, and why each other command is left out."""
    found, left_out = [], {}
    for command in COMMANDS:
        if not isinstance(example := command.smoke, Example):
            left_out[command.name] = example.reason if isinstance(example, NotRun) else "it declares no example"
        elif reason := _obstacle(command, saved, logged_in):
            left_out[command.name] = reason
        else:
            body = f"{command.name} {example.arguments}".strip()
            found.append(Case(body, example.answer, example.multiline, example.off))
    return found, left_out


def _obstacle(command: Command, saved: Saved, logged_in: bool) -> str:
    if not saved.value(f"plugins.{command.plugin}", True):
        return f"the plugin {command.plugin} is not loaded"
    names = {command.name, f"{command.plugin}.{command.name}".lower()}
    if names.intersection(map(str.lower, saved.words("commands.disabled"))):
        return "it is in commands.disabled"
    return f"it needs an account: set {PASSWORD_VARIABLE}" if command.account and not logged_in else ""


def explicit(body: str) -> Case:
    """Any reply will do. It may have several lines, unless the command's example says otherwise."""
    body = re.sub(r"^[@!.](?=\w)", "", body.strip())  # Each channel's own prefix is added.
    if not body or any(character in body for character in "\r\n\0"):
        raise WrongOption("--command takes one line of text, such as 'calc 1+1'.")
    if (size := len(body.encode(errors="replace"))) > LONGEST_BODY:
        raise WrongOption(f"--command takes at most {LONGEST_BODY} bytes, and this has {size}.")
    example = next((command.smoke for command in COMMANDS if command.name == body.split()[0].lower()), None)
    return Case(body, ANYTHING, not isinstance(example, Example) or example.multiline)


def networks(saved: Saved, config: Path, names: Collection[str], channels: Sequence[str]) -> list[Network]:
    """Those named, or all. Given `channels`, only the networks that have one of them."""
    if not (known := saved.words("networks")):
        raise ChinwagError(f"No server is saved in {config}. Start the bot with `chinwag run`, or give --local.")
    chosen = [name for name in known if not names or name.lower() in map(str.lower, names)]
    if unknown := [name for name in names if name.lower() not in map(str.lower, known)]:
        raise WrongOption(f"This bot has no network {unknown[0]}. --server takes one of {', '.join(known)}.")
    found = [_network(saved, name, channels) for name in chosen]
    fold = Place("").fold
    has = {fold(channel.name) for network in found for channel in network.channels}
    if missing := [name for name in channels if fold(name) not in has]:
        saved_ones = ", ".join(channel for name in chosen for channel in saved.words(f"networks.{name}.channels"))
        raise WrongOption(f"The bot's saved channels don't include {missing[0]}. They are: {saved_ones or 'none'}.")
    if not has:
        raise ChinwagError(f"No channel is saved in {config}. Give `chinwag run` a --channel.")
    return [network for network in found if network.channels]


def _network(saved: Saved, name: str, only: Sequence[str]) -> Network:
    own = f"networks.{name}"
    if saved.value(f"{own}.socksproxy", ""):
        raise ChinwagError(f"The bot reaches {name} through a SOCKS proxy, which the smoke test can't use.")
    bot = saved.value(f"{own}.nick", "") or saved.value("nick", "chinwag")
    tls = Tls(
        saved.value("protocols.ssl.verifyCertificates", True),
        saved.value(f"{own}.ssl.authorityCertificate", ""),
        tuple(saved.words(f"{own}.ssl.serverFingerprints")),
    )
    count, seconds = map(saved.get, rate_limits.COMMAND.sizes[rate_limits.Tier.UNREGISTERED])
    return Network(
        name,
        tuple(_server(text, own) for text in saved.words(f"{own}.servers") or [""]),
        bot,
        tuple(_channels(saved, name, bot, only)),
        tls if saved.value(f"{own}.ssl", True) else None,
        saved.value(f"{own}.password", ""),
        (count if saved.get(rate_limits.enforce) else 0, seconds),
    )


def _server(text: str, own: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise ChinwagError(f"{own}.servers must be a list of HOST:PORT, and has '{text}'.")
    return host.strip("[]"), int(port)


def _channels(saved: Saved, network: str, bot: str, only: Sequence[str]) -> Iterator[Channel]:
    for name in saved.words(f"networks.{network}.channels"):
        place = Place(network, name)
        if not only or place.key in map(place.fold, only):
            key = saved.value(f"networks.{network}.channels.key", "", place)
            most_in_a_row = max(0, bot_loops.QUICK_TIMES * saved.get(bot_loops.reply_limit, place) - 1)
            yield Channel(name, prefix(saved, place, bot), key, most_in_a_row)


def prefix(saved: Saved, place: Place, bot: str) -> str:
    characters = saved.value("reply.whenAddressedBy.chars", "@", place)
    strings = saved.value("reply.whenAddressedBy.strings", "", place).split()
    return next(iter([*characters, *strings]), f"{bot}: ")
