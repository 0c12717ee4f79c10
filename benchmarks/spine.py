"""Latency, a burst, memory and idle load of the real bot, with a scripted model and no pacing.

Usage: python benchmarks/spine.py    (Linux: it reads /proc)
"""

import asyncio
import os
import statistics
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, Stage

# A priced model, so that the price table is loaded, and limits that let one person ask 300 times.
SETTINGS = {
    "assistantModel": "gpt-4o-mini",
    "maxConcurrentLLMCalls": 256,
    "askUnregRateLimitCount": 0,
    "botLoopReplyLimit": 0,
}
QUESTIONS, PEOPLE, IDLE_SECONDS = 300, 200, 30


async def ask(client, channel, text):
    began = time.perf_counter()
    client.say(channel, f"{BOT}: {text}")
    await client.expect(lambda line: line.command == "PRIVMSG" and line.params[1].startswith(f"{client.nick}: Answer"))
    return time.perf_counter() - began


async def ping(stage):
    began = time.perf_counter()
    stage.server.received.clear()
    stage.server.inject(BOT, "PING :benchmark")
    await stage.server.until(lambda: any(line.command == "PONG" for line in stage.server.received))
    return time.perf_counter() - began


def spread(seconds):
    cuts = statistics.quantiles(seconds, n=20)
    return (
        f"median {cuts[9] * 1000:.1f} ms, 95th percentile {cuts[18] * 1000:.1f} ms, most {max(seconds) * 1000:.1f} ms"
    )


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def main(home):
    async with Stage.open(home, SETTINGS) as stage, AsyncExitStack() as stack:
        pid, model = stage.bot.process.pid, stage.model
        model.will_say(
            *(f"Answer {number} is a sentence of the usual length, **more** or less." for number in range(999))
        )
        # The burst comes first, while nothing is warm.
        # Twenty to a channel, or this process would spend the time relaying 80,000 lines to its own clients.
        people = []
        for number in range(PEOPLE):
            channel = f"#burst{number // 20}"
            people.append((await stack.enter_async_context(Client(stage.server.port, f"p{number}")), channel))
            await people[-1][0].join(channel)
            if number % 20 == 0:
                await stage.command(f"admin join {channel}")
        await stage.owner.settle()
        model.delay = 1
        times = await asyncio.gather(*(ask(person, channel, "hello?") for person, channel in people))
        print(f"{PEOPLE} ask at once, 1 s model: last answer after {max(times):.2f} s")

        model.delay = 0
        alice = await stack.enter_async_context(Client(stage.server.port, "alice"))
        await alice.join("#stage")
        times = [await ask(alice, "#stage", f"question {number}?") for number in range(QUESTIONS)]
        print(f"question to reply, instant model: {spread(times)}")

        model.pause()
        for person, channel in people:
            person.say(channel, f"{BOT}: and now?")
        await model.until_asked(QUESTIONS + 2 * PEOPLE)
        print(f"PING to PONG while {PEOPLE} calls hang: {spread([await ping(stage) for _ in range(100)])}")
        model.resume()
        await alice.settle()

        before = processor_seconds(pid)
        await asyncio.sleep(IDLE_SECONDS)
        print(f"idle for {IDLE_SECONDS} s: {(processor_seconds(pid) - before) / IDLE_SECONDS:.2%} of a core")
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        print(f"peak resident memory: {int(status['VmHWM'].split()[0]) * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
