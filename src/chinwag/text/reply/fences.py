"""Tells a model's prose from its fenced code, as the model meant it rather than as CommonMark would read it.

Models open a fence at the end of a sentence, start the code on the fence's own line, and put fences of three backticks
inside each other, as in a README or a string. IRC lines and pages both take their code from here, so they agree.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix

_LINE = re.compile(r"(?:\A|(?<=\n)|(?<=\r)(?!\n))[^\r\n]*")
_OPENING = re.compile(
    r"(?P<margin>[ \t>]*+(?:(?:[-*+]|\d{1,3}[.)]) [ \t>]*+)?+)(?P<sentence>[^`]*[:.>：。]\*{0,2} ?(?=`))?"
    r"(?P<mark>`{3,}+|~{3,}+(?!.*~~~))"
    r"(?: ?(?P<language>[\w+#-]*+)(?:[.:/][\w./-]*+| \w+=[^`]*+|\{[a-z.][^`}]*+\})?[ \t]*|(?P<code>[^`]*))"
)
_INNER = re.compile(r"(?P<margin>[ \t>]*+)(?P<mark>`{3,}+|~{3,}+)(?P<language>[\w+#-]*+)\s*")
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")
_LANGUAGE = re.compile(r"[\w+#-]{0,30}", re.ASCII)
# A fence that is indented this much more than the opening one belongs to the code.
_DEEPER = 4


@dataclass(frozen=True)
class Block:
    """Code and its language. As a string, it is a fence that any parser reads the same."""

    code: str
    language: str = ""

    def __str__(self) -> str:
        mark = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.code))])
        return f"{mark}{self.language}\n{self.code}\n{mark}"


@dataclass(frozen=True)
class FoundBlock:
    """A block, and where it stands in a text: from the start of its first line to the end of its last."""

    block: Block
    start: int
    end: int
    # What precedes the opening fence on its line: indentation and the marks of a list or quotation, then any words.
    margin: str
    sentence: str


def find(text: str) -> Iterator[FoundBlock]:
    """Yields the text's fenced blocks. A fence that is never closed runs to the end."""
    if "```" not in text and "~~~" not in text:
        return
    spans = list(_LINE.finditer(text))
    lines = [span[0] for span in spans]
    at, nesting, closable = 0, True, True
    while at < len(lines):
        opening = _OPENING.fullmatch(lines[at])
        at += 1
        if not opening:
            continue
        # A search that has reached the end in vain is not repeated, which keeps the work linear.
        last = _end_of_nested(lines, at, opening) if nesting else None
        if last is None:
            nesting = False
            last = _first_end(lines, at, opening["mark"]) if closable else None
        if last is None:
            closable = False
            is_talk_about_fences = opening["code"] or (opening["sentence"] and not opening["language"])
            if is_talk_about_fences:
                continue
            last, inside = len(lines) - 1, lines[at:]
        else:
            inside = lines[at:last]
            if not _INNER.fullmatch(lines[last]):
                inside.append(lines[last].rstrip().removesuffix(opening["mark"]))
        block = _block(opening, inside)
        yield FoundBlock(block, spans[at - 1].start(), spans[last].end(), opening["margin"], opening["sentence"] or "")
        at = last + 1


def split(text: str) -> list[str | Block]:
    """Returns the text's prose and blocks in order, without blank prose."""
    pieces: list[str | Block] = []
    at = 0
    for found in find(text):
        before = text[at : found.start]
        if found.sentence:
            before += found.margin + found.sentence
        pieces += [before, found.block]
        at = found.end
    pieces = [_trimmed(piece) if isinstance(piece, str) else piece for piece in [*pieces, text[at:]]]
    return [piece for piece in pieces if piece]


def join(pieces: Iterable[str | Block]) -> str:
    """Returns Markdown in which each block stands by itself."""
    return "\n\n".join(map(str, pieces))


def _trimmed(prose: str) -> str:
    return re.sub(r"\r\n?", "\n", prose).strip()


def _end_of_nested(lines: Sequence[str], start: int, opening: re.Match[str]) -> int | None:
    """Returns the number of the block's last line, passing over the fences that are part of its code."""
    mark, deepest = opening["mark"], len(opening["margin"].expandtabs(_DEEPER)) + _DEEPER
    is_markdown = (opening["language"] or "").lower() in ("markdown", "md")
    depth, open_quote, ends_with_mark = 0, "", None
    for at in range(start, len(lines)):
        line = lines[at]
        fence = _INNER.fullmatch(line)
        if not fence or not fence["mark"].startswith(mark):
            open_quote = _still_open(open_quote, line)
            if not open_quote and _ends_with(line, mark):
                ends_with_mark = at
        elif open_quote or len(fence["margin"].expandtabs(_DEEPER)) >= deepest:
            continue
        elif fence["language"] and ends_with_mark is not None:
            return ends_with_mark
        elif fence["language"] or (is_markdown and not depth and _opens_an_example(lines, at)):
            depth += 1
        elif depth:
            depth -= 1
        else:
            return at
    return None


def _first_end(lines: Sequence[str], start: int, mark: str) -> int | None:
    for at in range(start, len(lines)):
        fence = _INNER.fullmatch(lines[at])
        if fence and fence["mark"].startswith(mark) and not fence["language"]:
            return at
        if _ends_with(lines[at], mark):
            return at
    return None


def _ends_with(line: str, mark: str) -> bool:
    return "`" in mark and line.rstrip().endswith(mark) and line.count("`") == len(mark)


def _still_open(quote: str, line: str) -> str:
    """Returns the triple quote that is open after the line, given the one that was open before it."""
    for found in _TRIPLE_QUOTE.findall(line):
        if not quote:
            quote = found
        elif found == quote:
            quote = ""
    return quote


def _opens_an_example(lines: Sequence[str], at: int) -> bool:
    """Whether a fence without a language has an introduction above it and text right below."""
    above = lines[at - 1].strip()
    is_introduced = not above or above.endswith(":") or above.startswith("#")
    return is_introduced and at + 1 < len(lines) and bool(lines[at + 1].strip())


def _block(opening: re.Match[str], inside: list[str]) -> Block:
    margin = re.sub(r"[^ \t>]", " ", opening["margin"])
    if ">" in margin:
        inside = ["" if line.rstrip() == margin.rstrip() else line for line in inside]
    # A Makefile's tab often stands without the spaces of the list around it.
    indented = [line for line in inside if line.strip() and not (line[0] == "\t" and margin.startswith(" "))]
    shared = commonprefix([margin, *indented])  # noqa: RUF071 (these are no paths)
    code = [line.removeprefix(shared) for line in inside]
    if opening["code"]:
        code.insert(0, opening["code"].strip())
    language = _LANGUAGE.match(opening["language"] or "")
    return Block("\n".join(code), language[0].lower() if language else "")
