"""Splits a PDF into its pages, each titled by the bookmarks that lead to it."""

import re
from collections import defaultdict

import pypdfium2

from chinwag.core.errors import ChinwagError
from chinwag.infra.documents.formats.sections import Section

# What PDFium gives for a hyphen that breaks a word at the end of a line.
_BREAKING_HYPHENS = {0x02: None, 0xFFFE: None}
# A line of the table of contents or the index, with its row of dots.
_CONTENTS_LINE = re.compile(r"^.*(?:\. ?){8}.*\n?", re.MULTILINE)
# One short line that starts or ends with a page number.
_RUNNING_HEAD = re.compile(r"\s*(?:\d+ .{0,80}|.{0,80}\d)\s*")


def sections(body: bytes) -> list[Section]:
    """Return a section for each page. Its anchor opens the page in a browser."""
    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError:
        raise ChinwagError("It is not a PDF that I can open. It may be damaged, or need a password.") from None
    with document:
        bookmarks = _bookmarks(document)
        headings: tuple[str, ...] = (document.get_metadata_value("Title"),)
        found = []
        for index, page in enumerate(document):
            text = page.get_textpage().get_text_range().translate(_BREAKING_HYPHENS)
            text = _CONTENTS_LINE.sub("", text)
            page.close()
            for heading_path in bookmarks[index]:
                before, text = _cut_at_heading(text, heading_path[-1])
                if not _RUNNING_HEAD.fullmatch(before):
                    found.append(Section(headings, f"page={index + 1}", [before], index + 1))
                headings = heading_path
            found.append(Section(headings, f"page={index + 1}", [text], index + 1))
        return found


def _bookmarks(document: pypdfium2.PdfDocument) -> dict[int, list[tuple[str, ...]]]:
    """Return the bookmarks of each page, each after the bookmarks above it."""
    by_page: dict[int, list[tuple[str, ...]]] = defaultdict(list)
    path: tuple[str, ...] = ()
    for bookmark in document.get_toc():
        path = (*path[: bookmark.level], bookmark.get_title())
        destination = bookmark.get_dest()
        if destination is not None:
            by_page[destination.get_index()].append(path)
    return by_page


def _cut_at_heading(text: str, heading: str) -> tuple[str, str]:
    """Return the text before the line that is the heading, and the text after it. With no such line, all is after."""
    lines = text.splitlines(keepends=True)
    for number, line in enumerate(lines):
        if _without_number(line) == _without_number(heading):
            return "".join(lines[:number]), "".join(lines[number + 1 :])
    return "", text


def _without_number(heading: str) -> str:
    return " ".join(heading.lstrip("0123456789. ").casefold().split())
