"""GitHub's push, and how it is told."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from chinwag.core.text import clipped, one_line, plural
from chinwag.events import Event

BRANCHES, TAGS = "refs/heads/", "refs/tags/"


@dataclass(frozen=True)
class Commit:
    id: str
    author: str
    message: str


@dataclass(frozen=True)
class Push:
    repository: str
    pusher: str
    ref: str
    after: str
    link: str
    created: bool
    deleted: bool
    forced: bool
    # Oldest first.
    commits: tuple[Commit, ...]


def other_kind(event: Event) -> str:
    """What to answer if GitHub sent anything but a push."""
    kind = event.headers.get("x-github-event", "ping" if _text(event.json, "zen") else "push").lower()
    return "" if kind == "push" else "Pong." if kind == "ping" else "Ignored: it is not a push."


def read_push(json: Any) -> Push | None:
    if not (ref := _text(json, "ref")):
        return None
    commits = json["commits"] if isinstance(json.get("commits"), list) else []
    return Push(
        _text(json, "repository", "full_name") or _text(json, "repository", "name"),
        _text(json, "pusher", "name") or _text(json, "sender", "login"),
        ref,
        _text(json, "after"),
        _text(json, "compare"),
        json.get("created") is True,
        json.get("deleted") is True,
        json.get("forced") is True,
        tuple(Commit(_text(one, "id"), _text(one, "author", "name"), _text(one, "message")) for one in commits),
    )


def tell(push: Push, most_lines: int, clean: Callable[[str], str]) -> list[str]:
    """A headline, and the newest commits that fit. `clean` comes before any cut, which could leave half a secret."""

    def short(text: str, limit: int) -> str:
        return clipped(one_line(clean(text).strip().partition("\n")[0], limit + 1), limit)

    tag, commits = push.ref.startswith(TAGS), push.commits
    name = short(push.ref.removeprefix(TAGS if tag else BRANCHES), 60)
    count, at = plural(len(commits), "commit"), short(push.after, 64)[:7]
    if push.deleted:
        effect, commits = f"deleted {'tag' if tag else 'branch'} {name}", ()
    elif tag:
        effect, commits = f"{'pushed' if push.created or not push.forced else 'moved'} tag {name} at {at}", ()
    elif push.created:
        effect = f"created branch {name} " + (f"with {count}" if commits else f"at {at}")
    else:
        effect = f"{'force-' * push.forced}pushed " + (f"{count} to {name}" if commits else f"{name} to {at}")
    link = f": {push.link}" if not push.deleted and re.fullmatch(r"https?://[!-~]{1,200}", push.link) else ""
    where = f"[{short(push.repository, 60)}] " if push.repository else ""
    newest = commits[max(len(commits) - most_lines + 1, 0) :]
    return [
        f"{where}{short(push.pusher, 40) or 'Somebody'} {effect}{link}",
        *(f"{short(one.id, 64)[:7]} {short(one.author, 30)}: {short(one.message, 100)}" for one in newest),
    ]


def _text(value: Any, *path: str) -> str:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
