"""Builds a turn's prompt. The system message holds nothing that a member of the channel can write."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from importlib.resources import files

from chinwag.conversation.said import Said
from chinwag.core.line import Line
from chinwag.core.text import one_line
from chinwag.models.caps import DAY
from chinwag.models.messages import Image, Message, Prompt, alternating
from chinwag.reply.internals import SILENT

RULES = files(__package__).joinpath("rules.txt").read_text("utf-8")
RESULTS = files(__package__).joinpath("results.txt").read_text("utf-8").strip()
UNASKED = f"Nobody asked you the next line. Unless you are sure that you can help, reply with only {SILENT}"
LONGEST_QUOTE = 300
_ABOUT_THE_HOUR = re.compile(r"\b(?:time|clock|now|late|early|until|till|ago|tonight|utc)\b", re.IGNORECASE)
_LIKE_A_SPEAKER = re.compile(r"\n(?=\S+ says:|\([A-Z])")


def build(
    personality: str,
    line: Line,
    question: Said,
    history: Sequence[Said],
    notes: Sequence[str],
    images: Sequence[Image],
    max_tokens: int,
) -> Prompt:
    """What changes least comes first, so that a provider's cache covers most of it."""
    asides = list(notes)
    # At the top, the hour would spoil the cache each minute; before every question, it distracts small models.
    if _ABOUT_THE_HOUR.search(question.text):
        asides.append(f"Now: {datetime.fromtimestamp(question.at, UTC):%H:%M} UTC")
    if line.replies_to:
        asides.append(f'{question.nick} is replying to your line "{one_line(line.replies_to, LONGEST_QUOTE)}"')
    if line.maybe_aside:
        asides.append(f"If the next line is about you and not to you, reply with only {SILENT}")
    elif line.follow_up and not _awaits_an_answer(question, history):
        asides.append(f"If the next line is meant for somebody else, reply with only {SILENT}")
    messages = [
        Message("user", _setting(line, question.at)),
        *map(_message, history),
        *(Message("user", f"({aside})") for aside in asides),
        _message(question)._replace(images=tuple(images)),
    ]
    system = f"{RULES.format(nick=line.room.nick)}\n{personality}".strip()
    return Prompt(system, alternating(messages), max_tokens)


def _awaits_an_answer(question: Said, history: Sequence[Said]) -> bool:
    return "?" in next((said.text for said in reversed(history) if said.by_bot and said.person == question.person), "")


@lru_cache(8)
def _date(days: float) -> str:
    return f"{datetime.fromtimestamp(days * DAY, UTC):%A %Y-%m-%d}"


def _setting(line: Line, now: float) -> str:
    where = "A private chat" if line.place.private else f"Channel {line.place.channel}"
    where += f", {_date(now // DAY)}"
    topic = one_line(line.room.topic, LONGEST_QUOTE)
    return f'({where}. Its topic is "{topic}")' if topic else f"({where})"


def _message(said: Said) -> Message:
    if said.by_bot:
        return Message("assistant", said.text)
    # In a multiline message, no later line may pass for somebody else's.
    text = _LIKE_A_SPEAKER.sub("\n  ", said.text) if "\n" in said.text else said.text
    # Given `<nick> text` or `nick: text`, small models continue the log instead of answering.
    return Message("user", f"{said.nick} says: {text}")


def with_aside(prompt: Prompt, aside: str) -> Prompt:
    return replace(prompt, messages=alternating([*prompt.messages, Message("user", f"({aside})")]))


def without_tools(prompt: Prompt, longest_result: int) -> Prompt:
    """The same prompt with no tools to call, and the results so far as plain data. Any model can answer it."""
    count = sum(len(step.calls) for step in prompt.steps)
    longest_result = longest_result * 4 // max(count, 4)  # Many results share the room of four.
    results = [
        f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)[:LONGEST_QUOTE]} gave {result[:longest_result]}"
        for step in prompt.steps
        for call, result in zip(step.calls, step.results, strict=True)
    ]
    plain = replace(prompt, tools=(), steps=(), force="")
    return with_aside(plain, RESULTS.format(results="\n".join(results))) if results else plain
