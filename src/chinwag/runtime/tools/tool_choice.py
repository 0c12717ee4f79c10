"""Tools on a small model, which fails at the usual loop of call, result and answer.

It picks one tool under a JSON schema, so the call is always well formed. The answer is asked for afterwards,
in a plain prompt that holds the result.
"""

import json
import re
from collections.abc import Sequence
from importlib.resources import files

from chinwag.llm.messages import Json, Message, Prompt, ToolCall
from chinwag.runtime.api.tool import Tool
from chinwag.text.conversation.history_line import HistoryLine

TEMPLATE = files(__package__).joinpath("tool_choice.txt").read_text("utf-8")
NONE = "none"
MOST_TOKENS = 120
LONGEST_EARLIER_LINE = 200


def prompt(tools: Sequence[Tool], question: str, history: Sequence[HistoryLine], force: str = "") -> Prompt:
    """Return the prompt that asks which one tool to call, if any. With `force`, that tool is the only choice."""
    listed = (
        f"{tool.name}({', '.join(tool.spec.parameters.get('properties', ()))}): {tool.description}" for tool in tools
    )
    examples = (
        f"{request} -> " + json.dumps({"tool": tool.name, "arguments": arguments}, separators=(",", ":"))
        for tool in tools
        for request, arguments in tool.examples
    )
    system = TEMPLATE.format(tools="\n".join(listed), examples="\n".join(examples)).strip()
    # The last exchange is enough to understand "and in Paris?".
    earlier = "".join(f"Earlier, {said.nick} said: {said.text[:LONGEST_EARLIER_LINE]}\n" for said in history[-2:])
    # Ruling tools out in the schema, not the prompt, keeps the prompt in the model's cache.
    possible = [tool for tool in tools if re.search(tool.cue, earlier + question, re.IGNORECASE)]
    sure = [tool for tool in tools if re.search(tool.sure_cue, question, re.IGNORECASE)]
    sure = [tool for tool in tools if tool.name == force] or sure
    choices = [_choice(tool.name, arguments=_closed(tool.spec.parameters)) for tool in sure or possible]
    schema = {
        "anyOf": choices if sure else [_choice(NONE), *choices],
        "$defs": {name: part for tool in tools for name, part in tool.spec.parameters.get("$defs", {}).items()},
    }
    return Prompt(system, (Message("user", f"{earlier}Last message: {question}"),), MOST_TOKENS, schema=schema)


def calls(answer: str) -> tuple[ToolCall, ...]:
    """Return the call that the model's answer chose, or nothing if it chose none or can't be read."""
    try:
        choice = json.loads(answer)
    except ValueError:  # It ran out of tokens.
        return ()
    if not isinstance(choice, dict) or not isinstance(choice.get("tool"), str):  # Its server ignores the schema.
        return ()
    return () if choice["tool"] == NONE else (ToolCall("", choice["tool"], choice.get("arguments")),)


def _choice(name: str, **more: Json) -> Json:
    properties = {"tool": {"const": name}, **more}
    return _closed({"type": "object", "properties": properties, "required": list(properties)})


def _closed(schema: Json) -> Json:
    return {**schema, "additionalProperties": False}
