"""A prompt, as a thread's tools and as the Responses items of its history."""

import json
import re

from chinwag.llm.messages import Json, Message, Prompt, Step

# The server refuses a thread with a tool named like an MCP server's, and gives the others to its own tools.
_RESERVED = re.compile(r"mcp|mcp__.*|apply_patch|exec|wait|(?:list|read)_mcp_resource\w*")


def alias(tool: str) -> str:
    """Return the name under which the server knows a tool, which differs if the server reserves ours."""
    return f"bot_{tool}"[:64] if _RESERVED.fullmatch(tool) else tool


def tools(prompt: Prompt) -> list[Json]:
    """Return the prompt's tools as a thread's dynamic tools."""
    return [
        {"type": "function", "name": alias(tool.name), "description": tool.description, "inputSchema": tool.parameters}
        for tool in prompt.tools
    ]


def history(prompt: Prompt) -> list[Json]:
    """Return the prompt's messages and steps as Responses items."""
    return [*map(_message, prompt.messages), *(item for step in prompt.steps for item in _step(step))]


def _message(message: Message) -> Json:
    text = {"type": "input_text" if message.role == "user" else "output_text", "text": message.text}
    images = [{"type": "input_image", "image_url": image.url} for image in message.images]
    return {"type": "message", "role": message.role, "content": [text, *images]}


def _step(step: Step) -> list[Json]:
    said = [_message(Message("assistant", step.text))] if step.text else []
    calls = [
        {"type": "function_call", "call_id": call.id, "name": alias(call.name), "arguments": json.dumps(call.arguments)}
        for call in step.calls
    ]
    results = [
        {"type": "function_call_output", "call_id": call.id, "output": result}
        for call, result in zip(step.calls, step.results, strict=True)
    ]
    return [*said, *calls, *results]
