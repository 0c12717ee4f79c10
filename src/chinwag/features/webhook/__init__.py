"""HTTP requests as events, and the three that the bot acts on itself."""

import asyncio
from contextlib import ExitStack

from aiohttp import web

from chinwag import events
from chinwag.features.webhook.actions import ACTIONS, Actions
from chinwag.features.webhook.receiver import WebhookRoute
from chinwag.features.webhook.settings import feature
from chinwag.runtime.api.call import Services

__all__ = ["feature"]


@feature.route
def hooks(services: Services) -> web.AbstractRouteDef:
    return WebhookRoute(services)


@feature.background
async def obey_plugins(services: Services) -> None:
    with ExitStack() as stack:
        for name in ACTIONS:
            stack.callback(events.listen(name, services.state(Actions).hear))
        await asyncio.Event().wait()
