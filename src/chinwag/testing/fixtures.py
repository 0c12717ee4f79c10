"""Pytest fixtures. One bot serves the whole session; each test gets a new channel and a new script."""

import itertools
from collections.abc import AsyncIterator

import pytest
import pytest_asyncio
from aiohttp.test_utils import unused_port

from chinwag.testing.model import ScriptedModel
from chinwag.testing.service import Service
from chinwag.testing.stage import Channel, Stage

_numbers = itertools.count(1)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def stage(tmp_path_factory: pytest.TempPathFactory) -> AsyncIterator[Stage]:
    """Start the bot, its IRC server and its scripted model, once for the session."""
    async with Stage.open(tmp_path_factory.mktemp("home")) as stage:
        yield stage


@pytest_asyncio.fixture(loop_scope="session")
async def model(stage: Stage) -> AsyncIterator[ScriptedModel]:
    """Give the scripted model with an empty script. The test fails if the bot sent it a malformed request."""
    stage.model.reset()
    yield stage.model
    stage.model.resume()
    assert not stage.model.complaints, "a strict server would have refused a request"


@pytest_asyncio.fixture(loop_scope="session")
async def channel(stage: Stage, model: ScriptedModel) -> AsyncIterator[Channel]:
    """Give a new channel that the bot has joined."""
    async with stage.channel(f"#chan{next(_numbers)}") as channel:
        yield channel
        model.resume()


@pytest_asyncio.fixture(loop_scope="session")
async def pages(channel: Channel) -> str:
    """Gives the bot a working public address for this test. Every link starts with the value, which ends in `/llm`."""
    address = f"127.0.0.1:{unused_port()}"
    await channel.set_globally("httpUrlBase", f"http://{address}/llm")
    await channel.set_globally("httpListen", address)
    return f"http://{address}/llm"


@pytest_asyncio.fixture(loop_scope="session")
async def service() -> AsyncIterator[Service]:
    """Give a stand-in for an outside HTTP service."""
    async with Service() as service:
        yield service
