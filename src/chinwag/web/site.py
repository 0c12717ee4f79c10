"""Publishes files and pages, and serves them."""

import secrets
from typing import Literal

from chinwag.core.clock import Clock
from chinwag.core.errors import ChinwagError
from chinwag.core.host import Host
from chinwag.core.line import Line
from chinwag.store.database import Database
from chinwag.web.page import Page
from chinwag.web.settings import url_base

Suffix = Literal["html", "txt", "json", "jpg", "png", "gif", "webp", "mp4"]


class Site:
    def __init__(self, host: Host, database: Database, clock: Clock) -> None:
        self._host = host

    @property
    def public(self) -> bool:
        """Whether a link can be given to people."""
        return bool(self._host.get(url_base))

    def require(self) -> None:
        if not self.public:
            raise ChinwagError("I have no public address for links: the owner must set plugins.LLM.httpUrlBase.")

    async def save(self, line: Line, prefix: str, suffix: Suffix, data: bytes) -> str:
        """Returns the file's address. `line` says whose it is."""
        self.require()
        file = self._host.data_folder / "web" / "llm" / f"{prefix}_{secrets.token_hex(16)}.{suffix}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return f"{self._host.get(url_base)}/{file.name}"

    async def publish(self, line: Line, page: Page) -> str:
        import html

        return await self.save(line, page.kind, "html", html.escape(page.markdown).encode())
