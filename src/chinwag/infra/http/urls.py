"""The forms of URL that a stranger may have us open. Where one leads is the guard's business."""

import re
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from yarl import URL

from chinwag.infra.http.errors import Refused

LONGEST = 4000
# A web request to one of these can get the bot's host banned from an IRC network.
_IRC_PORTS = {*range(6660, 6670), 6679, 6697, 7000}
_AMBIGUOUS = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]")
_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
# The C library reads 127.1, 0x7f000001 and 0177.0.0.1 as addresses, and not every reader agrees on which.
_NUMERIC = re.compile(r":|(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$")


def checked(text: str) -> URL:
    """Parse a link that a stranger gave, or raise `Refused` if its form is not allowed."""
    if len(text) > LONGEST:
        raise Refused(f"That link is longer than {LONGEST} characters.")
    if _AMBIGUOUS.search(text):
        raise Refused("That link has a backslash or a control character in it.")
    try:
        written, url = urlsplit(text), URL(text)
        if url.scheme not in ("http", "https"):
            raise Refused("I only open http:// and https:// links.")
        if "@" in written.netloc:
            raise Refused("I don't open links with a user name or password in them.")
        _check_host(url)
    except (ValueError, IndexError):
        raise Refused("That is not a well-formed link.") from None
    if ".." in unquote(written.path).split("/"):
        raise Refused("I don't open links with .. in their path.")
    port = url.explicit_port
    is_usual_port = port is None or port in (80, 443)
    is_for_another_service = port in range(1024) or port in _IRC_PORTS
    if is_for_another_service and not is_usual_port:
        raise Refused(f"Port {port} is not for the web, so I don't open it.")
    return url


def _check_host(url: URL) -> None:
    host = (url.raw_host or "").lower()
    if "%" in host:  # An IPv6 zone may hold any text, and only local addresses have one.
        raise ValueError(host)
    if _NUMERIC.search(host):
        try:
            ip_address(host)
        except ValueError:
            raise Refused("That link's IP address is not written in the standard way.") from None
    elif not (_NAME.fullmatch(host) and url.host):
        raise ValueError(host)
