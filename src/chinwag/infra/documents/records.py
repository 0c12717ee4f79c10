"""What the reading of a source yields."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    """A section of a document, or a part of a long one.

    `title` is its heading after the headings above it, such as "Setup > TLS", and is empty if there is none. `link` is
    the URL of the section, and is empty if the document is not on the web. `page` counts from 1 in a PDF.
    """

    title: str
    text: str
    link: str = ""
    page: int | None = None


@dataclass(frozen=True)
class Document:
    """A file or a page, named by its path within the source. `passages` is None if its digest was known already."""

    name: str
    digest: str
    passages: tuple[Passage, ...] | None


@dataclass(frozen=True)
class Skipped:
    """A file, folder or page that was not read, and a sentence that says why. If `temporary`, it may be read later."""

    name: str
    reason: str
    temporary: bool = False


@dataclass(frozen=True)
class RawDocument:
    """A file or a page before it is parsed. `charset` is the one that its server declared."""

    name: str
    format: str
    body: bytes
    url: str = ""
    charset: str = ""
