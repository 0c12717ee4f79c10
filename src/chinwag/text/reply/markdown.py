"""Markdown to plain lines.

A full Markdown parser would turn `__init__` into bold and "42." into an empty list, and models write
code outside backticks all the time. So only marks that can be nothing else are removed.
"""

import re
from collections.abc import Iterator
from operator import itemgetter

from chinwag.text.reply import fences
from chinwag.text.reply.maths import without_latex

# `# note` is more often a comment than a title.
_HEADING = re.compile(r" {0,3}(?:#{2,6} +|# +(?![a-z]))")
_BULLET = re.compile(r"^( *)\* +(?=\S)")
_RULE = re.compile(r" {0,3}([-*_=])(?: ?\1){2,}")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*(?:--|:-))[ |:-]+")
_CELL = re.compile(r"(?:`[^`]{1,1000}`|\\\||[^|])+")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
# Any other backslash is more often part of a path, a pattern or a command than an escape.
_ESCAPE = re.compile(r"(?<=[^\W_])\\(?=_[^\W_])|\\(?=\$\d)")
_URL = r"(?:https?://|mailto:|ircs?://)(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}+"
_VERBATIM = re.compile(
    r"(?<!`)(?P<ticks>`{1,4})(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
    rf"|!?\[(?P<label>[^\[\]]{{0,300}})\]\((?P<url>{_URL})(?: \"[^\"]{{0,200}}\")?\)"
    r"|\b(?:https?://|www\.)[^\s`<]*[^\s`<*.,;:!?]|\"\*[^\s\"*]{1,200}\*\"|'\*[^\s'*]{1,200}\*'"
)
# Chinese, Japanese, Korean and Thai put no space between a stressed word and its neighbours.
_UNSPACED = r"\u0e00-\u0eff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_BEFORE = rf"(?<![^\s(\[\"'“‘«„¿¡—–/{_UNSPACED}\u2600-\u27bf\ufe0f\U0001f300-\U0001faff])"
_AFTER = rf"(?![^\s.,;:!?)\]\"'”’»—–…،؟।{_UNSPACED}])"
# Bold text that CommonMark's rules miss, because a word follows the closing mark at once.
JOINED_BOLD = re.compile(
    rf"{_BEFORE}(\*\*)((?![\s,)])[^*]{{1,200}}(?<!\s)(?=\*\*[{_UNSPACED}])"
    r"|\w[\w ]{0,100}:|[^\W\d_]{1,40}(?=\*\*\w))\1"
)
_EMPHASIS = (
    re.compile(rf"{_BEFORE}(\*{{2,3}})(?![\s*,)]|[/.]\W)((?:(?!\*\*).){{1,400}}?)(?<![\s*/(])\1(?![\w*])"),
    JOINED_BOLD,
    re.compile(rf"(?<!/){_BEFORE}(\*)(?![\s*/.,)])([^*]{{1,400}})(?<![\s/(])\1{_AFTER}"),
    # One word between underscores is a name in a program.
    re.compile(rf"{_BEFORE}(__?)(?=[^\W_])([^_ ]{{1,100}} [^_]{{1,300}})(?<=[\w.!?])\1{_AFTER}"),
)
# Stands in for code and links while emphasis is removed; the text has no control characters of its own.
_HELD = "\0"


def to_lines(markdown: str) -> list[str]:
    """Returns the text's lines, none of them blank. Inline code keeps its backticks, which set it off."""
    lines: list[str] = []
    at = 0
    for found in fences.find(markdown):
        sentence = found.margin + found.sentence if found.sentence else ""
        lines += [*_convert(markdown[at : found.start] + sentence), *found.block.code.split("\n")]
        at = found.end
    return [line.rstrip() for line in [*lines, *_convert(markdown[at:])] if line.strip()]


def unescaped(prose: str) -> str:
    """Returns the prose without the backslashes of `snake\\_case` and `\\$5`, in words that have no others."""

    def word(found: re.Match[str]) -> str:
        plain = _ESCAPE.sub("", found[0])
        return found[0] if "\\" in plain else plain

    return re.sub(r"\S+", word, prose) if "\\" in prose else prose


def _convert(prose: str) -> Iterator[str]:
    in_table = False
    filled = [line.rstrip() for line in without_latex(prose).split("\n") if line.strip()]
    for line, following in zip(filled, [*filled[1:], ""], strict=False):
        if _RULE.fullmatch(line) or TABLE_RULE.fullmatch(line):
            continue
        in_table = "|" in line and (in_table or bool(TABLE_RULE.fullmatch(following)))
        if in_table:
            yield " | ".join(
                _inline(cell.strip().replace("\\|", "|"), in_cell=True) for cell in _CELL.findall(line.strip())
            )
        else:
            yield _prose(line)


def _prose(line: str) -> str:
    if line.startswith(("    ", "\t")) and not _is_indented_prose(line):
        return line
    alone = _VERBATIM.fullmatch(line.strip())
    # With no sentence around it, code needs no marks. `/me` would be acted out.
    if alone and alone["code"] and not alone["code"].lstrip().startswith("/"):
        return alone["code"].strip()
    heading = _HEADING.match(line)
    if heading:
        line = line[heading.end() :]
    return _inline(_BULLET.sub(lambda bullet: f"{bullet[1]}- ", line))


def _is_indented_prose(line: str) -> bool:
    """Whether it is a list's item, or the rest of one with bold words in it, rather than code."""
    return bool(re.match(r"\s*+(?:(?:[*+-]|\d+[.)]) |(?:[^*=(]* )?\*\*\w[^*]*\w[:.]?\*\*(?![\w*]))", line))


def _inline(text: str, in_cell: bool = False) -> str:
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        held.append(_verbatim(match))
        return _HELD

    text = _VERBATIM.sub(hold, text)
    if in_cell:
        text = " / ".join(part.strip() for part in _BREAK.split(text) if part.strip())
    text = unescaped(_without_emphasis(text))
    spans = iter(held)
    if held:
        return re.sub(_HELD, lambda _: next(spans), text)
    return text


def _verbatim(match: re.Match[str]) -> str:
    code = match["code"]
    if code:
        return match[0] if "`" in code else f"`{code}`"
    url = match["url"]
    if url:
        if match["label"] in ("", url):
            return url
        return f"{_without_emphasis(match['label'])} <{url}>"
    return match[0]


def _without_emphasis(text: str) -> str:
    for pattern in _EMPHASIS:
        if "*" in text or "_" in text:
            text = pattern.sub(itemgetter(2), text)
    return text
