"""Splits reStructuredText at its headings and definition entries.

Most of it is written for Sphinx, whose directives and roles Docutils does not know, and would drop with their text.
So nearly every directive and role is replaced by one that only keeps the text. None reads a file or a URL.
"""

import re

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.statemachine import StringList

from chinwag.infra.documents.formats.sections import Outline, Section

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": 1_000_000,
}
_LEFT_TO_DOCUTILS = {"replace", "unicode", "list-table"}
_WITHOUT_TEXT = {
    *("include", "literalinclude", "raw", "image", "toctree", "contents", "index", "meta", "highlight", "role"),
    *("default-role", "currentmodule", "moduleauthor", "sectionauthor", "testsetup", "testcleanup", "tabularcolumns"),
}
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "math", "productionlist", "csv-table"}
_ENTRIES = {
    *("function", "method", "classmethod", "staticmethod", "class", "exception", "attribute", "property", "data"),
    *("decorator", "macro", "type", "member", "var", "option", "cmdoption", "envvar", "confval", "setting", "describe"),
}
_OPTION = re.compile(r":[\w-]+:( |$)")


def sections(text: str) -> list[Section]:
    """Return the sections of a reStructuredText document, with the anchors that GitHub gives their headings."""
    for name in {name.lower() for name in re.findall(r"\.\. +(?:\|[^|\n]+\| +)?([\w:.+-]+?) ?::", text)}:
        if name not in _LEFT_TO_DOCUTILS:
            directives.register_directive(name, _TextDirective)
    for name in set(re.findall(r":(\w[\w:.+-]{0,60}):`", text)):
        roles.register_local_role(name, _text_role)
    outline = Outline()
    _write(publish_doctree(text, settings_overrides=_SETTINGS), outline, 0)
    return outline.sections()


class _TextDirective(Directive):  # type: ignore[misc]
    """Stands in for any directive. It declares no arguments or options, so they arrive as the first lines."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        """Return the directive's text, without its options."""
        kind = self.name.lower().rpartition(":")[2]
        if kind in _WITHOUT_TEXT:
            return []
        lines = list(self.content)
        first_gap = [*lines, ""].index("")
        opening = [line for line in lines[:first_gap] if not _OPTION.match(line)]
        rest = lines[first_gap:]
        has_argument = not self.block_text.partition("\n")[0].rstrip().endswith("::")
        if kind in _CODE:
            code = opening[1:] if has_argument else opening
            return [nodes.literal_block(text="\n".join(code + rest))]
        body = nodes.container()
        if kind in _ENTRIES and opening:
            body["entry"] = opening[0].partition("(")[0]
            body += nodes.literal_block(text="\n".join(line.strip() for line in opening))
        else:
            body += nodes.term(text=f"{kind}:")
            rest = opening + rest
        self.state.nested_parse(StringList(rest, source=""), self.content_offset, body)
        return [body]


def _text_role(name: str, _source: str, text: str, *_: object) -> tuple[list[nodes.Node], list[nodes.Node]]:
    """Stand in for any role. Of "title <target>" it keeps the title."""
    if name.lower() in ("pep", "rfc"):
        text = f"{name.upper()} {text}"
    return [nodes.Text(re.sub(r"\s<[^<>]*>$", "", text).lstrip("~!"))], []


def _write(node: nodes.Node, outline: Outline, depth: int) -> None:
    if isinstance(node, nodes.Invisible | nodes.system_message | nodes.raw):
        return
    if isinstance(node, nodes.section):
        heading = node[0].astext()
        outline.start_section(depth + 1, heading, outline.github_anchor(" ".join(heading.split())))
        _write_all(node[1:], outline, depth + 1)
    elif isinstance(node, nodes.FixedTextElement):
        outline.write(node.astext() + "\n\n")
    elif isinstance(node, nodes.term | nodes.field_name | nodes.line):
        outline.write(node.astext() + "\n")
    elif isinstance(node, nodes.TextElement | nodes.Text | nodes.option_group):
        outline.write_words(node.astext())
        outline.write("\n\n")
    elif isinstance(node, nodes.row):
        outline.write(" | ".join(" ".join(cell.astext().split()) for cell in node) + "\n")
    elif node.get("entry"):
        with outline.entry(node["entry"]):
            _write_all(node.children, outline, depth)
    else:
        if isinstance(node, nodes.list_item):
            outline.write("- ")
        _write_all(node.children, outline, depth)


def _write_all(children: list[nodes.Node], outline: Outline, depth: int) -> None:
    for child in children:
        _write(child, outline, depth)
