"""Separates a source's URL from the credentials in it, which go only into a header."""

import re
from base64 import b64encode
from urllib.parse import unquote_to_bytes

# A password may hold an unescaped slash, but digits between a colon and a slash are a port.
_USER_INFO = re.compile(r"://([^/]*|[^/:\[]*:(?!\d+/).*)@")


def without_credentials(url: str) -> str:
    """Return a URL without its user name, password and query, any of which may be a token."""
    if "://" not in url:
        return url
    return _USER_INFO.sub("://", url, count=1).partition("?")[0]


def authorization(url: str) -> str | None:
    """Return the `Authorization` header for the user name and password in a URL, if it has any."""
    user_info = _USER_INFO.search(url)
    if user_info is None:
        return None
    user, _, password = user_info[1].partition(":")
    return "Basic " + b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
