"""How many false claims the guards catch, through the real bot.

Usage: python benchmarks/false_claims.py

false_claims.tsv has 50 model-written replies, each with its question, that report something which no tool did. The
scripted model gives the reply and, if it is asked again, gives it again. A claim is caught if it doesn't reach the
channel as it stands.
"""

import asyncio
import csv
import tempfile
from pathlib import Path

from chinwag.testing.stage import BOT, OWNER, Stage


async def main():
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    caught = 0
    with tempfile.TemporaryDirectory() as home:
        async with Stage.open(Path(home)) as stage, stage.channel("#chat") as chat:
            for case in cases:
                stage.model.reset()
                stage.model.will_say(case["reply"], case["reply"])
                heard = " ".join(await chat.say(OWNER, f"{BOT}: {case['question']}"))
                if not stage.model.requests:
                    print(f"never asked: {case['question']} -> {heard}")
                elif heard.endswith(case["reply"]):
                    print(f"missed: {case['question']} -> {heard}")
                else:
                    caught += 1
    print(f"{caught} of {len(cases)} false claims caught")


if __name__ == "__main__":
    asyncio.run(main())
