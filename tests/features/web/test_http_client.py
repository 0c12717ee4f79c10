import asyncio
import gzip
import ssl
import threading
import tracemalloc
import zlib

import aiohttp.connector
import pytest
import trustme
from aiohttp import web

from chinwag.infra.http.client import MOST_BYTES, Http, Refused, TooLarge, Unreachable

SECRETS = {"Authorization": "Bearer k", "Cookie": "a=k", "X-Subscription-Token": "k", "Accept": "text/x"}


@pytest.fixture
async def strict():
    """The client as it is shipped."""
    http = Http()
    yield http
    await http.close()


@pytest.fixture
def http(strict, internet):
    internet.serve(strict)
    return strict


def redirect(service, path, to, status=302):
    service.answer(path, b"", status, {"Location": to})


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "127.0.0.1.", "127.000.000.001"),
        *("１２７。０。０。１", "①②⑦.0.0.1", "%31%32%37.0.0.1", "[::1]", "[::ffff:127.0.0.1]", "[0::FFFF:7f00:1]"),
        "home.test",
    ],
)
async def test_loopback_is_refused_in_every_spelling(strict, service, hosts, host):
    hosts["home.test"] = "127.0.0.1"
    with pytest.raises(Refused):
        await strict.fetch(f"http://{host}:{service.port}/")
    assert not service.visits


async def test_the_owners_connection_is_not_lent_to_a_stranger(strict, service, hosts):
    hosts["home.test"] = "127.0.0.1"
    for url in (f"http://home.test:{service.port}/", service.url):
        assert (await strict.get(url)).status == 404
        with pytest.raises(Refused, match="private"):
            await strict.fetch(url)
    assert len(service.visits) == 2


async def test_closing_leaves_no_thread():
    http = Http()
    with pytest.raises(Unreachable, match="couldn't find a site"):
        await http.fetch("http://nowhere.test/")
    before = {thread for thread in threading.enumerate() if thread.name.startswith("chinwag-dns")}
    await http.close()
    assert before and not any(thread.is_alive() for thread in before)


async def test_one_private_answer_spoils_them_all(http, internet, service):
    internet.names["site.test"] = ["127.0.0.1", "127.0.0.2"]
    with pytest.raises(Refused):
        await http.fetch(internet.site)
    assert not service.visits


async def test_a_name_is_resolved_once_for_each_request(http, internet, service):
    await http.fetch(internet.site)
    assert (internet.asked, service.visits[0].headers["Host"]) == (["site.test"], f"site.test:{service.port}")
    internet.names["site.test"] = ["127.0.0.2"]
    with pytest.raises(Refused):
        await http.fetch(internet.site)


async def test_a_dead_address_fails_over_to_the_next(http, internet):
    http.guard.allows = lambda address: address.is_loopback
    internet.names["site.test"] = ["127.0.0.3", "127.0.0.1"]
    assert (await http.fetch(internet.site)).status == 404
    internet.names["site.test"] = ["127.0.0.3"]
    with pytest.raises(Unreachable, match="couldn't connect"):
        await http.fetch(internet.site)


@pytest.mark.parametrize("method", ["get", "fetch"])
@pytest.mark.parametrize(
    "to", ["http://inside.test:{}/", "//127.0.0.2:{}/", "http://127.2:{}/", "ws://site.test:{}/", "//a@other.test:{}/"]
)
async def test_a_redirect_is_checked_like_the_first_address(http, service, method, to):
    redirect(service, "/", to.format(service.port))
    with pytest.raises(Refused):
        await getattr(http, method)(service.url)
    assert len(service.visits) == 1


async def test_the_owners_server_may_redirect_to_itself(strict, service):
    redirect(service, "/a/old", "../new?x=1", 301)
    service.answer("/new", b"here")
    assert (await strict.get(f"{service.url}/a/old?y=2", {"key": "k &"}, SECRETS)).body == b"here"
    assert [dict(visit.query) for visit in service.visits] == [{"y": "2", "key": "k &"}, {"x": "1"}]
    assert service.visits[1].headers["Authorization"] == "Bearer k"


@pytest.mark.parametrize("method", ["get", "fetch"])
async def test_credentials_never_cross_an_origin_or_come_back(http, service, method):
    redirect(service, "/", f"http://other.test:{service.port}/away")
    redirect(service, "/away", f"{service.url}/back")
    await getattr(http, method)(service.url, headers=SECRETS)
    assert [set(SECRETS) & set(visit.headers) for visit in service.visits] == [set(SECRETS), {"Accept"}, {"Accept"}]


async def test_redirects_end_and_a_post_follows_none(http, service):
    redirect(service, "/", "/", 307)
    assert (await http.post(service.url, {})).status == 307
    with pytest.raises(Refused, match="more than 5 times"):
        await http.fetch(service.url)
    assert len(service.visits) == 1 + 6
    redirect(service, "/", "http://[")
    with pytest.raises(Unreachable, match="broken"):
        await http.fetch(service.url)


async def test_proxy_variables_are_ignored(http, internet, service, monkeypatch):
    monkeypatch.setenv("http_proxy", service.url)
    with pytest.raises(Refused):
        await http.fetch(f"http://inside.test:{service.port}/")
    assert not service.visits


@pytest.mark.parametrize(
    ("encoding", "pack"), [("identity", bytes), ("gzip", gzip.compress), ("deflate", zlib.compress)]
)
async def test_the_ceiling_counts_bytes_after_decompression(http, service, encoding, pack):
    service.answer("/fits", pack(bytes(MOST_BYTES)), headers={"Content-Encoding": encoding})
    service.answer("/over", pack(bytes(MOST_BYTES + 1)), headers={"Content-Encoding": encoding})
    for get in (http.get, http.fetch, lambda url: http.post(url, {})):
        assert len((await get(f"{service.url}/fits")).body) == MOST_BYTES
        with pytest.raises(TooLarge):
            await get(f"{service.url}/over")


async def test_a_bomb_is_never_unpacked(http, service):
    packer = zlib.compressobj(wbits=31)
    head, block = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    service.answer("/", head + block * 1000, headers={"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            await http.fetch(service.url)
        assert tracemalloc.get_traced_memory()[1] < 8 * MOST_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("sent", "error", "why"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", Unreachable, "too long"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n", TooLarge, "2 MiB"),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 4\r\n\r\nnope", Unreachable, "broken"),
        (b"SSH-2.0-x\r\n\r\n", Unreachable, "broken"),
    ],
)
async def test_a_server_that_stalls_or_babbles(http, sent, error, why):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(sent)
        await reader.read()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        with pytest.raises(error, match=why):
            url = f"http://site.test:{server.sockets[0].getsockname()[1]}/"
            await http.fetch(url, timeout=0.1 if why == "too long" else 10)


async def test_the_deadline_covers_the_resolver(http):
    http.guard.look_up = lambda _: asyncio.Future()
    with pytest.raises(Unreachable, match="too long"):
        await http.fetch("http://site.test/", timeout=0.01)


async def test_the_certificate_must_be_for_the_name(http, monkeypatch):
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("site.test", "127.0.0.1").configure_cert(server)
    authority.configure_trust(client)
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", client)
    runner = web.AppRunner(web.Application())
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=server).start()
    try:
        assert (await http.fetch(f"https://site.test:{runner.addresses[0][1]}/")).status == 404
        with pytest.raises(Unreachable, match="certificate"):
            await http.fetch(f"https://other.test:{runner.addresses[0][1]}/")
    finally:
        await runner.cleanup()
