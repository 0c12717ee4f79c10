"""The grammar of `mcpServers`. It has no brackets or double quotes, which Limnoria's `config` would take."""

import re
import shlex
from dataclasses import dataclass

from chinwag.core.secrets import SUFFIXES
from chinwag.core.setting import address

# With no underscore in a server's name, two servers' tools can never get the same name.
_ENTRY = re.compile(r"([a-z][a-z0-9-]{0,19})\s*=\s*(\S.*)", re.ASCII | re.IGNORECASE | re.DOTALL)
_BETWEEN_SEMICOLONS = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^;])+""")
_OPTION = re.compile(r"(env|token)=(.*)", re.IGNORECASE | re.DOTALL)
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class Remote:
    url: str
    # The environment variable that holds its bearer token.
    token: str = ""


@dataclass(frozen=True)
class Program:
    command: tuple[str, ...]
    # The bot's environment variables that it is given.
    variables: tuple[str, ...] = ()


Definition = Remote | Program


def parse(text: str) -> dict[str, Definition]:
    """By lower-case name. Raises ValueError with what was expected."""
    servers: dict[str, Definition] = {}
    for entry in filter(None, map(str.strip, _BETWEEN_SEMICOLONS.findall(text))):
        if not (match := _ENTRY.fullmatch(entry)):
            raise ValueError("like `name = URL; name = command`, with names of up to 20 letters, digits and hyphens")
        name = match[1].lower()
        if name in servers:
            raise ValueError(f"a list that defines {name} only once")
        try:
            words = shlex.split(match[2])
        except ValueError:
            raise ValueError(f"written with each quote closed, in {name}") from None
        servers[name] = _definition(name, words)
    return servers


def check(text: str) -> str:
    parse(text)
    return text


def _definition(name: str, words: list[str]) -> Definition:
    start = next((index for index, word in enumerate(words) if not _OPTION.fullmatch(word)), None)
    if start is None or not words[start]:
        raise ValueError(f"given a URL or a command for {name}")
    if "://" not in words[start]:
        return Program(tuple(words[start:]), _variables(name, "env", words[:start]))
    url = words.pop(start)
    address(url)
    tokens = _variables(name, "token", words)
    # Only variables with these endings are kept out of logs and replies.
    if len(tokens) > 1 or not all(token.endswith(SUFFIXES) for token in tokens):
        raise ValueError(f"given one token= for {name}, naming a variable that ends in {' or '.join(SUFFIXES)}")
    return Remote(url, *tokens)


def _variables(name: str, option: str, words: list[str]) -> tuple[str, ...]:
    variables: list[str] = []
    for word in words:
        given, _, value = word.partition("=")
        names = [part.removeprefix("$") for part in value.rstrip(",").split(",")]
        if given.lower() != option or not all(map(_VARIABLE.fullmatch, names)):
            raise ValueError(f"given no option for {name} but {option}=VARIABLE, with an environment variable's name")
        variables += names
    return tuple(variables)
