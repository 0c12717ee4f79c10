import asyncio
import os
import signal
from pathlib import Path

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.features.calculator import calc, evaluator

# Each step is allowed, and all of them take minutes. Nobody could type it, since it is past the limit on length.
LONG_WORK = "max(" + "comb(30000, 15000)," * 5000 + ")"
on_linux = pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="reads /proc")


async def test_calc_needs_no_model(channel, model):
    assert await channel.say("alice", "chinwag: calc 2+2") == ["alice: 4"]
    assert await channel.say("alice", "@calc 5'11\" in cm") == ["alice: 180.34 cm"]
    assert await channel.say("alice", "@calc [1+2] * 3 | 16") == ["alice: 25"]
    assert await channel.say("alice", "@calc") == ["alice: Usage: calc <expression>"]
    assert "too large" in (await channel.say("alice", "@calc 9**9**9"))[0]
    assert not model.requests


async def test_talk_about_calc_goes_to_the_model(channel, model):
    model.will_say("It gets easier.")
    assert await channel.say("alice", "chinwag: calc is hard") == ["alice: It gets easier."]


@pytest.mark.parametrize("text", ["10 days to christmas", "3 weeks to go", "2 in college", "5 ways to save"])
def test_a_word_that_no_sum_has_makes_it_talk(text):
    assert not calc.spoken.match(text)


@pytest.mark.parametrize("text", ["10 days to hours", "5km in Miles", "0xff + 1e3", "2 to the power of 8", "70°F to C"])
def test_sums_and_common_units_need_no_prefix(text):
    assert calc.spoken.match(text)


async def test_the_model_gets_the_value_or_the_cause(channel):
    told = await channel.use("alice", "calculator", expression="15% of 80")
    assert told["result"] == {"expression": "15% of 80", "equals": "12"}
    assert "ambiguous" in (await channel.use("alice", "calculator", expression="1,5 * 2"))["error"]


@pytest.fixture
def started(monkeypatch):
    """Each real child as it starts, with the number that were then alive."""
    queue, processes, start = asyncio.Queue(), [], asyncio.create_subprocess_exec

    async def watched(*arguments, **options):
        processes.append(process := await start(*arguments, **options))
        queue.put_nowait((process, sum(each.returncode is None for each in processes)))
        return process

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    return queue


@on_linux
async def test_a_long_sum_holds_up_nothing_has_no_secrets_and_is_killed(bench, started):
    long = asyncio.create_task(bench.engine.services.state(evaluator.Evaluator).evaluate(LONG_WORK))
    process, _ = await started.get()
    process.send_signal(signal.SIGSTOP)
    try:
        assert "OPENAI_API_KEY" in os.environ
        assert b"API_KEY" not in Path(f"/proc/{process.pid}/environ").read_bytes()
        assert await bench.ask("2+2", command=calc) == "4"
    finally:
        process.send_signal(signal.SIGCONT)
    with pytest.raises(ChinwagError, match="too much"):
        await long
    assert process.returncode == -signal.SIGKILL


async def test_a_burst_is_answered_by_a_bounded_number_of_children(bench, started):
    answers = await asyncio.gather(*(bench.ask(f"{n} x 2", command=calc) for n in range(10)))
    assert answers == [str(n * 2) for n in range(10)]
    assert max(started.get_nowait()[1] for _ in answers) <= evaluator.MOST_AT_ONCE


async def test_no_child_outlives_the_engine(bench, started):
    long = asyncio.create_task(bench.engine.services.state(evaluator.Evaluator).evaluate(LONG_WORK))
    process, _ = await started.get()
    await bench.start()
    assert process.returncode is not None
    with pytest.raises(asyncio.CancelledError):
        await long
