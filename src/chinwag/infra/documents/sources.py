"""Reads a source of any kind. The package's docstring shows how to use it."""

import asyncio
import hashlib
import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import Literal

from chinwag.core.clock import Clock
from chinwag.infra.documents.folder import read_folder
from chinwag.infra.documents.formats import markdown
from chinwag.infra.documents.formats.sections import Section, split
from chinwag.infra.documents.records import Document, Passage, RawDocument, Skipped
from chinwag.infra.http.client import Http


def kind_of(source: str) -> Literal["folder", "git", "site"]:
    """Return whether a source is a folder, a git repository or a site, by its form alone."""
    if re.match(r"(ssh|git|file|git\+\w+)://|[\w.-]+@[\w.-]+:|https?://.*\.git/?$", source):
        return "git"
    return "site" if "://" in source else "folder"


def shown(source: str) -> str:
    """Return a source without the user name and password in its URL."""
    return re.sub(r"://[^/]*@", "://", source)


async def read_source(
    source: str, http: Http, clock: Clock, known: Mapping[str, str] | None = None
) -> AsyncGenerator[Document | Skipped]:
    """Yield each document of a source, or why it was skipped. `known` has the digests of the last reading, by name."""
    async with aclosing(read_folder(Path(source))) as found:
        async for raw in found:
            if isinstance(raw, Skipped):
                yield raw
                continue
            digest = hashlib.sha256(raw.body).hexdigest()
            if known and known.get(raw.name) == digest:
                yield Document(raw.name, digest, None)
            else:
                yield Document(raw.name, digest, await asyncio.to_thread(_passages, raw))


def _passages(raw: RawDocument) -> tuple[Passage, ...]:
    text = re.sub(r"\r\n?", "\n", raw.body.decode("utf-8-sig", "replace"))
    sections = markdown.sections(text) if raw.format == "markdown" else [Section(text=text)]
    return tuple(Passage(section.title, part) for section in sections for part in split(section.text))
