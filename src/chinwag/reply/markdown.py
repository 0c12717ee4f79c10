"""Markdown to plain lines.

A full Markdown parser would turn `__init__` into bold and "42." into an empty list, and models write
code outside backticks all the time. So only marks that can be nothing else are removed.
"""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"(?P<indent>[ \t>]*)(?P<marks>`{3,}|~{3,})[^`]*")
_FENCE_AFTER_TEXT = re.compile(r"(?<=[:.] )```[\w+#-]*$")
_HEADING = re.compile(r" {0,3}#{1,6} +")
_BULLET = re.compile(r"^( *)\* +(?=\S)")
_RULE = re.compile(r" {0,3}([-*_=])(?: ?\1){2,}")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*--)[ |:-]+")
_URL = r"(?:https?://|mailto:|ircs?://)(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}+"
_VERBATIM = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
    rf"|!?\[(?P<label>[^\[\]]{{0,300}})\]\((?P<url>{_URL})(?: \"[^\"]{{0,200}}\")?\)"
    r"|\b(?:https?://|www\.)[^\s`]*[^\s`*.,;:!?]"
)
_BEFORE = r"(?<![^\s(\[\"'“‘—–/，。：（\u3040-\u9fff])"
_AFTER = r"(?![^\s.,;:!?)\]\"'”’—–，。：！？）\u3040-\u9fff])"
_EMPHASIS = (
    re.compile(rf"{_BEFORE}(\*{{2,3}})(?![\s*/.,)])((?:(?!\*\*).){{1,400}}?)(?<![\s*/(])\1(?![\w*])"),
    re.compile(rf"{_BEFORE}(\*\*)([^\s*]{{1,100}})\1(?=[\u3040-\u9fff])"),
    re.compile(rf"(?<!/){_BEFORE}(\*)(?![\s*/.,)])([^*]{{1,400}})(?<![\s/(])\1{_AFTER}"),
    # One word between underscores is a name in a program.
    re.compile(rf"{_BEFORE}(__?)(?=[^\W_])([^_ ]{{1,100}} [^_]{{1,300}})(?<=[\w.!?])\1{_AFTER}"),
)
# Stands in for code and links while emphasis is removed; the text has no control characters of its own.
_HELD = "\0"


def to_lines(markdown: str) -> list[str]:
    """The text's lines, none of them blank."""
    return [line.rstrip() for line in _convert(markdown.split("\n")) if line.strip()]


def _convert(lines: list[str]) -> Iterator[str]:
    closing, indent = "", ""
    for line in map(str.rstrip, lines):
        if closing:
            bare = line.lstrip(" \t>")
            if bare.startswith(closing) and not bare.strip(closing[0]):
                closing = ""
            else:
                yield line.removeprefix(indent)
        elif fence := _FENCE.fullmatch(line):
            closing, indent = fence["marks"], fence["indent"]
        elif late := _FENCE_AFTER_TEXT.search(line):
            closing, indent = "```", ""
            yield _prose(line[: late.start()])
        elif not (_RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line)):
            yield _prose(line)


def _prose(line: str) -> str:
    if line.startswith(("    ", "\t")) and not re.match(r"\s*(?:[*-]|\d+\.) ", line):
        return line
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        held.append(_verbatim(match))
        return _HELD

    if heading := _HEADING.match(line):
        line = line[heading.end() :]
    line = _without_emphasis(_VERBATIM.sub(hold, _BULLET.sub(r"\1- ", line)))
    if line.startswith("|") and line.endswith("|"):
        line = " | ".join(cell.strip() for cell in line[1:-1].split("|"))
    spans = iter(held)
    return re.sub(_HELD, lambda _: next(spans), line)


def _verbatim(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"].strip()
    if url := match["url"]:
        return url if match["label"] in ("", url) else f"{_without_emphasis(match['label'].strip('`'))} <{url}>"
    return match[0]


def _without_emphasis(text: str) -> str:
    for pattern in _EMPHASIS:
        text = pattern.sub(r"\2", text)
    return text
