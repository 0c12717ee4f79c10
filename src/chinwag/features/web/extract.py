"""A script, given a kind and a charset: a body comes on standard input, and its title and text leave as JSON."""

import json
import sys
from contextlib import suppress

CPU_SECONDS = 6
MOST_MEMORY = 1024**3
LONGEST_TITLE = 200
LONGEST_TEXT = 200_000


def extract(body: bytes, kind: str, charset: str) -> tuple[str, str]:
    if kind == "html":
        return _from_html(body, charset)
    text = body.decode(charset or "utf-8-sig", "replace")
    if kind == "json":
        with suppress(ValueError, RecursionError):  # Broken JSON is still worth reading.
            text = json.dumps(json.loads(text), ensure_ascii=False, separators=(",", ":"))
    return "", text


def _from_html(body: bytes, charset: str) -> tuple[str, str]:
    import trafilatura.utils

    html = body.decode(charset, "replace") if charset else trafilatura.utils.decode_file(body)
    # Without the tag in front, fragments and pages with an XML declaration read as empty.
    tree = trafilatura.load_html("<html>" + html.removeprefix("\ufeff"))
    if tree is None:
        return "", ""
    title = " ".join((tree.findtext(".//title") or "").split())
    return title, trafilatura.extract(tree, fast=True) or ""


def main(kind: str, charset: str) -> None:
    if sys.platform == "linux":
        import resource

        for limit, most in ((resource.RLIMIT_CPU, CPU_SECONDS), (resource.RLIMIT_AS, MOST_MEMORY)):
            with suppress(ValueError):  # The bot itself runs under a lower one.
                resource.setrlimit(limit, (most, most))
    try:
        title, text = extract(sys.stdin.buffer.read(), kind, charset)
        json.dump({"title": title[:LONGEST_TITLE], "text": _whole_characters(text[:LONGEST_TEXT])}, sys.stdout)
    except (LookupError, UnicodeError):
        json.dump({"error": "That page is in a character set that I don't know."}, sys.stdout)


def _whole_characters(text: str) -> str:
    return text.encode(errors="replace").decode()


if __name__ == "__main__":
    main(*sys.argv[1:])
