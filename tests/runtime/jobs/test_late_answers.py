import pytest

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import Deletion
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.ask import ask
from chinwag.features.why import why
from chinwag.infra.store.tables import jobs
from chinwag.llm import transport
from chinwag.llm.failures import Failure, Fault
from chinwag.runtime.api.feature import Request
from chinwag.runtime.api.tool import Tool
from chinwag.text.checks.claims import Effect

QUESTION = "why is the sky blue?"
EXPIRED = f'ann: I gave up on "{QUESTION}": no answer came in time. Please ask again.'


async def test_a_question_that_times_out_is_answered_late(channel, model):
    await channel.set_globally("timeout", 1)
    await channel.set_globally("askExpiry", 4)
    alice = await channel.person("alice")
    model.will_say("Never heard.", "Light scatters.\nBlue most of all.")
    model.pause()
    alice.say(channel.name, f"chinwag: {QUESTION}")
    await alice.expect(lambda line: "timed out" in line.params[-1])
    model.resume()
    await alice.expect(lambda line: "Late answer" in line.params[-1])
    assert channel.heard == [
        "alice: The model timed out after 1 second. I'll keep trying for 4 seconds, and answer here.",
        f'alice: Late answer to "{QUESTION}": Light scatters. Blue most of all.',
    ]
    assert [bool(request.tools) for request in model.requests] == [True, False]
    await channel.say("alice", "chinwag: and at dusk?")
    assert QUESTION in model.requests[-1].text
    assert "Light scatters." in model.requests[-1].text


@pytest.fixture
def slow(bench, monkeypatch):
    """A list for the test to fill: whether each coming call times out. A real timeout takes a second."""

    script, attempt = [], transport.attempt_once

    async def perhaps(*arguments):
        if script and script.pop(0):
            raise Fault(Failure.TIMEOUT, wait=30)
        return await attempt(*arguments)

    monkeypatch.setattr(transport, "attempt_once", perhaps)
    return script


async def time_out(bench, slow, times=1, question=QUESTION):
    slow += [True] * times
    with pytest.raises(ChinwagError, match="timed out") as error:
        await bench.ask(question, "ann")
    return str(error.value)


async def test_no_more_is_tried_for_somebody_who_has_opted_out(bench, slow):
    await time_out(bench, slow)
    await bench.engine.services.consent.people.add(Line(Place("net"), Person("ann", "", "ann"), "", Room("")))
    assert "You have opted out" in str(await bench.skip(31))
    assert not bench.model.requests


async def test_waits_double_to_five_minutes_until_the_expiry(bench, slow, caplog):
    await bench.start(askExpiry=1200)
    await time_out(bench, slow, 99)
    waits = []
    while rows := await bench.rows(jobs):
        waits.append(rows[0].due - bench.clock.now())
        await bench.skip(waits[-1])
    assert waits == pytest.approx([30, 60, 120, 240, 300, 300], abs=10)
    assert bench.messenger.said == [("#chan", EXPIRED)]
    assert caplog.text.count("op=pending_retry") == 6


async def test_a_retry_outlives_a_restart_and_runs_in_the_background(bench, slow, monkeypatch):
    await time_out(bench, slow, question="word " * 40)
    await bench.start()
    slots, held = bench.engine.services.gateway.slots, []
    monkeypatch.setattr(slots, "hold", lambda *given, hold=slots.hold: held.append(given) or hold(*given))
    assert await bench.skip(30) == [f'ann: Late answer to "{("word " * 10).strip()}…": OK.']
    assert held == [("pending_retry", True)]


async def test_a_retry_that_expired_while_the_bot_was_down_costs_no_call(bench, slow):
    await time_out(bench, slow)
    assert await bench.skip(3600) == [EXPIRED]
    assert not bench.model.requests


async def test_a_final_error_is_reported_and_a_passing_one_is_not(bench, slow):
    await bench.start(askExpiry=600)
    await time_out(bench, slow)
    for status in (503, 503, 503, 401):
        bench.model.will_send({"error": {"message": "no"}}, status)
    assert await bench.skip(30) == []
    (said,) = await bench.skip(60)
    assert said.startswith(f"ann: I gave up on \"{QUESTION}\". Provider 'openai' rejected the API key")
    assert not await bench.rows(jobs)


async def test_an_expiry_of_zero_turns_retries_off(bench, slow):
    await bench.start(askExpiry=0)
    assert "Try again" in await time_out(bench, slow)
    assert not await bench.rows(jobs)


async def test_nothing_is_promised_where_nothing_can_be_delivered(bench, slow):
    bench.messenger = None
    await bench.start()
    assert "Try again" in await time_out(bench, slow)
    assert not await bench.rows(jobs)


@pytest.mark.parametrize("effect", ["LOOK_UP", "SEND"])
async def test_a_turn_in_which_a_tool_changed_something_is_not_retried(bench, slow, monkeypatch, effect):

    async def run(call, arguments):
        return "done"

    async def offered(call, profile):
        return [Tool("poke", "Pokes.", lambda: {"type": "object", "properties": {}}, run, effects=Effect[effect])]

    monkeypatch.setattr("chinwag.runtime.agent.turn.offered", offered)
    bench.model.will_call("poke")
    slow.append(False)
    assert ("keep trying" in await time_out(bench, slow)) == bool(await bench.rows(jobs)) == (effect == "LOOK_UP")


async def test_a_line_that_may_not_have_been_a_question_is_not_retried(bench, slow):
    line = Line(Place("net", "#chan"), Person("ann"), "I like chinwag", Room("chinwag"), maybe_aside=True)
    slow.append(True)
    with pytest.raises(ChinwagError, match="Try again"):
        await bench.engine.respond(Request(line, ask, line.text))
    assert not await bench.rows(jobs)


async def test_a_late_answer_is_marked_and_has_an_account(bench, slow):
    await bench.start(aiMark="[AI]")
    await time_out(bench, slow)
    assert await bench.skip(30) == [f'ann: [AI] Late answer to "{QUESTION}": OK.']
    told = await bench.ask("", command=why)
    assert "to ann" in told and "had timed out" in told and "Model: openai/scripted, 1 call" in told


@pytest.mark.parametrize("before_the_timeout", [False, True])
async def test_a_redacted_question_is_not_tried_again(bench, slow, before_the_timeout):
    line = Line(Place("net", "#chan"), Person("ann", "", "ann"), QUESTION, Room("chinwag"), msgid="q1")
    if before_the_timeout:
        bench.engine.take_back(Deletion(line.place, "q1"))
    slow.append(True)
    with pytest.raises(ChinwagError, match="timed out"):
        await bench.engine.respond(Request(line, ask, QUESTION))
    if not before_the_timeout:
        bench.engine.take_back(Deletion(line.place, "q1"))
    assert (await bench.rows(jobs), await bench.skip(31), bench.model.requests) == ([], [], [])
