"""The program that parses documents in a child process, at the lowest priority, within limits of time and memory.

A request is a line of JSON, `[job, format, charset, size]`, and then `size` bytes. An answer is a line with its length,
and then JSON with a `result` or an `error`. Each library is imported when its format first comes.
"""

import json
import os
import re
import signal
import sys
from contextlib import suppress
from typing import Any

from chinwag.core.errors import ChinwagError
from chinwag.infra.documents import limits
from chinwag.infra.documents.formats.decoding import decode
from chinwag.infra.documents.formats.sections import Section, split

# A terminal's colour codes, control characters and halves of characters.
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def passages(body: bytes, format: str, charset: str = "") -> list[tuple[str, str, str, int | None]]:
    """Return the title, text, anchor and page of each of a document's passages."""
    found = [
        (_printable(section.title), part, section.anchor[: limits.ANCHOR_CHARACTERS], section.page)
        for section in _sections(body, format, charset)
        for part in split(_printable(section.text))
    ]
    if sum(len(title) + len(text) for title, text, *_ in found) > limits.DOCUMENT_CHARACTERS:
        raise ChinwagError(f"It has more than {limits.DOCUMENT_CHARACTERS:,} characters of text.")
    return found


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text).replace("\xa0", " ")


def _sections(body: bytes, format: str, charset: str) -> list[Section]:
    if format == "pdf":
        from chinwag.infra.documents.formats import pdf

        return pdf.sections(body)
    if format == "html":
        from chinwag.infra.documents.formats import html

        return html.sections(decode(body, charset))
    text = re.sub(r"\r\n?", "\n", decode(body, charset)).rstrip("\0")
    if "\0" in text:
        raise ChinwagError("It has a NUL byte, so it is not text, or is UTF-16 with no mark. Save it as UTF-8.")
    if format == "markdown":
        from chinwag.infra.documents.formats import markdown

        return markdown.sections(text)
    if format == "rst":
        from chinwag.infra.documents.formats import rst

        return rst.sections(text)
    return [Section(pieces=[text])]


def _result(job: str, body: bytes, format: str, charset: str) -> Any:
    if job == "links":
        from chinwag.infra.documents.formats import html

        return html.links(decode(body, charset))
    if job == "sitemap":
        from chinwag.infra.documents.formats import sitemap

        return sitemap.locations(body)
    return passages(body, format, charset)


def _limit_this_process() -> None:
    os.nice(19)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # The bot itself runs under a lower one.
            resource.setrlimit(resource.RLIMIT_AS, (limits.PARSER_MEMORY, limits.PARSER_MEMORY))


def main(cpu_seconds: float) -> None:
    """Answer requests until standard input ends. One that takes more than `cpu_seconds` ends the process."""
    _limit_this_process()
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # What a library prints must not pass for an answer.
    for request in requests:
        job, format, charset, size = json.loads(request)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            answer = {"result": _result(job, requests.read(size), format, charset)}
        except ChinwagError as error:
            answer = {"error": str(error)}
        except MemoryError:
            raise
        except Exception as error:
            answer = {"error": f"I couldn't parse it ({type(error).__name__})."}
        encoded = json.dumps(answer).encode()
        answers.write(b"%d\n%b" % (len(encoded), encoded))
        answers.flush()


if __name__ == "__main__":
    main(float(sys.argv[1]))
