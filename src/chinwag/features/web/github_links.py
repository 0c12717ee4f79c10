"""Which links to github.com its API can answer."""

import re
from dataclasses import dataclass
from typing import Literal

from yarl import URL

_PATH = re.compile(
    r"/(?P<owner>[\w-]+)/(?!\.*(?:\.git)?(?:/|$))(?P<name>[\w.-]+?)(?:\.git)?"
    r"(?:/issues/(?P<issue>\d+)"
    r"|/(?:pull/\d+/)?commits?/(?P<commit>[0-9a-f]{7,64})"
    r"|/pull/(?P<pull>\d+)(?:/(?:files|changes|commits|checks))?"
    r"|/(?:blob|tree|blame)/(?P<contents>.+?))?/?",
    re.ASCII | re.IGNORECASE,
)
_LINES = re.compile(r"L(\d{1,7})(?:C\d+)?(?:-L?(\d{1,7})(?:C\d+)?)?", re.ASCII | re.IGNORECASE)
# GitHub's own pages, which look like a repository's.
_NOT_OWNERS = re.compile(
    r"about|advisories|apps|collections|customer-stories|enterprise|features|marketplace|orgs|resources|security"
    r"|settings|solutions|sponsors|topics|trending|user-attachments|users",
    re.IGNORECASE,
)
Kind = Literal["repository", "issue", "pull", "commit", "contents"]
_KINDS: tuple[Kind, ...] = ("issue", "pull", "commit", "contents")


@dataclass(frozen=True)
class Link:
    url: str
    repository: str
    kind: Kind
    # A number, a commit's hash, or a ref and a path.
    rest: str
    # The first and the last.
    lines: tuple[int, int] | None


def parse(url: URL) -> Link | None:
    path = _PATH.fullmatch(url.path)
    if (url.host or "").removeprefix("www.") != "github.com" or not path or _NOT_OWNERS.fullmatch(path["owner"]):
        return None
    kind: Kind = next((kind for kind in _KINDS if path[kind]), "repository")
    marked = _LINES.fullmatch(url.fragment)
    numbers = [max(1, int(number)) for number in marked.groups() if number] if marked else []
    lines = (min(numbers), max(numbers)) if numbers else None
    return Link(str(url), f"{path['owner']}/{path['name']}", kind, path.groupdict().get(kind, ""), lines)
