"""Latency, a burst, chatter, memory and start of the real bot, with a scripted model and no pacing.

Usage: python benchmarks/spine.py [--peers VENV] [--rounds N]    (Linux: it reads /proc)

VENV holds sopel, limnoria and openai, on the same build of Python. With it, a minimal plugin for each of those bots is
measured too. The bots take short turns, and the others are stopped meanwhile, so that all meet the same changes in the
machine's speed. Each figure is the median of the rounds; a ratio is to the same round's peer.

chinwag has its default settings, but for the limits that `contenders.py` lifts. The askers have no accounts, so no
facts about them are noted. The chatter comes from other people in their channels, while follow-ups are open.
"""

import argparse
import asyncio
import gc
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, aclosing, contextmanager
from pathlib import Path

import contenders

from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import BOT

QUESTIONS, PEOPLE, CHATTER = 300, 200, 20_000
# The questions and the chatter are each taken in so many turns.
TURNS = 10
# Seconds before each of the questions that find the bot at rest.
PAUSE = 0.15
# Twenty to a channel, or this process would spend the time relaying 80,000 lines to its own clients.
CHANNELS = [f"#burst{number}" for number in range(PEOPLE // 20)] + ["#stage"]
FIRST_START = "first start to JOIN, in an empty home (s)"
LATENCY = "question to reply, instant model, median (ms)"
BURST = f"{PEOPLE} at once, 1 s model, last answer (s)"
CHATTER_RATE = "lines of chatter taken in a second"
MEMORY = "resident memory (MB)"
# The bars for the median ratio to a peer. There is no need to do better.
AT_MOST = {LATENCY: 3, BURST: 1.2, MEMORY: 1.5}
AT_LEAST = {CHATTER_RATE: 1 / 3}


async def ask(client, channel, text):
    began = time.perf_counter()
    client.say(channel, f"{BOT}: {text}")
    await client.expect(lambda line: line.command == "PRIVMSG" and line.params[1].startswith(f"{client.nick}: Answer"))
    return time.perf_counter() - began


async def ping(server, *before):
    """Seconds until the bot has read those lines and answered a PING after them."""
    began = time.perf_counter()
    server.received.clear()
    server.inject(BOT, *before, "PING :benchmark")
    await server.until(lambda: any(line.command == "PONG" for line in server.received))
    return time.perf_counter() - began


def spread(seconds):
    cuts = statistics.quantiles(seconds, n=20)
    return (
        f"median {cuts[9] * 1000:.1f} ms, 95th percentile {cuts[18] * 1000:.1f} ms, most {max(seconds) * 1000:.1f} ms"
    )


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field="VmRSS"):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


async def measure(launch, home, peers, idle_seconds, figures):
    """Fills in the figures of one bot, from a new home. It yields where the others may have a turn."""
    async with Server() as server, ScriptedModel() as model, AsyncExitStack() as stack:
        for name in (FIRST_START, "start to JOIN (s)"):
            await stack.aclose()
            await server.until(lambda: not server.network.members)
            unstarted, began = launch(home, server, model, CHANNELS, peers), time.perf_counter()
            bot = await stack.enter_async_context(unstarted)
            await bot.unless_it_ends(server.until_joined(BOT, "#stage"))
            figures[name] = time.perf_counter() - began
            # A bot might join early, and leave work for the first question.
            model.will_say("Answer")
            async with Client(server.port, "early") as early:
                await early.join("#stage")
                await ask(early, "#stage", "hello?")
            figures[f"{name.partition(' to')[0]} to the first answer (s)"] = time.perf_counter() - began
            model.reset()
        pid = bot.process.pid
        model.will_say(*(f"Answer {n} is a sentence of the usual length, **more** or less." for n in range(999)))

        people = []
        for number in range(PEOPLE):
            people.append((await stack.enter_async_context(Client(server.port, f"p{number}")), CHANNELS[number // 20]))
            await people[-1][0].join(people[-1][1])
        await ping(server)
        # The burst comes first, while no connections to the model are open.
        model.delay = 1
        times = await asyncio.gather(*(ask(person, channel, "hello?") for person, channel in people))
        figures[BURST] = max(times)

        model.delay = 0
        alice = await stack.enter_async_context(Client(server.port, "alice"))
        await alice.join("#stage")
        before, times = processor_seconds(pid), []
        for _ in range(TURNS):
            with stopped(pid):
                yield
            for _ in range(QUESTIONS // TURNS):
                times.append(await ask(alice, "#stage", f"question {len(times)}?"))
        figures[LATENCY] = statistics.median(times) * 1000
        figures["the bot's processor time a question (ms)"] = (processor_seconds(pid) - before) / QUESTIONS * 1000

        times = []
        for _ in range(TURNS):
            with stopped(pid):
                yield
            for _ in range(3):
                await asyncio.sleep(PAUSE)
                times.append(await ask(alice, "#stage", f"question {QUESTIONS + len(times)}?"))
        figures["question to reply after a pause, median (ms)"] = statistics.median(times) * 1000
        asked = PEOPLE + QUESTIONS + len(times)

        # Other people talk, since a plain line from somebody who has just been answered is a question to chinwag alone.
        talkers = [(f":t{number}!t{number}@127.0.0.1", channel) for number, (_, channel) in enumerate(people)]
        await ping(server, *(f"{talker} JOIN {channel} * :A talker" for talker, channel in talkers))
        chatter = [
            f"{talker} PRIVMSG {channel} :line {number} is talk of a fair length"
            for number, (talker, channel) in enumerate(talkers * (CHATTER // PEOPLE))
        ]
        seconds = 0
        for start in range(0, CHATTER, CHATTER // TURNS):
            with stopped(pid):
                yield
            seconds += await ping(server, *chatter[start : start + CHATTER // TURNS])
        figures[CHATTER_RATE] = CHATTER / seconds
        assert len(model.requests) == asked, "A bot asked the model more or less than once a question"
        figures[MEMORY] = megabytes(pid)

        with stopped(pid):
            yield
        model.pause()
        for person, channel in people:
            person.say(channel, f"{BOT}: and now?")
        await model.until_asked(asked + PEOPLE)
        slowest = max([await ping(server) for _ in range(100)])
        figures[f"PING to PONG while {PEOPLE} calls hang, slowest (ms)"] = slowest * 1000
        figures["resident memory at its peak (MB)"] = megabytes(pid, "VmHWM")
        model.resume()

        if idle_seconds:
            await asyncio.sleep(3)
            before = processor_seconds(pid)
            await asyncio.sleep(idle_seconds)
            figures["idle (% of a core)"] = (processor_seconds(pid) - before) / idle_seconds * 100


async def one_round(launches, peers, idle_seconds):
    # The scripted model keeps every request, and this process's pauses to go through them would count against a bot.
    gc.collect()
    gc.disable()
    figures, going = [{} for _ in launches], []
    async with AsyncExitStack() as stack:
        for launch, its_own in zip(launches, figures, strict=True):
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            going.append(await stack.enter_async_context(aclosing(measure(launch, home, peers, idle_seconds, its_own))))
        while going:
            going = [bot for bot in going if await anext(bot, "ended") is None]
    return figures


def ratios(name, rounds):
    """Of chinwag to Sopel or, for chatter, to Limnoria. Empty if the peer's figure is 0."""
    pairs = [(ours[name], (limnoria if name == CHATTER_RATE else sopel)[name]) for ours, sopel, limnoria in rounds]
    if not (found := [ours / theirs for ours, theirs in pairs if theirs]):
        return ""
    median = statistics.median(found)
    return f"{median:6.2f} ({min(found):.2f} to {max(found):.2f}) {verdict(name, median)}".rstrip()


def verdict(name, ratio):
    """Say whether a ratio meets its bar, if it has one."""
    if name in AT_MOST:
        return f"{'meets' if ratio <= AT_MOST[name] else 'MISSES'} at most {AT_MOST[name]}"
    if name in AT_LEAST:
        return f"{'meets' if ratio >= AT_LEAST[name] else 'MISSES'} at least {AT_LEAST[name]:.2f}"
    return ""


def help_seconds():
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "chinwag", "--help"], check=True, capture_output=True)
    return time.perf_counter() - began


async def main(peers, rounds, idle_seconds):
    launches = [contenders.chinwag, *([contenders.sopel, contenders.limnoria] if peers else [])]
    runs = [await one_round(launches, peers, idle_seconds) for _ in range(rounds)]
    print(
        f"{'':52}",
        *(f"{launch.__name__:>9}" for launch in launches),
        " ratio to Sopel; for chatter, to Limnoria" if peers else "",
    )
    for name in runs[0][0]:
        medians = [statistics.median(figures[name] for figures in bot) for bot in zip(*runs, strict=True)]
        print(f"{name:52}", *(f"{median:9.2f}" for median in medians), ratios(name, runs) if peers else "")
    print(f"{'chinwag --help (s)':52} {statistics.median(help_seconds() for _ in range(9)):9.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, metavar="VENV")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--idle", type=int, default=0, metavar="SECONDS", help="also measure that long at rest")
    given = parser.parse_args()
    asyncio.run(main(given.peers and given.peers.absolute(), given.rounds, given.idle))
