"""The backup file: a ZIP archive with one folder, whose manifest lists every other member."""

import json
import os
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from chinwag.core.errors import ChinwagError
from chinwag.core.files import replacing
from chinwag.infra.store.schema import FIRST_REVISION, REVISION
from chinwag.infra.store.snapshots import COMPANIONS

FORMAT = 1
DATABASE, HOME, PAGES = "database.sqlite", "home", "pages"
# What is taken from the home, beside the database and the pages.
FILES, FOLDERS = ("chinwag.conf", "owner-password"), ("conf", "data", "plugins")
_TOP, _MANIFEST = "chinwag-backup/", "manifest.json"
_LONGEST_MANIFEST, _DEEPEST = 2**26, 100
_WRONG_VALUE = (ValueError, KeyError, TypeError, OverflowError)
# Where the first member's name starts in a ZIP file.
_FIRST_NAME = 30


@dataclass
class Manifest:
    # The home's path, and the values of the settings that say where its data was.
    home: str
    places: dict[str, str]
    revision: str = ""
    # By member, its permissions.
    modes: dict[str, int] = field(default_factory=dict)
    made: float = field(default_factory=time.time)
    version: str = field(default_factory=lambda: version("chinwag"))
    format: int = FORMAT


class Packer:
    def __init__(self, archive: ZipFile, manifest: Manifest) -> None:
        self._archive, self._manifest = archive, manifest

    def add(self, name: str, file: Path, mode: int | None = None) -> bool:
        """False if the file has gone."""
        if not _belongs(name):
            raise ChinwagError(f"Can't back up {str(file)!r}: its name is not UTF-8, or it lies too deep. Move it.")
        try:
            source = file.open("rb")
        except FileNotFoundError:
            return False
        with source, self._archive.open(_TOP + name, "w", force_zip64=True) as member:
            shutil.copyfileobj(source, member, 2**20)
        self._manifest.modes[name] = 0o600 if mode is None else mode & 0o777
        return True


@contextmanager
def packing(file: Path, manifest: Manifest) -> Iterator[Packer]:
    with replacing(file) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        yield Packer(archive, manifest)
        archive.writestr(_TOP + _MANIFEST, json.dumps(asdict(manifest), indent=1))


def starts_like_a_backup(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(_FIRST_NAME + len(_TOP))[_FIRST_NAME:] == _TOP.encode()


def unpack(file: Path, folder: Path) -> Manifest:
    """Reads every member to its end, which checks its checksum."""
    with _reading(file):
        archive = ZipFile(file)
    with archive:
        with _reading(file):
            manifest = _manifest(archive, file)
            size = sum(archive.getinfo(_TOP + name).file_size for name in manifest.modes)
        if size > (free := shutil.disk_usage(folder).free):
            raise ChinwagError(
                f"The backup unpacks to {size / 1e6:,.1f} MB, and the home's disk has {free / 1e6:,.1f}."
            )
        for name, mode in manifest.modes.items():
            for parent in reversed(PurePosixPath(name).parents):
                (folder / parent).mkdir(0o700, exist_ok=True)
            with (folder / name).open("wb") as target:
                target.writelines(_pieces(archive, name, file))
            (folder / name).chmod(mode & 0o755 | 0o600)
    return manifest


def _pieces(archive: ZipFile, name: str, file: Path) -> Iterator[bytes]:
    with _reading(file), archive.open(_TOP + name) as member:
        while piece := member.read(2**20):
            yield piece


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    ours = starts_like_a_backup(file)
    try:
        yield
    # Besides its own error, `zipfile` raises most of these for one wrong byte.
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, *_WRONG_VALUE) as error:
        fault = f"is damaged or incomplete ({error})" if ours else "is not a backup that chinwag made"
        raise ChinwagError(f"{file} {fault}.") from error


def _manifest(archive: ZipFile, file: Path) -> Manifest:
    # The other methods are unpacked with no bound on memory.
    if {member.compress_type for member in archive.infolist()} - {ZIP_DEFLATED, ZIP_STORED}:
        raise ValueError("it is compressed in another way than Deflate")
    with archive.open(_TOP + _MANIFEST) as member:
        entries = json.loads(member.read(_LONGEST_MANIFEST))
    if entries["format"] > FORMAT or entries["revision"] > REVISION:
        raise ChinwagError(f"A newer version of chinwag ({entries['version']}) made {file}. Upgrade to restore it.")
    if entries["revision"] and entries["revision"] < FIRST_REVISION:
        raise ChinwagError(
            f"{file} is from before chinwag's first release. Restore it with that release (commit 9123b6b), "
            "and then upgrade. Nothing was changed."
        )
    manifest = Manifest(
        str(entries["home"]),
        dict(entries["places"]),
        entries["revision"],
        {name: int(mode) for name, mode in dict(entries["modes"]).items()},
        datetime.fromtimestamp(entries["made"], UTC).timestamp(),
        str(entries["version"]),
    )
    if not os.fsencode(manifest.home).startswith(b"/") or "\0" in manifest.home:
        raise ValueError("its home is no path")
    if DATABASE not in manifest.modes:
        raise ValueError("it has no database")
    if strays := [name for name in manifest.modes if not _belongs(name)]:
        raise ValueError(f"{strays[0]!r} is no part of a home")
    folders = {str(parent) for name in manifest.modes for parent in PurePosixPath(name).parents}
    if both := folders & manifest.modes.keys():
        raise ValueError(f"{min(both)!r} is both a file and a folder")
    return manifest


def is_page(name: object) -> bool:
    """The bot reads and deletes a published file by the name in its row, so that must lead nowhere else."""
    return isinstance(name, str) and _belongs(f"{PAGES}/{name}")


def _belongs(name: str) -> bool:
    top, *rest = parts = name.split("/")
    if {"", ".", ".."} & set(parts) or len(parts) > _DEEPEST or re.search("[\0\ud800-\udfff]", name):
        return False
    if name.endswith(COMPANIONS):  # SQLite would apply it to a database that has been checked without it.
        return False
    if top == HOME and rest:
        return rest[0] in (FOLDERS if rest[1:] else FILES)
    return name == DATABASE or (top == PAGES and len(rest) == 1)
