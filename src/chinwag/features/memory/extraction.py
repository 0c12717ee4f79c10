"""Asks a model what a line says about its writer. The line is the only evidence that it sees."""

import json
from collections.abc import Callable, Hashable
from functools import partial
from importlib.resources import files

from chinwag.features.memory import patterns, verdicts
from chinwag.features.memory.cleanup import closed
from chinwag.features.memory.facts import Candidate, Fact
from chinwag.features.memory.lull import Lull
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.messages import Message, Prompt
from chinwag.llm.workloads import MEMORY
from chinwag.runtime.api.call import Call

SYSTEM = files(__package__).joinpath("extract.txt").read_text("utf-8").strip()
SMALL_SYSTEM = files(__package__).joinpath("extract_small.txt").read_text("utf-8").strip()
# A model that reasons spends these before it writes.
MOST_TOKENS = 2000
_EXAMPLES = {
    "I keep bees, when do they swarm?": ["keeps bees"],
    "my build fails and I'm so bored": [],
    "I'm a baker and I live in Leeds. any tips?": ["is a baker", "lives in Leeds"],
    "my neighbour plays the oboe": [],
}


async def extract(
    call: Call, text: str, known: list[Fact], candidates: list[Candidate]
) -> tuple[list[Candidate], list[str]]:
    """The candidates that the line states again, and the facts in it that are new."""
    services = call.services
    ask = partial(services.gateway.complete, purpose=Purpose(call.line, MEMORY, "memory_extract", background=True))
    same: Callable[[str], Hashable]
    if call.has_small_model(MEMORY):
        # A small model can list facts but not compare them, so code does. It also copies from its examples.
        # Given a question as well, it finds nothing.
        answer = await services.state(Lull).run(partial(ask, _small_prompt(patterns.statements(text))))
        added = verdicts.findings(services.outbox.redact(answer.text), 0).add
        theirs = [one for one in added if patterns.support(one, text) >= 0.5 and not patterns.loses_a_denial(one, text)]
        found = verdicts.Findings(theirs, set())
        same = patterns.stems
    else:
        answer = await ask(_prompt(call, text, known, candidates))
        found, same = verdicts.findings(services.outbox.redact(answer.text), len(candidates)), patterns.gist

    again, new = {candidates[position] for position in found.reinforce}, []
    pending, seen = {same(one.text): one for one in candidates}, {same(fact.text) for fact in known}
    for fact in found.add:
        if (key := same(fact)) in pending:
            again.add(pending[key])
        elif key not in seen:
            seen.add(key)
            new.append(fact)
    return list(again), new


def _prompt(call: Call, text: str, known: list[Fact], candidates: list[Candidate]) -> Prompt:
    sections = {
        "Known": "; ".join(fact.text for fact in known),
        "Candidates": "\n".join(f"{number}. {one.text}" for number, one in enumerate(candidates, 1)),
        "Message": json.dumps(text, ensure_ascii=False),
    }
    asked = "\n".join(f"{name}: {part}" for name, part in sections.items() if part)
    return Prompt(SYSTEM, (Message("user", call.services.outbox.redact(asked)),), MOST_TOKENS)


def _small_prompt(text: str) -> Prompt:
    shown = (
        message
        for line, facts in _EXAMPLES.items()
        for message in (Message("user", line), Message("assistant", json.dumps({"add": facts}, separators=(",", ":"))))
    )
    facts = {"type": "array", "items": {"type": "string", "maxLength": 80}, "maxItems": verdicts.MOST_NEW}
    return Prompt(SMALL_SYSTEM, (*shown, Message("user", text)), schema=closed(add=facts), temperature=0)
