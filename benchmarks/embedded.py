"""Compares embedded models on the bot's own prompts: python benchmarks/embedded.py NAME..."""

import asyncio
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from chinwag.app.engine import Engine
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.ask import ask
from chinwag.hosts.console import Console
from chinwag.llm.local import runtime, weights
from chinwag.runtime.api.feature import Request

ROOM = Room("chinwag", topic="Growing tomatoes | be kind")


def cases(file):
    rows = Path(__file__).with_name(file).read_text("utf-8").splitlines()
    return [row.split("\t") for row in rows if not row.startswith("#")]


async def measure(name, home):
    await runtime.fetch(name)
    right, seconds, questions = 0, [], cases("chat_questions.tsv")
    async with Engine(Console(home, [("plugins.LLM.localModel", name), ("plugins.LLM.tools", "none")])) as engine:
        for number, (conversation, pattern) in enumerate(questions):
            for said in conversation.split(" >> "):
                nick, text = said.split(": ", 1)
                line = Line(Place(f"net{number}", "#garden"), Person(nick, account=nick), text, ROOM)
                began = time.perf_counter()
                try:
                    answer = await engine.respond(Request(line, ask, text)) or ""
                except ChinwagError as error:
                    answer = f"({error})"
                seconds.append(time.perf_counter() - began)
            if re.search(pattern, answer, re.IGNORECASE | re.DOTALL):
                right += 1
            else:
                print(f"  wrong: {conversation} -> {answer[:150]!r}", file=sys.stderr)
    size = weights.on_disk(name).stat().st_size / 1e9
    print(
        f"{name}: {right}/{len(questions)} right, first answer {seconds[0]:.1f} s, "
        f"median {statistics.median(seconds):.1f} s, {size:.1f} GB",
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure(name, Home(Path(folder))))
