"""The time to spot a canon signal, choose a turn's canon and recall events, in a small verse and a large one.

Usage: python benchmarks/verse.py [FOLDER]    (for its databases; the default is a temporary one)

The verses are generated. A hub has half of all relations, events and inhabitants, and a tenth of all entities are
pinned. Times are the processor's, for the whole process.
"""

import asyncio
import random
import sys
import tempfile
import time
from functools import partial
from itertools import accumulate
from pathlib import Path

from spine import spread

from chinwag.app.engine import Engine
from chinwag.app.home import Home
from chinwag.core.line import Place
from chinwag.features.verse.lore import lore, recall, signals
from chinwag.features.verse.records import ON, Author, Entity, Event, Relation
from chinwag.features.verse.world import World
from chinwag.hosts.console import Console

RUNS = 100
dice = random.Random(7)
SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
WORDS = ["".join(dice.choices(SYLLABLES, k=3)) for _ in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words):
    return " ".join(dice.choices(WORDS, cum_weights=ZIPF, k=words))


def generated(size):
    def anyone():
        return dice.randint(3, size)

    def hub_or_anyone():
        return dice.choice((1, anyone()))

    entities = [
        Entity(1, "place", "The Hub", prose(30), 0, 0),
        Entity(2, "avatar", "Ann", prose(30), 0, 0, attributes={"location": "1"}),
    ]
    for id in range(3, size + 1):
        attributes = {"location": str(hub_or_anyone()), "mood": prose(2)} | ({} if id % 10 else {"pinned": ON})
        entities.append(Entity(id, "npc", f"{prose(1)} no{id}", prose(20), 0, 0, True, attributes, (f"alias{id}",)))
    relations = [Relation(id, hub_or_anyone(), anyone(), "knows") for id in range(1, 2 * size + 1)]
    events = [Event(id, id, prose(12), "llm", (hub_or_anyone(), anyone())) for id in range(1, 10 * size + 1)]
    return entities, [*entities, *relations, *events]


async def measure(folder, size):
    entities, records = generated(size)
    async with Engine(Console(Home(folder), [])) as engine:
        world, ann = World(engine.services, Place("net", "#verse")), entities[1]
        await world.write(Author("benchmark", ""), lambda edit: edit.insert(records))
        records.clear()
        await asyncio.sleep(2)  # The engine's imports at start would be counted.

        def naming(count, words):
            return " ".join([prose(words), "The Hub", *(entity.name for entity in dice.sample(entities, count))])

        cases = {
            "signal, 15 words and no name": lambda: partial(signals, world, prose(15), ann),
            "signal, a name": lambda: partial(signals, world, naming(1, 15), ann),
            "canon, the hub and 2 names": lambda: partial(lore, world, naming(2, 15), ann),
            "canon, the hub and 12 names in a full line": lambda: partial(lore, world, naming(12, 40), ann),
            "recall, 3 words": lambda: partial(recall, world, prose(3)),
        }
        print(f"{size:,} entities, {2 * size:,} relations, {10 * size:,} events")
        for name, case in cases.items():
            seconds = []
            for _ in range(RUNS):
                run, began = case(), time.process_time()
                await run()
                seconds.append(time.process_time() - began)
            print(f"  {name}: {spread(seconds)}")


if __name__ == "__main__":
    for size in (100, 10_000):
        with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as folder:
            asyncio.run(measure(Path(folder), size))
