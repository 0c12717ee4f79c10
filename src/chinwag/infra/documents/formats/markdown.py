"""Splits Markdown at its headings. The text stays Markdown, which models read well."""

import re
from collections import Counter

from markdown_it import MarkdownIt
from markdown_it.token import Token

from chinwag.infra.documents.formats.sections import Outline, Section

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w-]+ *[:=])(?P<fields>.*?\n)\1[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE_FIELD = re.compile(r"^title *[:=](.*)", re.MULTILINE)
_OWN_ANCHOR = re.compile(r"\{:? ?#[\w-]+ ?\}$")


def sections(text: str) -> list[Section]:
    """Return the sections of a Markdown text, with the anchors that GitHub gives their headings."""
    title, text = _without_front_matter(text)
    # Only headings need their inline markup parsed, and that is the slow part.
    tokens = MarkdownIt().disable("inline").parse(text)
    inline = MarkdownIt()
    lines = text.split("\n")
    outline, uses = Outline(), Counter[str]()
    found = [Section(outline.enter(0, title))]
    start = 0
    for index, token in enumerate(tokens):
        if token.type != "heading_open" or token.level > 0 or token.map is None:
            continue
        found[-1].text = "\n".join(lines[start : token.map[0]])
        start = token.map[1]
        heading = _plain(inline.parseInline(tokens[index + 1].content.replace("\n", " "))[0])
        level = int(token.tag[1])
        if heading == title:
            level = 0
        found.append(Section(outline.enter(level, _OWN_ANCHOR.sub("", heading)), anchor_for(heading, uses)))
    found[-1].text = "\n".join(lines[start:])
    return found


def anchor_for(heading: str, uses: Counter[str]) -> str:
    """Return the anchor that GitHub gives a heading, and count it in `uses`, since repeated ones are numbered."""
    slug = re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
    earlier = uses[slug]
    uses[slug] += 1
    return f"{slug}-{earlier}" if earlier else slug


def _without_front_matter(text: str) -> tuple[str, str]:
    """Return the title that the front matter gives, if any, and the text after the front matter."""
    front_matter = _FRONT_MATTER.match(text)
    if front_matter is None:
        return "", text
    field = _TITLE_FIELD.search(front_matter["fields"])
    title = field[1].strip(" \t\"'") if field else ""
    return title, text[front_matter.end() :]


def _plain(inline: Token) -> str:
    return "".join(child.content for child in inline.children or () if child.type in ("text", "code_inline"))
