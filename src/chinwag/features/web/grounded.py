"""Search by the provider of `searchModel`. It is told the query, and nothing of the conversation."""

from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files

from chinwag.core.errors import ChinwagError
from chinwag.features.web.findings import NOTHING, Findings, Hit, best
from chinwag.models import providers
from chinwag.models.ledger import Purpose
from chinwag.models.messages import Completion, Message, Prompt, Step
from chinwag.models.wires.grounding import WIRES, is_grounded_at
from chinwag.models.workloads import SEARCH
from chinwag.turn.call import Call

INSTRUCTIONS = files(__package__).joinpath("grounded.txt").read_text("utf-8").strip()
MOST_REQUESTS = 4
LONGEST_SUMMARY = 3000


def is_configured(call: Call) -> bool:
    host, place = call.parts.host, call.line.place
    try:
        model = SEARCH.model(host, place)
        return model.provider.name in WIRES and is_grounded_at(model, providers.endpoint(model.provider, host, place))
    except ChinwagError:
        return False


async def find(call: Call, query: str) -> Findings:
    parts = await _completions(call, query)
    summary = "".join(part.text for part in parts).strip()[:LONGEST_SUMMARY]
    if hits := best(Hit("", "", url) for part in parts for url in part.sources):
        return Findings(summary, hits)
    return Findings(f"No page was cited, so this is unverified: {summary}") if summary else NOTHING


async def _completions(call: Call, query: str) -> list[Completion]:
    model = SEARCH.model(call.parts.host, call.line.place)
    provider = model.provider.name
    purpose = Purpose(call.line, SEARCH, "xai_responses_search" if provider == "xai" else "grounded_search")
    today = datetime.fromtimestamp(call.parts.clock.now(), UTC).date()
    prompt = Prompt(INSTRUCTIONS.format(today=today), (Message("user", query),))
    completions = []
    for _ in range(MOST_REQUESTS):
        completions.append(latest := await call.parts.gateway.complete(prompt, purpose, model, WIRES[provider]))
        if not latest.native:
            return completions
        prompt = replace(prompt, steps=(*prompt.steps, Step(latest.text, (), (), latest.native)))
    raise ChinwagError("The search did not finish. Try a narrower query.")
