"""The real bot on a real server, with people in its channel."""

import asyncio
import re
import signal
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing

from daemons import until

from chinwag.testing.bot import BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.stage import BOT, OWNER, PASSWORD, environment, options
from chinwag.text.reply.pacing import send_interval

CHANNEL = "#real"
# The channel's operator, and people with no rights. Where there are accounts, Alice and the owner have one.
OPERATOR, PEOPLE = "olga", (OWNER, "alice", "bob", "carol")
SETTINGS = {
    "plugins.LLM.sendInterval": send_interval.default,
    "drivers.minReconnectWait": 1,
    "drivers.maxReconnectWait": 4,
    "plugins.Channel.rejoinDelay": 1,
    # These two go by how quickly people answer, which here depends on the machine's load.
    "followup_window": 3600,
    "botLoopReplyLimit": 0,
}


class Residence:
    def __init__(self, daemon, model, home, stack):
        self.daemon, self.model, self.home, self._stack = daemon, model, home, stack
        self.people = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, kind, find, home):
        async with kind.running(find) as daemon, ScriptedModel() as model, AsyncExitStack() as stack:
            self = cls(daemon, model, home, stack)
            await asyncio.gather(self._gather_people(), self._register_the_bot())
            login = {"CHINWAG_SASL_PASSWORD": PASSWORD} if daemon.has_accounts else {}
            self.bot = await stack.enter_async_context(self.another_bot(home, "--owner", OWNER, **login))
            await self.bot.unless_it_ends(self.until_joined())
            yield self
            # First, or the server would take a second over each person's leaving.
            await asyncio.gather(self.bot.stop(), daemon.stop())

    def another_bot(self, home, *given, **variables):
        given = ["--server", self.daemon.url, "--channel", CHANNEL, *options(self.model, SETTINGS), *given]
        return BotProcess.run(home, given, environment(SSL_CERT_FILE=str(self.daemon.authority), **variables))

    async def connect(self, nick):
        return await self._stack.enter_async_context(Client(self.daemon.port, nick))

    def heard(self, by=OPERATOR, at=CHANNEL):
        """What the bot has said there, under any of its nicks, since `received` was cleared."""
        lines = (line for line in self.people[by].received if line.command in ("PRIVMSG", "NOTICE"))
        texts = (line.params[1] for line in lines if line.hostmask.nickname.startswith(BOT) and line.params[0] == at)
        return [text for text in texts if not text.startswith("\x01")]

    async def ask(self, nick, text, lines=1, private=False):
        """Says it, and returns the bot's next lines there."""
        where = (nick, nick) if private else (OPERATOR, CHANNEL)
        before = len(self.heard(*where))
        self.people[nick].say(BOT if private else CHANNEL, text)
        await until(lambda: len(self.heard(*where)) >= before + lines)
        return self.heard(*where)[before:]

    async def settle(self, nick=OPERATOR):
        """Waits until the bot has dealt with that person's lines, and the operator has heard all that it said."""
        await self.people[nick].settle(BOT)
        await self.people[OPERATOR].sync()

    async def whois(self, nick):
        """The parameters of each line of the answer, by its number."""
        asker = self.people[OPERATOR]
        before = len(asker.received)
        asker.send("WHOIS", nick)
        await asker.expect(lambda line: line.command == "318")
        return {line.command: line.params for line in list(asker.received)[before:]}

    def make_due(self, confirmation):
        """The bot's clock is the real one, so the reminder is moved instead. Returns its number."""
        id = re.search(r"#(\d+) set", confirmation)[1]
        self.query("update jobs set due = unixepoch() - 1, next_at = 0 where id = ?", id)
        return id

    def query(self, statement, *values):
        with closing(sqlite3.connect(self.home / "data/chinwag.db", timeout=30)) as db, db:
            return db.execute(statement, values).fetchall()

    async def until_seen(self, command, wanted):
        await until(lambda: any(line.command == command and wanted(line) for line in self.people[OPERATOR].received))

    async def until_joined(self, nick=BOT):
        await self.until_seen("JOIN", lambda line: line.hostmask.nickname == nick)

    @asynccontextmanager
    async def restarted(self):
        """For after `daemon.stop`. The bot is held still until the block ends, so that it is the last one back."""
        self.bot.process.send_signal(signal.SIGSTOP)
        try:
            await self.daemon.start()
            await self._gather_people(returning=True)
            yield
        finally:
            self.bot.process.send_signal(signal.SIGCONT)

    async def _gather_people(self, returning=False):
        async def arrive(nick):
            has_account = self.daemon.has_accounts and nick in (OWNER, "alice")
            client = Client(self.daemon.port, nick, password=PASSWORD if has_account and returning else "")
            self.people[nick] = await self._stack.enter_async_context(client)
            if has_account and not returning:
                await self.daemon.register(client)

        await asyncio.gather(*map(arrive, (OPERATOR, *PEOPLE)))
        await self.people[OPERATOR].join(CHANNEL)
        await asyncio.gather(*(self.people[nick].join(CHANNEL) for nick in PEOPLE))

    async def _register_the_bot(self):
        if self.daemon.has_accounts:
            async with Client(self.daemon.port, BOT) as client:
                await self.daemon.register(client)
