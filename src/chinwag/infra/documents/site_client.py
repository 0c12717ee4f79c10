"""Makes the requests to one site, one at a time, as its robots.txt allows."""

import asyncio
from collections.abc import Callable

from protego import Protego
from yarl import URL

from chinwag.core.clock import Clock
from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.infra.documents import limits
from chinwag.infra.documents.site_scope import resolve
from chinwag.infra.http.client import Http, Response, TooLarge, Unreachable, explain

AGENT = "chinwag"
_REDIRECTS = (301, 302, 303, 307, 308)
_LONGEST_ROBOTS = 512 * 1024  # RFC 9309 lets a crawler ignore the rest.


class OutOfTime(ServiceError):
    """The time for reading the site has run out."""


class SiteClient:
    """Requests pages of a site that the owner named, and which may therefore be private.

    It raises `ServiceError` for a failure that may pass, and a plain `ChinwagError` for one that won't.
    """

    def __init__(self, http: Http, clock: Clock, authorization: str | None) -> None:
        self._http, self._clock = http, clock
        self._headers = {"Authorization": authorization} if authorization else {}
        self._robots = Protego.parse("")
        self._deadline = clock.monotonic() + limits.SITE_SECONDS
        self._last_request = 0.0
        self.bytes_read = 0

    async def read_robots(self, site: URL) -> list[str]:
        """Read the site's robots.txt, and return the sitemaps that it names. A site with none allows everything."""
        try:
            response = await self._http.get(
                str(site.with_path("/robots.txt")), headers=self._headers, timeout=limits.PAGE_SECONDS
            )
        except Unreachable as error:
            raise ServiceError(explain(error)) from None
        except TooLarge:
            raise ServiceError("The site's robots.txt is too large to read.") from None
        self._last_request = self._clock.monotonic()
        if _may_pass(response.status):
            raise ServiceError(f"The site's robots.txt answered HTTP {response.status}, so I can't tell what to read.")
        if response.status == 200:
            rules = response.body[:_LONGEST_ROBOTS].decode("utf-8-sig", "replace")
            self._robots = await asyncio.to_thread(Protego.parse, rules)
        return list(self._robots.sitemaps)

    async def get(self, url: URL, is_allowed: Callable[[URL], bool]) -> tuple[URL, Response]:
        """Return a successful response and its address, following only the redirects that `is_allowed` accepts."""
        for _ in range(limits.REDIRECTS + 1):
            response = await self._request(url)
            if response.status == 200:
                return url, response
            if _may_pass(response.status):
                raise ServiceError(f"The site answered with HTTP {response.status}.")
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise ChinwagError(f"The site answered with HTTP {response.status}.")
            target = resolve(str(url), response.headers["Location"])
            if target is None:
                raise ChinwagError("It redirects to something that is not a web address.")
            if not is_allowed(target):
                raise ChinwagError(f"It redirects to {str(target)[:200]}, which is outside the source.")
            url = target
        raise ChinwagError(f"It redirects more than {limits.REDIRECTS} times.")

    async def _request(self, url: URL) -> Response:
        if not self._robots.can_fetch(str(url), AGENT):
            raise ChinwagError("The site's robots.txt does not allow me to read it.")
        now = self._clock.monotonic()
        wait = max(0.0, self._last_request + (self._robots.crawl_delay(AGENT) or 0) - now)
        if now + wait > self._deadline:
            raise OutOfTime(f"I read a site for at most {limits.SITE_SECONDS // 60} minutes, with its Crawl-delay.")
        if wait:
            await self._clock.sleep(wait)
        try:
            response = await self._http.send(
                "GET", str(url), headers=self._headers, timeout=limits.PAGE_SECONDS, most=limits.DOCUMENT_BYTES
            )
        except Unreachable as error:
            raise ServiceError(explain(error)) from None
        except TooLarge:
            self.bytes_read += limits.DOCUMENT_BYTES
            raise ChinwagError(f"It is larger than {limits.in_mib(limits.DOCUMENT_BYTES)}.") from None
        finally:
            self._last_request = self._clock.monotonic()
        self.bytes_read += len(response.body)
        return response


def _may_pass(status: int) -> bool:
    return status in (408, 429) or status >= 500
