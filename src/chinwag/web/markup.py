"""Untrusted Markdown to HTML that runs nothing and loads nothing but the bot's own pictures.

The parser lets no HTML through, nh3 then keeps only known tags and links, and a last pass judges each picture.
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token

from chinwag.reply import fences

# A reference link repeats its address at each use, so a short text can stand for gigabytes.
MOST_ATTRIBUTE_CHARACTERS = 1_000_000

_TAGS = {
    *("p", "br", "hr", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li", "em", "strong", "s", "a", "img"),
    *("pre", "code", "span", "div", "figure", "figcaption", "table", "thead", "tbody", "tr", "th", "td"),
}
_ATTRIBUTES = {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}} | {
    tag: {"class"} for tag in ("div", "span", "th", "td")
}
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BARE_LINK = re.compile(r"(https?://(?:[^\s<>\"()]|\([^\s<>\"()]{0,200}\)){1,2000}(?<![.,;:!?'\]]))")
_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
# Only CommonMark follows a fence that opens after the mark of a quotation or a list.
_MARKED_FENCE = re.compile(r"^[ \t]*(?:[>*+-]|\d+[.)])[ \t>]*(?:```|~~~)", re.MULTILINE)
# As nh3 writes one. Every tag is matched, so that nothing inside an attribute is taken for a picture.
_TAG = re.compile(r'<(\w+)((?: [\w-]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


def to_html(markdown: str, listing: Callable[[str, str], str]) -> str:
    """Not yet sanitised. `listing` gives the HTML for a block of code and its language."""
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    tokens = _as_meant(parser, markdown)
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(value)) for token in inline for value in token.attrs.values()) > MOST_ATTRIBUTE_CHARACTERS:
        raise OverflowError
    for at, token in enumerate(tokens):
        match token.type:
            case "fence" | "code_block":
                token.type, token.content = "html_block", listing(token.content, "".join(token.info.split()[:1]))
            case "heading_open" | "heading_close" if token.tag == "h1":
                token.tag = "h2"
            case "th_open" | "td_open" if style := token.attrs.pop("style", ""):
                token.attrSet("class", str(style).removeprefix("text-align:"))
            case "table_open":
                token.type, token.content = "html_block", '<div class="wide"><table>'
            case "table_close":
                token.type, token.content = "html_block", "</table></div>"
            case "inline" if token.children:
                token.children = list(_linked(_with_dunders(token.children)))
                if tokens[at - 1].tag in ("th", "td"):  # A cell has no other way to break a line.
                    for child in (child for child in token.children if child.type == "html_inline"):
                        child.content = _BREAK.sub("<br>", child.content)
                if tokens[at - 1].tag == "p" and [child.type for child in token.children] == ["image"]:
                    tokens[at - 1].tag = tokens[at + 1].tag = "figure"
                    caption = html.escape("".join(part.content for part in token.children[0].children or ()))
                    token.children.append(_raw(f"<figcaption>{caption}</figcaption>"))
    return str(parser.renderer.render(tokens, parser.options, {}))


def verbatim(text: str) -> str:
    return f'<div class="plain">{_with_links(text)}</div>'


def sanitise(markup: str, own_files: Sequence[str], picture: Callable[[str], str | None]) -> str:
    """`picture` gives the source to use for a picture's address, or None to leave the picture out."""

    def attribute(_tag: str, name: str, value: str) -> str | None:
        return value if name != "href" or value in own_files or _LINK.match(value) else None

    def judge(tag: re.Match[str]) -> str:
        if tag[1] != "img":
            return tag[0]
        given = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(tag[2])}
        alt = html.escape(given.get("alt", ""))
        if source := picture(given.get("src", "")):
            return f'<img src="{html.escape(source)}" alt="{alt}">'
        return f'<span class="unshown">{alt}</span>'

    allowed = nh3.clean(
        markup,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=attribute,
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
    )
    return _TAG.sub(judge, allowed)


def _as_meant(parser: MarkdownIt, markdown: str) -> list[Token]:
    """A fence that ends a sentence, or holds another, would have CommonMark take code for prose."""
    tokens, pieces = parser.parse(markdown), fences.split(markdown)
    read = [token.content.split() for token in tokens if token.type == "fence"]
    meant = [piece.code.split() for piece in pieces if isinstance(piece, fences.Block)]
    return tokens if read == meant or _MARKED_FENCE.search(markdown) else parser.parse(fences.join(pieces))


def _raw(markup: str) -> Token:
    return Token("html_inline", "", 0, content=markup)


def _with_dunders(tokens: list[Token]) -> list[Token]:
    """Models write `__init__` outside backticks, and never mean bold by it."""
    for before, word, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (before.markup, before.nesting, after.markup) == ("__", 1, "__") and word.content.isidentifier():
            for mark in (before, after):
                mark.type, mark.content = "text", "__"
    return tokens


def _linked(tokens: list[Token]) -> Iterator[Token]:
    in_link = False
    for token in tokens:
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type != "text" or in_link:
            yield token
            continue
        yield _raw(_with_links(token.content))


def _with_links(text: str) -> str:
    parts = map(html.escape, _BARE_LINK.split(text))
    return "".join(f'<a href="{part}">{part}</a>' if at % 2 else part for at, part in enumerate(parts))
