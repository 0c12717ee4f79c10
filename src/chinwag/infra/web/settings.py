"""The settings for the HTTP server and the files that it publishes."""

import re

from chinwag.core.setting import Scope, Section, address, positive


def host_and_port(text: str) -> tuple[str, int]:
    """Split `HOST:PORT` or `[IPv6]:PORT`, or raise `ValueError`."""
    match = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):(\d{1,5})", text, re.ASCII)
    if not match or int(match[3]) > 65535:
        raise ValueError("HOST:PORT, such as 127.0.0.1:8642 or [::1]:8642, or empty")
    return match[1] or match[2], int(match[3])


def _listening_address(text: str) -> str:
    if text:
        host_and_port(text)
    return text


section = Section("Pages")
listen = section.setting(
    "httpListen",
    "127.0.0.1:8642",
    Scope.GLOBAL,
    "Where the bot's HTTP server listens; empty turns it off. Port 0 takes a free one, and links then point "
    "there unless a public address is set.",
    _listening_address,
)
root = section.setting(
    "httpRoot",
    "",
    Scope.GLOBAL,
    "The folder for pages, pictures and clips, for a web server of your own; empty means web/llm in the data folder.",
)
url_base = section.setting(
    "httpUrlBase",
    "",
    Scope.GLOBAL,
    "The public address of that folder; empty means Limnoria's servers.http.publicUrl plus /llm. A model may not "
    "make up links to it.",
    address,
)
upload_url = section.setting(
    "imageUploadUrl", "", Scope.GLOBAL, "A host for pictures and video. A model may not make up links to it.", address
)
teaser_length = section.setting(
    "longReplyTeaserMaxChars",
    220,
    Scope.CHANNEL,
    "Characters of a long answer that go before its link.",
    positive,
    most=2000,
)
cleanup_age = section.setting(
    "fileCleanupAge", 720, Scope.GLOBAL, "Hours after which a file that the bot published is deleted; 0 means never."
)
cleanup_max = section.setting(
    "fileCleanupMax", 1000, Scope.GLOBAL, "Published files to keep; the oldest go first. 0 means no limit."
)
