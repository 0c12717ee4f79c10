"""The grammar of the two lists of pages, and the ways in which people name a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from yarl import URL

from chinwag.core.setting import Words
from chinwag.features.status.settings import polled_pages, queryable_pages

MOST_POLLED, MOST_QUERYABLE = 5, 20
_ENTRY = re.compile(r"(?:(?P<name>\w[\w.+&-]{0,39})=)?(?P<url>https?://[^\s@?#\\]+)", re.IGNORECASE)
_HOST = re.compile(r"[\w.:-]+", re.ASCII)
_API_PATH = re.compile(r"/api/v2(?:/\w+\.json)?$")

# What else people call the services whose pages are the default, by a word of the page's host.
_ALSO_CALLED = {"anthropic": "claude", "chatgpt": "openai", "gpt": "openai", "codex": "openai", "gh": "github"}


@dataclass(frozen=True, slots=True)
class Page:
    name: str
    # In one spelling, with no slash at the end.
    url: str
    polled: bool = True


def listed(polled: Words, queryable: Words) -> tuple[list[Page], list[str]]:
    """The pages, and a warning for each entry that was dropped."""
    pages: list[Page] = []
    warnings = []
    for setting, entries, most in ((polled_pages, polled, MOST_POLLED), (queryable_pages, queryable, MOST_QUERYABLE)):
        most_in_all = len(pages) + most
        for number, entry in enumerate(entries, 1):
            if not (page := _parse(entry, setting is polled_pages)):
                why = "it is neither Name=https://host nor https://host"
            elif twin := next((other for other in pages if _clash(page, other)), None):
                why = f"{twin.name} has the same name or address"
            elif len(pages) == most_in_all:
                why = f"the limit is {most} pages"
            else:
                pages.append(page)
                continue
            # By number, since a faulty address may hold a password.
            warnings.append(f"Entry {number} of {setting.name} is dropped: {why}.")
    return pages, warnings


def named(pages: Sequence[Page], text: str) -> list[Page]:
    """Those that the text names: "github", "Open AI", "the Claude API", "githubstatus.com", "claude and github"."""
    if exact := [page for page in pages if page.name.casefold() == text.strip().casefold()]:
        return exact
    words = _words(text)[:30]
    if not words:
        return []
    runs = {"".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
    by_name = [page for page in pages if "".join(_words(page.name)) in runs]
    telling = {_ALSO_CALLED[run] for run in runs if run in _ALSO_CALLED}
    if not by_name:
        telling |= set(words) - {"http", "https", "www", "status", "page", "api", "com", "net", "org", "io", "ai"}
    return [page for page in pages if page in by_name or telling & _host_words(page)]


def _host_words(page: Page) -> set[str]:
    words = _words(URL(page.url).host or "")
    return {*words, *(word.removesuffix("status") for word in words)}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _clash(one: Page, other: Page) -> bool:
    return one.name.casefold() == other.name.casefold() or one.url.casefold() == other.url.casefold()


def _parse(entry: str, polled: bool) -> Page | None:
    if not (parts := _ENTRY.fullmatch(entry)):
        return None
    try:
        url = URL(parts["url"])
        if not url.host or not _HOST.fullmatch(url.raw_host or ""):
            return None
        origin = url.origin().with_port(None) if url.is_default_port() else url.origin()
        return Page(parts["name"] or url.host, f"{origin}{_API_PATH.sub('', url.raw_path.rstrip('/'))}", polled)
    except (ValueError, IndexError):
        return None
