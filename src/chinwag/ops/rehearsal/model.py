"""What stands in for every model: it counts the prompt that it is given, and answers with filler."""

import json
import math
import random
from collections.abc import Callable
from dataclasses import asdict

from chinwag.core.line import Line
from chinwag.llm.adapters.base import Adapter
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.fitting import fit
from chinwag.llm.gateway import Gateway
from chinwag.llm.messages import Completion, Prompt, Tokens
from chinwag.llm.providers import Model
from chinwag.runtime.tools.tool_choice import NONE

# What is assumed of every model.
CHARACTERS_IN_A_TOKEN = 4
TOKENS_AROUND_A_MESSAGE = 4
ANSWER_TOKENS = 60
ANSWER_SECONDS = 3


class Tally(Gateway):
    on_call: Callable[[Line, Model, Tokens], None]

    async def complete(
        self, prompt: Prompt, purpose: Purpose, model: Model | None = None, adapter: Adapter | None = None
    ) -> Completion:
        model = model or purpose.workload.model(self._settings, purpose.line.place)
        prompt = fit(prompt, model.provider.profile)
        size = min(ANSWER_TOKENS, prompt.max_tokens)
        text = json.dumps({"tool": NONE}) if prompt.schema else _filler(purpose.line, size)
        texts = [prompt.system, *(message.text for message in prompt.messages)]
        texts += [json.dumps(asdict(tool), separators=(",", ":")) for tool in prompt.tools]
        tokens = Tokens(sum(_tokens(part) + TOKENS_AROUND_A_MESSAGE for part in texts), _tokens(text))
        self.on_call(purpose.line, model, tokens)
        await self._clock.sleep(ANSWER_SECONDS)
        return Completion(text, tokens)


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_IN_A_TOKEN)


def _filler(line: Line, tokens: int) -> str:
    """No two are alike, since the bot drops its own repeated answers from later prompts."""
    numbers = random.Random(line.msgid).choices(range(100, 1000), k=tokens)
    return " ".join(map(str, numbers))
