"""Finds and reads the documents in a folder."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator
from pathlib import Path, PurePosixPath

from chinwag.core.errors import ChinwagError
from chinwag.infra.documents import limits
from chinwag.infra.documents.records import RawDocument, Skipped

FORMATS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".rst": "rst",
    ".rest": "rst",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".pdf": "pdf",
    ".txt": "text",
    ".text": "text",
}
_TEXT_WITHOUT_SUFFIX = ("README", "INSTALL", "FAQ", "NEWS", "CHANGES", "CHANGELOG")
_NOT_PROSE = re.compile(r"(CMakeLists|robots|(requirements|constraints)([-_.].*)?)\.txt")
# What package managers install, and the assets and the copies of its sources that Sphinx puts beside the pages.
NOT_DOCS = ("node_modules", "__pycache__", "site-packages", "_sources", "_static")
_LINK_OUT = "It is a link that leads out of the folder, or to a hidden file."


def format_of(name: str) -> str | None:
    """Return the format that a file's name stands for, or None if it is not a document's."""
    path = PurePosixPath(name)
    if _NOT_PROSE.fullmatch(path.name):
        return None
    if path.name.upper() in _TEXT_WITHOUT_SUFFIX:
        return "text"
    return FORMATS.get(path.suffix.lower())


async def read_folder(folder: Path) -> AsyncGenerator[RawDocument | Skipped]:
    """Yield the documents under a folder, in the order of their names."""
    root = await asyncio.to_thread(_resolved, folder)
    total = 0
    for entry in await asyncio.to_thread(_list, root):
        if isinstance(entry, Skipped):
            yield entry
            continue
        found = await asyncio.to_thread(_read, root, *entry)
        if isinstance(found, RawDocument):
            total += len(found.body)
        if total > limits.SOURCE_BYTES:
            raise ChinwagError(f"Its documents hold more than {limits.in_mib(limits.SOURCE_BYTES)}. Add a part of it.")
        yield found


def _resolved(folder: Path) -> Path:
    root = Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111 - pathlib's raises for an unknown user.
    if not os.path.isdir(root):  # noqa: PTH112 - pathlib's raises if a parent can't be read.
        raise ChinwagError("There is no such folder, or I am not allowed to open it.")
    if not os.access(root, os.R_OK | os.X_OK):
        raise ChinwagError("I am not allowed to open that folder.")
    return root


def _list(root: Path) -> list[tuple[Path, str] | Skipped]:
    """Return each document's path and format. A link to a folder is not followed: within `root` it only repeats."""
    found: list[tuple[Path, str] | Skipped] = []

    def note(error: OSError) -> None:
        found.append(
            Skipped(_name(root, Path(error.filename)), f"I couldn't open it: {error.strerror}.", temporary=True)
        )

    for parent, folders, files in os.walk(root, onerror=note):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in NOT_DOCS)
        for name in folders:
            path = Path(parent, name)
            if not stays_within(root, path):
                found.append(Skipped(_name(root, path), _LINK_OUT))
        for name in sorted(files):
            format = format_of(name)
            if format and not name.startswith("."):
                found.append((Path(parent, name), format))
        if len(found) > limits.DOCUMENTS:
            raise ChinwagError(f"It holds more than {limits.DOCUMENTS:,} documents. Add a part of it.")
    return found


def _read(root: Path, path: Path, format: str) -> RawDocument | Skipped:
    name = _name(root, path)
    try:
        if not stays_within(root, path):
            return Skipped(name, _LINK_OUT)
        if not path.is_file():
            return Skipped(name, "It is not a regular file.")
        with path.open("rb") as file:
            body = file.read(limits.DOCUMENT_BYTES + 1)
    except OSError as error:
        return Skipped(name, f"I couldn't open it: {error.strerror}.", temporary=True)
    if len(body) > limits.DOCUMENT_BYTES:
        return Skipped(name, f"It is larger than {limits.in_mib(limits.DOCUMENT_BYTES)}.")
    return RawDocument(name, format, body)


def stays_within(root: Path, path: Path) -> bool:
    """Return whether a path, with its links followed, is under `root` and not hidden."""
    target = Path(os.path.realpath(path))
    return target.is_relative_to(root) and not any(part.startswith(".") for part in target.relative_to(root).parts)


def _name(root: Path, path: Path) -> str:
    return os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")
