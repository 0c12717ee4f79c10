"""Markdown to plain lines.

A full Markdown parser would turn `__init__` into bold and "42." into an empty list, and models write
code outside backticks all the time. So only marks that can be nothing else are removed.
"""

import re
from collections.abc import Iterator
from operator import itemgetter

# A fence may follow a list's marker or a sentence, and models also start the code on the fence's own line.
_FENCE = re.compile(
    r"(?P<indent>[ \t>]*+)(?P<before>(?:[-*]|\d{1,3}\.) |[^`]*[:.] (?=`))?(?P<marks>`{3,}+|~{3,}+)"
    r"(?: ?[\w+#.-]*(?: \w+=[^`]*)?|(?P<code>[^`]*))"
)
# `# note` is more often a comment than a title.
_HEADING = re.compile(r" {0,3}(?:#{2,6} +|# +(?![a-z]))")
_BULLET = re.compile(r"^( *)\* +(?=\S)")
_RULE = re.compile(r" {0,3}([-*_=])(?: ?\1){2,}")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*--)[ |:-]+")
_CELL = re.compile(r"(?:`[^`]{1,1000}`|\\\||[^|])+")
_URL = r"(?:https?://|mailto:|ircs?://)(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}+"
_VERBATIM = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
    rf"|!?\[(?P<label>[^\[\]]{{0,300}})\]\((?P<url>{_URL})(?: \"[^\"]{{0,200}}\")?\)"
    r"|\b(?:https?://|www\.)[^\s`]*[^\s`*.,;:!?]|\"\*[^\s\"*]{1,200}\*\"|'\*[^\s'*]{1,200}\*'"
)
_BEFORE = r"(?<![^\s(\[\"'“‘—–/，。：（\u3040-\u9fff])"
_AFTER = r"(?![^\s.,;:!?)\]\"'”’—–，。：！？）\u3040-\u9fff])"
_EMPHASIS = (
    re.compile(rf"{_BEFORE}(\*{{2,3}})(?![\s*,)]|[/.]\W)((?:(?!\*\*).){{1,400}}?)(?<![\s*/(])\1(?![\w*])"),
    re.compile(rf"{_BEFORE}(\*\*)(\w[\w ]{{0,100}}:)\1"),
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
    closing, indent, in_table = "", "", False
    filled = [line.rstrip() for line in lines if line.strip()]
    for line, following in zip(filled, [*filled[1:], ""], strict=False):
        if closing:
            bare = line.lstrip(" \t>")
            if bare.startswith(closing) and not bare.strip(closing[0]):
                closing = ""
            elif line.endswith(closing) and line.count(closing[0]) == len(closing) and "`" in closing:
                yield line.removeprefix(indent).removesuffix(closing)
                closing = ""
            else:
                yield line.removeprefix(indent)
        elif fence := _FENCE.fullmatch(line):
            before = fence["before"] or ""
            listed = len(before) <= 5 and not before[:1].isalpha()
            closing, indent = fence["marks"], fence["indent"] + " " * len(before) * listed
            yield from ("" if listed else _prose(before), fence["code"] or "")
        elif not (_RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line)):
            in_table = "|" in line and (in_table or bool(_TABLE_RULE.fullmatch(following)))
            yield " | ".join(_prose(cell.strip()) for cell in _CELL.findall(line)) if in_table else _prose(line)


def _prose(line: str) -> str:
    if line.startswith(("    ", "\t")) and not re.match(r"\s*(?:[*-]|\d+\.) ", line):
        return line
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        held.append(_verbatim(match))
        return _HELD

    if heading := _HEADING.match(line):
        line = line[heading.end() :]
    line = _without_emphasis(_VERBATIM.sub(hold, _BULLET.sub(lambda bullet: f"{bullet[1]}- ", line)))
    spans = iter(held)
    return re.sub(_HELD, lambda _: next(spans), line) if held else line


def _verbatim(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"].strip()
    if url := match["url"]:
        return url if match["label"] in ("", url) else f"{_without_emphasis(match['label'].strip('`'))} <{url}>"
    return match[0]


def _without_emphasis(text: str) -> str:
    for pattern in _EMPHASIS:
        if "*" in text or "_" in text:
            text = pattern.sub(itemgetter(2), text)
    return text
