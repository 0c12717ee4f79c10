"""Turns the bytes of a page or a text file into text, as a browser does."""

from w3lib.encoding import html_to_unicode


def decode(body: bytes, charset: str = "") -> str:
    """Decode by the byte order mark, the server's `charset`, the page's own declaration, or else the bytes.

    Labels mean what the WHATWG Encoding Standard says, so `gb2312` is GBK, and one that it lacks is ignored.
    """
    return html_to_unicode(f"text/html; charset={charset}", body)[1]
