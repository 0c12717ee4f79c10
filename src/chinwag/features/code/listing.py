"""What the code model wrote, as a page's Markdown and a line about it. The code itself is never changed."""

import re
from dataclasses import dataclass

from chinwag.core.text import one_line, plural
from chinwag.text.checks.claims import claimed
from chinwag.text.reply import fences, markdown
from chinwag.text.reply.fences import Block
from chinwag.text.reply.model_markup import for_people

LONGEST_SUMMARY = 160
_LANGUAGE = re.compile(
    r"(?<![\w+#])(?:python|bash|rust|java(?:script)?|typescript|ruby|perl|php|sql|html|css|lua|haskell|kotlin|swift"
    r"|powershell|yaml|json|c\+\+|c#|(?<=in )(?:c|go|r))(?![\w+#])",
    re.IGNORECASE,
)
_TALK = re.compile(r"[A-Z](?:[^\W_]|[ ,'’\"—.?!:\n-])*[.?!]")
_LIKE_A_LINK = re.compile(r"://|\w\.\w+/|\bwww\.")


@dataclass(frozen=True)
class Listing:
    pieces: tuple[str | Block, ...]

    @property
    def blocks(self) -> list[Block]:
        return [piece for piece in self.pieces if isinstance(piece, Block) and piece.code.strip()]

    @property
    def markdown(self) -> str:
        return fences.join(self.pieces)

    @property
    def size(self) -> str:
        """Such as "12 lines of python"."""
        lines = plural(sum(block.code.count("\n") + 1 for block in self.blocks), "line")
        languages = list(dict.fromkeys(block.language for block in self.blocks if block.language))
        return f"{lines} of {' and '.join(languages) if 0 < len(languages) < 3 else 'code'}"

    @property
    def summary(self) -> str:
        """The model's opening sentence, if it is short and has neither a link nor a claim in it."""
        if not self.pieces or isinstance(opening := self.pieces[0], Block):
            return ""
        first = next(iter(markdown.to_lines(opening[:1000])), "")
        sentence = one_line(re.split(r"(?<=[^\s.]{3}[.!?]) ", first)[0], 1000).rstrip(".:! ")
        fits = " " in sentence and len(sentence) <= LONGEST_SUMMARY and sentence[0].isalnum()
        return sentence if fits and not _LIKE_A_LINK.search(sentence) and not claimed(sentence) else ""


def read(answer: str, request: str) -> Listing:
    """An answer without a fence is all code, unless it is plainly talk."""
    # Neither a NUL nor half a surrogate pair can be put on a page.
    text = for_people(answer.replace("\0", "").encode(errors="replace").decode())
    pieces = fences.split(text)
    named = language[0].lower() if (language := _LANGUAGE.search(request)) else ""
    if not pieces or any(isinstance(piece, Block) for piece in pieces) or _TALK.fullmatch(text):
        if len(pieces) == 1 and isinstance(only := pieces[0], Block):
            return Listing((Block(only.code, only.language or named),))
        return Listing(tuple(pieces))
    span = re.fullmatch(r"(`++)([^`]+)\1", text)
    return Listing((Block(span[2] if span else text, named),))
