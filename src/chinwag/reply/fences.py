"""Tells a model's prose from its fenced code, as the model meant it rather than as CommonMark would read it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# Models also open a fence at the end of a sentence.
_OPENING = re.compile(r"(?P<before>[ \t]*|[^`]*[:.>] ?)(?P<mark>`{3,}(?=[^`]*$)|~{3,})(?P<info>.*)")
_INNER = re.compile(r" {0,3}(?P<mark>`{3,}+|~{3,}+)(?P<info>[\w+#-]*)\s*")
_LANGUAGE = re.compile(r"\s*([\w+#-]{0,30})", re.ASCII)


@dataclass(frozen=True)
class Block:
    code: str
    language: str = ""

    def __str__(self) -> str:
        mark = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.code))])
        return f"{mark}{self.language}\n{self.code}\n{mark}"


def split(text: str) -> list[str | Block]:
    """A fence that is never closed runs to the end."""
    pieces: list[str | Block] = []
    prose: list[str] = []
    lines = iter(re.split(r"\r\n?|\n", text))
    for line in lines:
        if not (opening := _OPENING.fullmatch(line)):
            prose.append(line)
            continue
        before, language = opening["before"], _LANGUAGE.match(opening["info"])
        code = "\n".join(_inside(lines, opening["mark"], "" if before.strip() else before))
        pieces += ["\n".join([*prose, before]).strip(), Block(code, language[1].lower() if language else "")]
        prose.clear()
    return [piece for piece in [*pieces, "\n".join(prose).strip()] if piece]


def join(pieces: Iterable[str | Block]) -> str:
    return "\n\n".join(map(str, pieces))


def _inside(lines: Iterator[str], mark: str, indent: str) -> Iterator[str]:
    # A README in a fence has fences of its own, and models give them all three backticks.
    depth = 0
    for indented in lines:
        line = indented.removeprefix(indent)
        if (found := _INNER.fullmatch(line)) and found["mark"].startswith(mark):
            depth += 1 if found["info"] else -1
            if depth < 0:
                return
        yield line
