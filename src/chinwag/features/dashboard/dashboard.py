"""`/dashboard`, and its login. Every address in it is relative, so that it works under a proxy's prefix."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import parse_qs, urlencode

from aiohttp import web

from chinwag.features.dashboard import document, past, present
from chinwag.features.dashboard.document import Redact
from chinwag.features.dashboard.door import Door, LoginRefused, headers_for
from chinwag.features.dashboard.health import networks, obstacle_to_saving
from chinwag.infra.store import reply_traces
from chinwag.infra.store.database import DatabaseError
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.settings import why_days

RECENT_REPLIES = 25
USUAL_SPAN = "7d"
MOST_FORM_BYTES = 2048


class Dashboard:
    """There is one: `services.state(Dashboard)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._door = services.state(Door)
        self._redact = services.outbox.redact

    async def serve(self, request: web.Request) -> web.Response:
        try:
            login = self._door.admit(request)
        except LoginRefused as refusal:
            return await self._ask_for_the_token(request, refusal)
        if not (span := past.SPANS.get(request.query.get("range", USUAL_SPAN).lower())):
            return await self._notice(request, 400, f"The range must be one of {', '.join(past.SPANS)}.")
        try:
            survey = await self._survey(span)
        except DatabaseError as error:
            return await self._notice(request, 503, str(error))
        return await self._page(request, partial(document.render, survey, login.key if login else "", bool(login)))

    async def log_in_or_out(self, request: web.Request) -> web.Response:
        self._door.require_on()
        body = await request.clone(client_max_size=MOST_FORM_BYTES).read()
        form = parse_qs(body.decode(errors="replace"))
        response, query = (
            web.Response(status=303, headers=headers_for(request)),
            {"range": request.query.get("range", "")},
        )
        if "leave" in form:
            self._door.log_out(request, response)
        else:
            try:
                query["key"] = self._door.log_in(request, form.get("token", [""])[0], response).key
            except LoginRefused as refusal:
                return await self._ask_for_the_token(request, refusal)
        given = urlencode({name: value for name, value in query.items() if value})
        response.headers["Location"] = f"dashboard?{given}".rstrip("?")
        return response

    async def drop_the_slash(self, _: web.Request) -> web.Response:
        self._door.require_on()
        return web.Response(status=302, headers={"Location": "../dashboard"})

    async def _survey(self, span: past.Span) -> document.Survey:
        services, now, slots = self._services, self._services.clock.now(), self._services.gateway.slots
        slices = await past.read(services.database, span, now)
        return document.Survey(
            now,
            span,
            slices,
            await present.allowances(services),
            networks(services),
            (slots.running, slots.queued, slots.size),
            await services.database.run(lambda db: present.count_jobs(db, now)),
            await services.database.run(lambda db: reply_traces.latest(db, RECENT_REPLIES)),
            services.host.get(why_days),
            await obstacle_to_saving(services),
            await present.question_counts(services, slices[0].start),
        )

    async def _ask_for_the_token(self, request: web.Request, refusal: LoginRefused) -> web.Response:
        return await self._page(
            request, partial(document.notice, refusal.reason, True), refusal.status, refusal.headers
        )

    async def _notice(self, request: web.Request, status: int, text: str) -> web.Response:
        return await self._page(request, partial(document.notice, text, False), status)

    async def _page(
        self, request: web.Request, write: Callable[[Redact], str], status: int = 200, more: Mapping[str, str] = {}
    ) -> web.Response:
        text, policy = await asyncio.to_thread(lambda: (write(self._redact), document.policy()))
        return web.Response(
            status=status,
            body=text.encode(errors="replace"),
            content_type="text/html",
            charset="utf-8",
            headers={**headers_for(request), **more, "Content-Security-Policy": policy},
        )
