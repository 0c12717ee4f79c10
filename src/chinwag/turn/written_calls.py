"""Calls to tools that a server left in the answer's text, because it didn't know its model's notation."""

import json
import re

from chinwag.models.messages import ToolCall

_REASONING = re.compile(r".*</think>", re.DOTALL)
_OPENING = re.compile(
    r"\s*(?:</(?:tool_call|function)>|```(?!json)|;)?\s*(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json)?)?\s*"
    r"(?:<function=(?P<name>[\w.-]{1,80})>)?\s*"
)


def written_calls(text: str) -> tuple[ToolCall, ...]:
    """Empty unless the whole text is such calls."""
    if "{" not in text:
        return ()
    reasoning = _REASONING.match(text)
    calls: list[ToolCall] = []
    at = reasoning.end() if reasoning else 0
    while (opening := _OPENING.match(text, at)) and opening.end() < len(text):
        try:
            value, at = json.JSONDecoder().raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            return ()
        if opening["name"]:
            value = {"name": opening["name"], "arguments": value}
        for entry in value if isinstance(value, list) else [value]:
            match entry:
                case {"name": str(name), "arguments": arguments} | {"name": str(name), "parameters": arguments}:
                    calls.append(ToolCall("", name, arguments))
                case _:
                    return ()
    return tuple(calls)
