"""Turns a request into events."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from types import MappingProxyType
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from chinwag import events
from chinwag.core.logs import fields, log
from chinwag.features.webhook import body, proof, settings
from chinwag.features.webhook.actions import ACTIONS, ANNOUNCE, Actions
from chinwag.features.webhook.allowance import Allowance
from chinwag.features.webhook.refusal import Refusal
from chinwag.runtime.api.call import Services

LARGEST_BODY = 2**20
BODY_SECONDS = 10
# Requests in a minute.
FOR_A_HOOK, FOR_A_STRANGER, FOR_ALL_STRANGERS = 120, 30, 120


class _AnyPathThat(web.DynamicResource):
    """A router can't change while it serves, and `path_prefix` can."""

    def __init__(self, fits: Callable[[web.Request], str]) -> None:
        super().__init__("/{path:.*}")
        self._fits = fits

    async def resolve(self, request: web.Request) -> Any:
        return await super().resolve(request) if self._fits(request) else (None, set())


class WebhookRoute(web.AbstractRouteDef):
    def __init__(self, services: Services) -> None:
        self._services = services
        self._proved = Allowance(services.clock, FOR_A_HOOK, "requests to one hook")
        self._stranger = Allowance(services.clock, FOR_A_STRANGER, "unauthorised requests from one address")
        self._strangers = Allowance(services.clock, FOR_ALL_STRANGERS, "unauthorised requests")
        self._warnings = Allowance(services.clock, 1, "warning")

    def register(self, router: web.UrlDispatcher) -> list[web.AbstractRoute]:
        router.register_resource(resource := _AnyPathThat(self._hook))
        return [resource.add_route("POST", self._answer)]

    def _hook(self, request: web.Request) -> str:
        host = self._services.host
        match = re.fullmatch(rf"{re.escape(host.get(settings.path_prefix))}({settings.HOOK_NAME})/?", request.path)
        return match[1].lower() if match and host.loaded(settings.feature.plugin) else ""

    async def _answer(self, request: web.Request) -> web.Response:
        if not (hook := self._hook(request)):
            raise web.HTTPNotFound
        try:
            status, text = await self._take(hook, request)
        except Refusal as refusal:
            headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
            headers |= {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
            return web.Response(status=refusal.status, text=self._line(str(refusal)), headers=headers)
        return web.Response(status=status, text=self._line(text))

    def _line(self, text: str) -> str:
        return f"{self._services.outbox.clean(text)}\n"

    def _explain(self, hook: str, cause: str) -> None:
        with suppress(Refusal):
            self._warnings.spend(f"{hook} {cause}")
            log.warning("A request to the hook %s was not authorised: %s.", hook, cause)

    async def _take(self, hook: str, request: web.Request) -> tuple[int, str]:
        host, remote, headers = self._services.host, request.remote or "", request.headers
        secrets = settings.secrets_in(host.get(settings.secrets))
        secret = secrets.get(hook, "")
        authorized = proof.bears(secret, headers)
        # Only a signature needs the body to be judged.
        raw = await _read(request) if not authorized and proof.SIGNATURE in headers else None
        authorized = authorized or (raw is not None and proof.signs(secret, headers, raw))
        if authorized:
            self._proved.spend(hook)
        else:
            self._strangers.check()
            self._stranger.spend(remote)
            self._strangers.spend()
        raw = await _read(request) if raw is None else raw
        json, form = await asyncio.to_thread(body.parse, raw, request.content_type)
        log.info("webhook %s", fields(hook=hook, remote=remote, authorized=authorized, bytes=len(raw)))
        attributes = {
            "authorized": authorized,
            "hook": hook,
            "json": json,
            "form": MappingProxyType(form),
            "body": raw,
            "remote": remote,
            "headers": MappingProxyType(proof.without_proof(headers, secrets.values())),
        }
        listed = hook in host.get(settings.event_hooks)
        for name in dict.fromkeys(["webhook", hook] if listed else ["webhook"]):
            events.post(name, _by_request=True, **attributes)
        if hook not in ACTIONS:
            return 202, f"Posted, {'authorised' if authorized else 'but not authorised'}."
        if not authorized:
            self._explain(hook, proof.lack(secret, headers))
            raise Refusal(401, "Posted, but not authorised, so nothing was done.")
        if not listed and hook != ANNOUNCE:
            raise Refusal(409, f"{hook} is off: it is not in plugins.Webhook.event_hooks.")
        return await self._services.state(Actions).run(events.Event(name=hook, network="", **attributes))


async def _read(request: web.Request) -> bytes:
    too_large = Refusal(413, f"A body may have {LARGEST_BODY:,} bytes.")
    if (request.content_length or 0) > LARGEST_BODY:
        raise too_large
    if request.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise Refusal(415, "Send the body uncompressed.")
    raw = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.content.iter_any():
                raw += chunk
                if len(raw) > LARGEST_BODY:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"The body must arrive within {BODY_SECONDS} seconds.") from None
    except (OSError, HttpProcessingError, web.RequestPayloadError):
        raise Refusal(400, "The body broke off.") from None
    return bytes(raw)
