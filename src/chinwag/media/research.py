"""Finds out how the real people, places and events in a request look."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.core.text import one_line
from chinwag.media.settings import research_enabled
from chinwag.models import providers
from chinwag.models.messages import Message, Prompt, Step
from chinwag.models.providers import Model
from chinwag.models.wires.grounding import WIRES, is_grounded_at
from chinwag.models.workloads import RESEARCH
from chinwag.turn.call import Call
from chinwag.turn.loop import purpose

INSTRUCTIONS = files(__package__).joinpath("research.txt").read_text("utf-8").strip()
MOST_REQUESTS, MOST_FINDINGS, LONGEST_FINDING = 3, 8, 400
_SOURCE = re.compile(r"\(source: *[^\s)]", re.IGNORECASE)


async def dossier(call: Call, request: str) -> str:
    """A note for a planner, as data. Empty if research is off, finds nothing or fails."""
    if not call.get(research_enabled):
        return ""
    host, place = call.parts.host, call.line.place
    try:
        model = RESEARCH.model(host, place)
        if model.provider.name not in WIRES or not is_grounded_at(
            model, providers.endpoint(model.provider, host, place)
        ):
            return ""
        found = findings(await _search(call, model, request))
    except ChinwagError as error:
        log.warning("Subject research failed, so the request goes on without it: %s", error)
        return ""
    return f"How the subjects look, from the web: {' | '.join(found)}" if found else ""


def findings(answer: str) -> list[str]:
    """Only dash-led lines that end in a source, without it. The rest is the model's guesswork or chatter."""
    found = []
    for line in map(str.strip, answer.splitlines()):
        if line.startswith("-") and line.rstrip(".").endswith(")") and (source := _SOURCE.search(line)):
            found.append(one_line(line[1 : source.start()], LONGEST_FINDING).strip())
    return [finding for finding in found if finding][:MOST_FINDINGS]


async def _search(call: Call, model: Model, request: str) -> str:
    provider, parts = model.provider.name, call.parts
    why = purpose(call, RESEARCH, "xai_responses_dossier" if provider == "xai" else "grounded_dossier")
    system = INSTRUCTIONS.format(today=datetime.fromtimestamp(parts.clock.now(), UTC).date())
    prompt, text = Prompt(system, (Message("user", parts.outbox.redact(request)),)), ""
    for _ in range(MOST_REQUESTS):
        answer = await parts.gateway.complete(prompt, why, model, WIRES[provider])
        text += f"{answer.text}\n"
        if not answer.native:
            break
        prompt = replace(prompt, steps=(*prompt.steps, Step(answer.text, (), (), answer.native)))
    return text
