"""Loopback plays the internet: 127.0.0.1 is public, and the rest of 127.0.0.0/8 is private.

No other address is ever given to the client, so even a broken guard could reach nothing else.
"""

import socket

import pytest


class Internet:
    def __init__(self, service):
        self.names = {"site.test": ["127.0.0.1"], "other.test": ["127.0.0.1"], "inside.test": ["127.0.0.2"]}
        self.asked = []
        self.site = f"http://site.test:{service.port}"

    def serve(self, http):
        http.guard.look_up = self.look_up
        http.guard.allows = lambda address: str(address) == "127.0.0.1"

    async def look_up(self, name):
        self.asked.append(name)
        return self.names.get(name, [])


@pytest.fixture(autouse=True)
def hosts(monkeypatch):
    """The system's resolver knows only these names, and asks no server."""
    names, real = {}, socket.getaddrinfo

    def numeric(host, port, family=0, type=0, proto=0, flags=0):
        return real(names.get(host, host), port, family, type, proto, socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", numeric)
    return names


@pytest.fixture
def internet(service):
    return Internet(service)


@pytest.fixture
async def start(bench, service, internet):
    """Starts the bench, with those settings, on the make-believe internet."""

    async def start(**settings):
        await bench.start(braveApiBase=service.url, githubApiBase=service.url, **settings)
        internet.serve(bench.engine.services.http)

    await start()
    return start
