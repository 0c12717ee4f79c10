"""Removes the parts of a model's output that were never meant for people. Code is left alone."""

import re

SILENT = "[silent]"

_NAMES = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad|tool_call|function_calls)"
_OPENS = rf"< ?{_NAMES} ?>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel\|>(?!final)"
_CLOSES = rf"</ ?{_NAMES} ?>|\[/THINK\]|◁/think▷|<\|end_(?:of_thought|thinking)\|>|<\|channel\|>final<\|message\|>"
_SENTINEL = r"<\|(?:im_start|start)\|>(?:assistant\b)?|<[|｜][\w▁]{1,40}[|｜]>|<(?:end|start)_of_turn>|<eos>"
_CODE = r"```(?s:.*?)```|`[^`\n]{1,1000}`"
_END_OF_REASONING = re.compile(_CLOSES, re.IGNORECASE)
_MARK = re.compile(
    rf"{_CODE}|(?P<named>(?<=\w )(?:{_OPENS})(?=[ ,.]))|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})"
    rf"|(?P<sentinel>{_SENTINEL})",
    re.IGNORECASE,
)
_LABEL = re.compile(r"(?:<([^\s>]{1,64})>:?|@?([^\s:]{1,64})(?: says)?:)\s+")
_SILENCE = re.compile(r"[\s`*\"'.]*\[\s*silent\s*\]", re.IGNORECASE)


def for_people(text: str) -> str:
    """The text without reasoning, leaked tool calls and sentinels. It may be blank."""
    kept: list[str] = []
    at, talked_about = 0, False
    while mark := _MARK.search(text, at):
        kept.append(text[at : mark.start()])
        at = mark.end()
        if mark["opens"]:
            end = _END_OF_REASONING.search(text, at)
            at = end.end() if end else len(text)
        elif mark["closes"] and not talked_about:
            kept.clear()  # Some templates open the reasoning in the prompt, so only its end shows.
        elif not mark["sentinel"]:
            talked_about |= bool(mark["named"])  # "Models put <think> before it"
            kept.append(mark[0])
    spoken = ("".join(kept) + text[at:]).strip()
    for tag in ("s", "answer"):
        if f"<{tag}>" not in spoken[1:]:
            spoken = spoken.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>").strip()
    return spoken


def is_silence(text: str) -> bool:
    """Whatever follows the marker is the model's reason, which is not for people either."""
    return bool(_SILENCE.match(text))


def without_label(text: str, *nicks: str) -> str:
    """Drops the `nick says:`, `<nick>` or `nick:` that a model copies from the transcript."""
    ours = {nick.lower() for nick in nicks}
    while (label := _LABEL.match(text)) and (label[1] or label[2]).lower() in ours:
        text = text[label.end() :]
    return text
