"""How often an embedded model picks the right tool, or none: python benchmarks/tool_choice.py [NAME [FILE]]"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from embedded import ROOM, cases

from chinwag.app.catalogue import TOOLS
from chinwag.app.engine import Engine
from chinwag.app.home import Home
from chinwag.core.line import Line, Person, Place
from chinwag.hosts.console import Console
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.local import runtime
from chinwag.llm.workloads import CHAT, local_model
from chinwag.runtime.tools import tool_choice

# What chat is offered on a server with every IRCv3 feature, once a search engine is set.
NEED_MORE = ("recall", "catchup", "generate_code", "generate_image", "generate_video", "make_meme")
OFFERED = [
    tool
    for tool in TOOLS
    if tool.default and tool.plugin == "LLM" and "chat" in tool.profiles and tool.name not in NEED_MORE
]


async def measure(home, name=local_model.default, file="tool_requests.tsv"):
    await runtime.fetch(name)
    right, seconds, requests = 0, [], cases(file)
    async with Engine(Console(home, [("plugins.LLM.localModel", name)])) as engine:
        for text, wanted in requests:
            purpose = Purpose(Line(Place("net", "#garden"), Person("ada"), text, ROOM), CHAT, "choose")
            began = time.perf_counter()
            answer = await engine.services.gateway.complete(tool_choice.prompt(OFFERED, text, ()), purpose)
            seconds.append(time.perf_counter() - began)
            chosen = [call.name for call in tool_choice.calls(answer.text)] or [tool_choice.NONE]
            right += chosen == [wanted]
            print(
                "right" if chosen == [wanted] else "WRONG", text, "->", " ".join(answer.text.split()), file=sys.stderr
            )
    print(
        f"{name}, {len(OFFERED)} tools: {right}/{len(requests)} right, first {seconds[0]:.1f} s, "
        f"median {statistics.median(seconds):.1f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Home(Path(folder)), *sys.argv[1:]))
