"""Calls to tools that a server left in the answer's text, because it didn't know its model's notation."""

import json
import re
from contextlib import suppress
from typing import Any

from chinwag.llm.messages import ToolCall
from chinwag.text.reply import fences

_REASONING = re.compile(r".*</think>", re.DOTALL)
_OPENING = re.compile(
    r"\s*(?:</(?:tool_call|function)>|```(?!json)|;)?\s*(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json)?)?\s*"
    r"(?:<function=(?P<name>[\w.-]{1,80})>)?\s*"
)
# Qwen's `<function=NAME>`, the `<invoke name="NAME">` of MiniMax and others, and GLM's `<tool_call>NAME`.
_WRAPPER = r"(?:\s|</?(?:\w{1,12}:)?(?:tool_call|function_calls)>)"
_TAGGED_CALL = re.compile(
    rf'{_WRAPPER}*?(?:<function=|<invoke name="|<tool_call>)(?P<name>[\w.-]{{1,80}}+)"?>?'
    rf"(?P<arguments>.*?)</(?:function|invoke|tool_call)>(?:\s|</[\w:]+>)*+",
    re.DOTALL,
)
_TAGGED_ARGUMENT = re.compile(
    r'\s*(?:<parameter(?:=| name=")([\w.-]+)"?>|<arg_key>([\w.-]+)</arg_key>\s*<arg_value>)'
    r"\n?(.*?)\n?</(?:parameter|arg_value)>\s*",
    re.DOTALL,
)
_FIRST_TAG = re.compile(r"^<(?:(?:\w{1,12}:)?(?:tool_call|function_calls)>|function=|invoke name=)", re.MULTILINE)


def written_calls(text: str) -> tuple[ToolCall, ...]:
    """Returns the calls that make up the text, or that end it in a template's tags. Empty if there are none."""
    reasoning = _REASONING.match(text)
    if reasoning:
        text = text[reasoning.end() :]
    text = text.strip()
    first_tag = _FIRST_TAG.search(text)
    # A model may say what it is about to do. A call in a fence is an example.
    if first_tag and not any(fences.find(text[: first_tag.start()])):
        text = text[first_tag.start() :]
    return _in_tags(text) or _in_json(text)


def _in_tags(text: str) -> tuple[ToolCall, ...]:
    calls, at = [], 0
    while call := _TAGGED_CALL.match(text, at):
        written, arguments, read = call["arguments"].strip(), {}, 0
        while argument := _TAGGED_ARGUMENT.match(written, read):
            arguments[argument[1] or argument[2]] = _value(argument[3])
            read = argument.end()
        if read < len(written):
            return ()
        calls.append(ToolCall("", call["name"], arguments))
        at = call.end()
    return tuple(calls) if at == len(text) else ()


def _value(text: str) -> Any:
    """Lists and objects are written as JSON. A number stays text, which the tool's schema converts."""
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _in_json(text: str) -> tuple[ToolCall, ...]:
    if "{" not in text:
        return ()
    calls: list[ToolCall] = []
    at = 0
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
