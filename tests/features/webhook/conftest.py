import json

import pytest
from hook_rig import SECRETS, bearer, request

from chinwag import events
from chinwag.testing.bot import FREE_PORT


class Hooks:
    """The bench with its HTTP server on. `said` holds the lines that went to IRC."""

    def __init__(self, bench):
        self.bench = bench

    @property
    def said(self):
        return [text for _, text in self.bench.messenger.said]

    async def start(self, **values):
        values = {"secrets": json.dumps(SECRETS), "announceChannel": "#dev"} | values
        await self.bench.start(httpListen=FREE_PORT, **{f"plugins.Webhook.{k}": v for k, v in values.items()})
        self.services = self.bench.engine.services
        self.url = self.services.site.server.url

    async def post(self, hook, body=b"", headers=None):
        """With the hook's own secret, unless `headers` are given."""
        answer = await request(f"{self.url}/hooks/{hook}", body, bearer(hook) if headers is None else headers)
        if hook == "announce":
            await self.bench.engine.idle()
        return answer


@pytest.fixture
async def hooks(bench):
    hooks = Hooks(bench)
    await hooks.start()
    return hooks


@pytest.fixture
def listen():
    """`events.listen`, until the test ends."""
    stops = []

    def listen(*arguments, **options):
        stops.append(events.listen(*arguments, **options))
        return stops[-1]

    yield listen
    for stop in stops:
        stop()
