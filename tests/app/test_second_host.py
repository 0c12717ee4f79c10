"""A host that only makes `Line`s, answers questions and sends gets the engine's rules for nothing."""

from contextlib import AsyncExitStack

import pytest

from chinwag.app.catalogue import COMMANDS, setting_named
from chinwag.app.engine import Engine
from chinwag.app.home import Home
from chinwag.core.line import Line, Person, Place, Room
from chinwag.hosts.console import Console
from chinwag.runtime.dispatch.surroundings import FoundCommand, Surroundings
from chinwag.runtime.dispatch.work import ForHost
from chinwag.testing.stage import options


class Members(Surroundings):
    """Olga is the operator, Ivan is ignored, and `uptime` is a command of the host's."""

    def is_operator(self, line):
        return line.person.nick == "olga"

    def is_ignored(self, line):
        return line.person.nick == "ivan"

    def find(self, line, words):
        return FoundCommand(1, "", False) if words == ["uptime"] else super().find(line, words)


class TinyHost(Console):
    has_supervisor = True

    def supervised(self, place):
        return self.has_supervisor

    async def operates(self, line):
        return line.person.nick == "olga"

    def send(self, answering, pieces):
        self.sent += [(answering.target, piece.text) for piece in pieces]

    def hear(self, nick, text, **how):
        line = Line(Place("tiny", "#chan"), Person(nick, f"{nick}@{nick}.example"), text, Room("chinwag"))
        return self.engine.receive(line, Members(COMMANDS), **how)

    async def replies(self):
        await self.engine.idle()
        sent, self.sent = self.sent, []
        return sent


@pytest.fixture
async def host(tmp_path, model):
    values = {"relayNicks": "bridge", "requireSupervisor": "True"}
    pairs = [option.removeprefix("--set=").split("=", 1) for option in options(model, values)]
    host = TinyHost(Home(tmp_path), [(name, value) for name, value in pairs if setting_named(name)])
    async with AsyncExitStack() as stack:
        host.sent, host.engine = [], await stack.enter_async_context(Engine(host))
        yield host


async def test_a_relayed_person_is_answered_by_their_own_name(host, model):
    model.will_say("Paris.")
    host.hear("bridge", "<bob> chinwag: what is the capital of France?")
    assert await host.replies() == [("#chan", "bob: Paris.")]


async def test_an_opt_out_holds_before_its_command_has_run(host, model):
    host.hear("alice", "@privacy optout", start=False)
    host.hear("alice", "chinwag: what is my secret?")
    [(_, reply)] = await host.replies()
    assert "You have opted out, so I did nothing" in reply
    assert not model.requests


async def test_an_operators_ai_off_holds_for_the_very_next_line(host, model):
    channels, place = host.engine.services.consent.channels, Place("tiny", "#chan")
    host.hear("alice", "@ai off")
    assert channels.is_on(place)
    host.hear("olga", "@ai off")
    assert not channels.is_on(place)
    host.hear("bob", "chinwag: are you there?")
    assert [text.partition(":")[0] for _, text in await host.replies()] == ["alice", "olga"]
    assert not model.requests


async def test_without_a_supervisor_only_the_switches_answer(host, model):
    host.has_supervisor = False
    host.hear("alice", "chinwag: are you there?")
    host.hear("alice", "@more")
    assert await host.replies() == []
    host.hear("alice", "@privacy optin")
    assert await host.replies() == [("#chan", "alice: You hadn't opted out, so you are opted in.")]
    assert not model.requests


async def test_somebody_ignored_keeps_only_privacy_and_in_private(host, model):
    host.hear("ivan", "chinwag: are you there?")
    host.hear("ivan", "@privacy erase")
    assert [target for target, _ in await host.replies()] == ["ivan"]
    assert not model.requests


async def test_the_host_learns_at_once_of_its_own_command(host):
    decision = host.hear("alice", "@uptime")
    assert isinstance(decision, ForHost)
    assert decision.text == "uptime"


async def test_a_line_that_is_held_back_and_dropped_does_nothing(host, model):
    assert host.hear("alice", "chinwag: are you there?", start=False)
    assert await host.replies() == []
    assert not model.requests
