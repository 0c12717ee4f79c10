r"""Parses a model's Markdown for a page, as the model meant it.

Models write code outside backticks, and CommonMark would eat parts of it: the backslash of `C:\me\.config`, the
underscores of `__init__`, the stars of `2*3*4`, the brackets of `handlers[0](event)`, or a table's surplus cells. So
the parser runs without escapes, entities and reference links, and marks that are part of such code are put back.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from chinwag.text.reply import fences
from chinwag.text.reply.markdown import JOINED_BOLD, TABLE_RULE, unescaped
from chinwag.text.reply.maths import without_latex

PARSER = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["escape", "entity", "reference"])
)

# A noncharacter, which the parser takes for a letter. It makes marks count as bold, or keeps them as text.
_FILLER = "\ufdd1"
# Backticks that open no block, a Python prompt and a comment.
_NO_MARK = re.compile(r"^(?:[ \t>*+\d.)-]*+(?=```|~~~)| {0,3}(?=>>> |# [a-z]))", re.MULTILINE)
_INDENTED_BODY = re.compile(r"[:{(\[>]\n(?:  |\t)")
_LONGEST_WORD = 2000
_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`[^`\n]{1,1000}`")
_BAR = re.compile(r"(?<!\\)\|")
_CODE_BEFORE_A_MARK = re.compile(r"(?:[A-Za-z0-9)\]\\]|https?://\S*)\Z")


def parse(markdown: str) -> list[Token]:
    """Returns the text's tokens, with each block of code exactly as `fences` finds it."""
    found = list(fences.find(markdown))
    tokens = PARSER.parse(_with_empty_fences(markdown, found, in_place=True))
    if [token.type for token in tokens].count("fence") != len(found):
        tokens = PARSER.parse(_with_empty_fences(markdown, found, in_place=False))
    tokens = _with_unfenced_code(tokens)
    for token in tokens:
        if token.type == "fence" and token.info.isdecimal() and int(token.info) < len(found):
            block = found[int(token.info)].block
            token.content, token.info = f"{block.code}\n", block.language
        elif token.type == "list_item_open" and token.info not in ("", "1"):
            token.attrSet("value", token.info)  # A countdown or a list of years keeps its numbers.
        elif token.children:
            _restore_code(token.children)
            token.children = _merged(token.children)
    _finish(tokens)
    return tokens


def _with_unfenced_code(tokens: list[Token]) -> list[Token]:
    """Makes a block of each paragraph that is indented like a program, since a paragraph loses its indentation."""
    kept: list[Token] = []
    for token in tokens:
        text = kept[-1].content if token.type == "paragraph_close" and token.level == 0 else ""
        if _INDENTED_BODY.search(text) and not re.search(r"`|\]\(|(?<!\S)\*\*\w", text):
            kept[-2:] = [Token("code_block", "code", 0, content=f"{text}\n")]
        else:
            kept.append(token)
    return kept


def _finish(tokens: list[Token]) -> None:
    for token in tokens:
        token.content = token.content.replace(_FILLER, "")
        if token.type == "text":
            token.content = unescaped(token.content)
        _finish(token.children or [])


def _with_empty_fences(markdown: str, found: list[fences.FoundBlock], in_place: bool) -> str:
    """Puts a numbered, empty fence for each block: inside its list or quotation, or else at the left edge."""
    parts, at = [], 0
    for number, one in enumerate(found):
        before = markdown[at : one.start]
        margin = one.margin if in_place else ""
        indent = re.sub(r"[^ \t>]", " ", margin)
        if one.sentence:
            before, margin = f"{before}{one.margin}{one.sentence}\n", indent
        parts += [_prepared(before), f"{margin}```{number}\n{indent}```"]
        at = one.end
    return "".join([*parts, _prepared(markdown[at:])])


def _prepared(prose: str) -> str:
    prose = JOINED_BOLD.sub(rf"\1{_FILLER}\2{_FILLER}\1", without_latex(prose))
    lines = _NO_MARK.sub(rf"\g<0>{_FILLER}", prose).split("\n")
    end = 0
    for at in range(1, len(lines)):
        if at <= end or not TABLE_RULE.fullmatch(lines[at]) or "|" not in lines[at - 1]:
            continue
        end = next((n for n in range(at, len(lines)) if "|" not in lines[n]), len(lines))
        lines[at - 1 : end] = _squared(lines[at - 1 : end])
    return "\n".join(lines)


def _squared(table: list[str]) -> list[str]:
    """Escapes the bars in a table's code, and widens its head to its longest row, whose end would be dropped."""
    rows = [_CODE_SPAN.sub(lambda code: _BAR.sub(r"\\|", code[0]), row) for row in table]
    widths = [len(_BAR.split(row.strip().removeprefix("|").removesuffix("|"))) for row in rows]
    for at, cell in enumerate((" |", "---|")):
        if widths[at] < max(widths):
            rows[at] = rows[at].rstrip().removesuffix("|") + "|" + cell * (max(widths) - widths[at])
    return rows


def _restore_code(tokens: list[Token]) -> None:
    """Turns back into text each emphasis or link that is really part of some code."""
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append(at)
        elif token.nesting < 0 and opened:
            start = opened.pop()
            marks = _literal_marks(tokens, start, at)
            if marks:
                tokens[start], tokens[at] = _text(marks[0]), _text(marks[1])


def _literal_marks(tokens: list[Token], start: int, end: int) -> tuple[str, str] | None:
    opening = tokens[start]
    if opening.type == "link_open":
        address = str(opening.attrs["href"])
        if _ADDRESS.match(address):
            return None
        if opening.markup == "autolink":
            return ("<", ">")
        return ("[", f"]({PARSER.normalizeLinkText(address)})")
    first, last = _words(tokens, start + 1), _words(tokens, end - 1).rstrip(_FILLER)
    is_a_name = opening.markup.startswith("_") and end == start + 2 and first.isidentifier()
    is_joined_to_code = _CODE_BEFORE_A_MARK.search(_word_before(tokens, start)) and not last.endswith(":")
    is_a_glob = opening.markup == "*" and (first.startswith((".", "/", ",")) or last.endswith(("/", ".*", "\\")))
    if is_a_name or is_joined_to_code or is_a_glob:
        return opening.markup, opening.markup
    return None


def _word_before(tokens: list[Token], at: int) -> str:
    """Returns what touches the token on its left. Marks that were put back are texts of their own."""
    word = ""
    while at > 0 and tokens[at - 1].type == "text" and " " not in word and len(word) < _LONGEST_WORD:
        at -= 1
        word = tokens[at].content + word
    return word[-_LONGEST_WORD:].rpartition(" ")[2]


def _words(tokens: list[Token], at: int) -> str:
    if at >= 0 and tokens[at].type == "text":
        return tokens[at].content
    return ""


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _merged(tokens: list[Token]) -> list[Token]:
    """Joins neighbouring texts, so that a link with restored marks in it is one word again."""
    merged: list[Token] = []
    for token in tokens:
        if token.type == "text" and merged and merged[-1].type == "text":
            merged[-1].content += token.content
        else:
            merged.append(token)
    return merged
