"""Finds links in a reply that point among the bot's own pages and pictures, and that nobody gave it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from chinwag.text.reply import fences

_PATH = r"(?P<path>/[^\s<>\"'`\\]*[^\s<>\"'`\\.,;:!?)\]*])"
_PUBLISHED_FILE = re.compile(r"/(?:img|vid|code)_|\.(?:jpe?g|png|gif|webp|mp4)(?:$|[?#])", re.IGNORECASE)
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Medium:
    """A kind of file that a tool publishes, with a pattern that is found in the links to such files."""

    name: str
    link_pattern: str


def invented(markdown: str, shown: str, given: str, pages_address: str, upload_address: str) -> tuple[str, ...]:
    """Return the links in `shown` that are under one of our addresses and are not in `given`.

    A block of code may use our address as an example, and the upload host has pages of its own. So in those places
    only a link to a file such as we publish counts.
    """
    if "/" not in shown:
        return ()
    links = []
    for address, is_upload_host in ((pages_address, False), (upload_address, True)):
        pattern = _links_under(address, whole_host=is_upload_host)
        if not pattern:
            continue
        real = {found["path"] for found in pattern.finditer(given)}
        for found in pattern.finditer(shown):
            if found["path"] in real:
                continue
            if _PUBLISHED_FILE.search(found["path"]) or not (is_upload_host or _only_in_code(found[0], markdown)):
                links.append(found[0])
    return tuple(links)


def _links_under(address: str, whole_host: bool) -> re.Pattern[str] | None:
    """Return a pattern for links with the address's host, port and path, or None if it is no address."""
    try:
        url = urlsplit(address)
        port = url.port or _DEFAULT_PORTS.get(url.scheme)
    except ValueError:
        return None
    if not url.hostname:
        return None
    host = re.escape(url.hostname.rstrip(".").removeprefix("www."))
    ports = "(?::(?:80|443))?" if port in _DEFAULT_PORTS.values() else f":{port}"
    folder = "" if whole_host else re.escape(url.path.rstrip("/"))
    # With either scheme or none: IRC clients make a link of all three, and servers redirect one to the other.
    return re.compile(rf"(?:https?://)?(?<![\w.-])(?:www\.)?\[?{host}\]?\.?{ports}(?={folder}/){_PATH}", re.IGNORECASE)


def _only_in_code(link: str, markdown: str) -> bool:
    holders = [piece for piece in fences.split(markdown) if link in str(piece)]
    return bool(holders) and all(isinstance(piece, fences.Block) for piece in holders)
