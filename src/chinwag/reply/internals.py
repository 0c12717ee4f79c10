"""Removes the parts of a model's output that were never meant for people."""

import re

SILENT = "[silent]"

_NAMES = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad|tool_call|function_calls)"
_OPENS = rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel\|>(?!final)"
_CLOSES = rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|end_(?:of_thought|thinking)\|>|(?:<\|channel\|>)final<\|message\|>"
# A tag alone in backticks is being talked about, not used.
_MARK = re.compile(rf"`(?:{_OPENS}|{_CLOSES})`|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})", re.IGNORECASE)
_SENTINELS = re.compile(
    r"<\|(?:im_start|start)\|>(?:assistant\b)?|<[|｜][\w▁]{1,40}[|｜]>|<(?:end|start)_of_turn>|<eos>"
    r"|^\s{0,8}<(?:s|answer)>|</answer>\s{0,8}$"
)
_SILENCE = re.compile(r"[\s`*\"'.]*\[\s*silent\s*\][\s`*\"'.]*", re.IGNORECASE)


def for_people(text: str) -> str:
    """The text without reasoning, leaked tool calls and sentinels. It may be blank."""
    kept: list[str] = []
    start: int | None = 0
    for mark in _MARK.finditer(text):
        if mark["opens"] and start is not None:
            kept.append(text[start : mark.start()])
            start = None
        elif mark["closes"]:
            if start is not None:
                kept.clear()  # Some templates open the reasoning in the prompt, so only its end shows.
            start = mark.end()
    if start is not None:
        kept.append(text[start:])
    spoken = _SENTINELS.sub("", "".join(kept)).strip()
    return spoken if "<s>" in spoken else spoken.removesuffix("</s>").rstrip()


def is_silence(text: str) -> bool:
    return bool(_SILENCE.fullmatch(text))


def without_label(text: str, *nicks: str) -> str:
    """Drops the `nick says:`, `<nick>` or `nick:` that a model copies from the transcript."""
    names = "|".join(map(re.escape, nicks))
    label = rf"(?:(?:<(?:{names})>:?|@?(?:{names})(?: says)?:)\s+)+"
    match = re.match(label, text, re.IGNORECASE)
    return text[match.end() :] if match else text
