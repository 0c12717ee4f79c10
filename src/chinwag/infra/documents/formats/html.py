"""Splits a page's main content at its headings and definition entries, and leaves its navigation out."""

from contextlib import ExitStack

from lxml import etree
from lxml.etree import _Element as Element

from chinwag.infra.documents.formats.sections import Outline, Section

# Where themes put a page's own content, the most exact first. Docutils and old Sphinx themes mark it only by class.
_MAIN = (
    "//*[@role='main']",
    "//main",
    "//div[@class='body' or @class='document' or @id='content' or @id='main-content']",
    "//article[count(//article) = 1]",
)
_NOT_CONTENT_TAGS = {"head", "nav", "footer", "script", "style", "noscript", "template", "svg", "button", "select"}
_NOT_CONTENT_ROLES = {"navigation", "search", "banner", "contentinfo"}
_NOT_CONTENT_CLASSES = {
    # The signs beside a heading or an entry that link to it or to its source, and the numbers of lines of code.
    *("headerlink", "hash-link", "header-anchor", "viewcode-link", "md-content__button", "linenos"),
    # Tables of contents, indexes and links to the next page.
    *("toctree-wrapper", "toc", "indextable", "genindex-jumpbox", "modindex-jumpbox", "md-sidebar", "sphinxsidebar"),
    *("breadcrumb", "breadcrumbs", "navbar", "navheader", "navfooter", "prev-next-area", "related-pages"),
}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {"p", "div", "section", "article", "aside", "blockquote", "ul", "ol", "dl", "table", "figure", "details"}
_LINES = {"br", "hr", "tr", "dt", "dd", "summary", "caption", "figcaption"}


def sections(text: str) -> list[Section]:
    """Return the sections of a page, with their anchors."""
    root = _parse(text)
    if root is None:
        return []
    main = next((found[0] for found in map(root.xpath, _MAIN) if found), None)
    if main is None:
        main = root
        for around_content in root.xpath("//aside | //header[not(.//h1)]"):
            around_content.clear(keep_tail=True)
    has_own_title = main.find(".//h1") is not None
    outline = Outline("" if has_own_title else root.findtext(".//title") or "")
    for element in [element for element in main.iterdescendants() if _is_not_content(element)]:
        element.clear(keep_tail=True)
    _write_content(main, outline)
    return outline.sections()


def links(text: str) -> tuple[str, list[str]]:
    """Return a page's `base` address, and the targets of its links as they are written."""
    root = _parse(text)
    if root is None:
        return "", []
    return root.xpath("string(//base/@href)"), root.xpath("//a/@href | //frame/@src")


def _parse(text: str) -> Element | None:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    return etree.fromstring(text.encode(), parser)


def _is_not_content(element: Element) -> bool:
    return (
        element.tag in _NOT_CONTENT_TAGS
        or element.get("role") in _NOT_CONTENT_ROLES
        or element.get("hidden") == ""
        or not _NOT_CONTENT_CLASSES.isdisjoint(element.get("class", "").split())
    )


def _write(element: Element, outline: Outline) -> None:
    tag = element.tag
    if tag in _HEADINGS:
        outline.start_section(int(tag[1]), _line(element), _anchor(element))
    elif tag == "pre":
        for line_break in element.iter("br"):
            line_break.text = "\n"
        outline.write("\n\n" + "".join(element.itertext()) + "\n\n")
    elif tag == "dl":
        _write_definitions(element, outline)
    elif tag == "tr" and not element.xpath(".//pre | .//table | .//h1 | .//h2 | .//h3"):
        outline.write("\n" + " | ".join(_line(cell) for cell in element))
    elif tag == "li":
        outline.write("\n- ")
        _write_content(element, outline)
    elif tag in _LINES:
        outline.write("\n")
        _write_content(element, outline)
    elif tag in _BLOCKS:
        starts_item = element.getprevious() is None and element.getparent().tag in ("li", "dd")
        if not starts_item:
            outline.write("\n\n")
        _write_content(element, outline)
        outline.write("\n\n")
    else:
        _write_content(element, outline)


def _write_content(element: Element, outline: Outline) -> None:
    outline.write_words(element.text or "")
    for child in element:
        _write(child, outline)
        outline.write_words(child.tail or "")


def _write_definitions(definitions: Element, outline: Outline) -> None:
    """Write a definition list. A term with an anchor starts an entry, which takes in the terms right after it."""
    outline.write("\n\n")
    with ExitStack() as entry:
        after_term = False
        for child in definitions:
            if child.tag == "dt" and not after_term:
                entry.close()
                if child.get("id"):
                    entry.enter_context(outline.entry(_line(child).partition("(")[0], child.get("id")))
            after_term = child.tag == "dt"
            _write(child, outline)
    outline.write("\n\n")


def _anchor(heading: Element) -> str:
    """Return the heading's own anchor, or one that is in it, or that of the section which it opens."""
    places = ("@id", ".//a/@id | .//a/@name", "self::*[not(preceding-sibling::*[normalize-space()])]/../@id")
    return next((str(found[0]) for found in map(heading.xpath, places) if found), "")


def _line(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())
