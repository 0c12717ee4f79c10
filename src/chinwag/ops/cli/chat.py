"""The session of `chinwag try`: a server, a bot, and the person at the terminal as one of its clients."""

import asyncio
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

import click
from irctokens import Line

from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.text import without_controls
from chinwag.testing.bot import FREE_PORT, LOOPBACK_SETTINGS, BotProcess
from chinwag.testing.client import Client
from chinwag.testing.server import Server

CHANNEL, BOT, OWNER = "#chinwag", "chinwag", "owner"
USUAL_PORT = 6667
# The first answer reads the whole prompt. On a slow or busy processor that takes minutes, and here nobody else waits.
_OWN_SETTINGS = {**LOOPBACK_SETTINGS, "plugins.LLM.httpListen": FREE_PORT, "plugins.LLM.localTimeout": "540"}


async def chat(home: Home, port: int | None, settings: Sequence[tuple[str, str]]) -> None:
    session = asyncio.current_task()
    assert session
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, session.cancel)
    with suppress(asyncio.CancelledError):
        # The owner's nick is taken before anything else can connect, since here a nick is an account.
        async with (
            Server(_free_port() if port is None else port, everyone_has_account=True) as server,
            Client(server.port, OWNER) as owner,
        ):
            await owner.join(CHANNEL)
            options = ["--server", server.url, "--network", "try", "--channel", CHANNEL, "--owner", OWNER]
            for name, value in (*_OWN_SETTINGS.items(), *settings):
                options += ["--set", f"{name}={value}"]
            async with BotProcess.run(home.root, options) as bot:
                await bot.unless_it_ends(server.until_joined(BOT, CHANNEL))
                click.echo(f"{BOT} is in {CHANNEL} on {server.url}, which any IRC client can join.", err=True)
                await bot.unless_it_ends(_interactive(owner, home) if sys.stdin.isatty() else _piped(owner))


def _free_port() -> int:
    try:
        socket.create_server(("127.0.0.1", USUAL_PORT)).close()
    except OSError:
        return 0
    return USUAL_PORT


def _ask(owner: Client, text: str) -> None:
    if text.lower().startswith("/msg "):
        owner.say(BOT, text[len("/msg ") :].removeprefix(f"{BOT} "))
    elif text.lower().startswith("/me "):
        owner.say(CHANNEL, f"\x01ACTION {text[len('/me ') :]}\x01")
    elif text.lower() == "/help":
        owner.say(CHANNEL, "@list LLM")
    else:
        owner.say(CHANNEL, text if text.lower().startswith(("@", f"{BOT}:", f"{BOT},")) else f"{BOT}: {text}")


def _spoken(line: Line) -> str | None:
    """The text of a line that somebody else said."""
    if line.command not in ("PRIVMSG", "NOTICE") or line.hostmask.nickname == OWNER:
        return None
    text = line.params[1]
    if text.startswith("\x01ACTION "):
        return "* " + without_controls(text.removeprefix("\x01ACTION "))
    return None if text.startswith("\x01") else without_controls(text).removeprefix(f"{OWNER}: ")


async def _piped(owner: Client) -> None:
    owner.on_line = lambda line: click.echo(text) if (text := _spoken(line)) else None
    async for text in _input_lines():
        _ask(owner, text)
        await owner.settle(BOT, timeout=None)


async def _input_lines() -> AsyncIterator[str]:
    # A daemon thread, because a read that blocks must not keep the process from ending.
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as file:
            for line in file:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        try:
            text = line.decode("utf-8-sig").strip()
        except UnicodeError:
            raise ChinwagError("The input is not UTF-8 text.") from None
        if text:
            yield text


async def _interactive(owner: Client, home: Home) -> None:
    from prompt_toolkit import PromptSession, print_formatted_text
    from prompt_toolkit.formatted_text import FormattedText
    from prompt_toolkit.patch_stdout import patch_stdout

    click.echo(
        f"You are its owner. What you type is said to the bot; start a command with @, as in @list LLM.\n"
        "On a slow processor, the embedded model's first answer can take minutes.\n"
        f"/msg TEXT says it in private, and Ctrl-D leaves. The log is {home.log}.\n",
        err=True,
    )
    unanswered: set[asyncio.Task[None]] = set()
    session: PromptSession[str] = PromptSession(
        FormattedText([("bold", f"<{OWNER}> ")]),
        placeholder=lambda: FormattedText([("ansibrightblack", f"{BOT} is typing..." if unanswered else "")]),
    )

    def show(line: Line) -> None:
        if text := _spoken(line):
            nick = line.hostmask.nickname
            label = f"<{nick}> " if line.params[0] != OWNER else f"*{nick}* "
            print_formatted_text(FormattedText([("bold ansicyan" if nick == BOT else "bold", label), ("", text)]))

    def answered(waiting: asyncio.Task[None]) -> None:
        unanswered.discard(waiting)
        session.app.invalidate()

    owner.on_line = show
    with patch_stdout(), suppress(EOFError, KeyboardInterrupt):
        while (text := (await session.prompt_async()).strip()) != "/quit":
            if text:
                _ask(owner, text)
                unanswered.add(waiting := asyncio.create_task(owner.settle(BOT, timeout=None)))
                waiting.add_done_callback(answered)
    for waiting in list(unanswered):
        waiting.cancel()
