import asyncio
import errno
import html
import io
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import unused_port
from PIL import Image

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.infra.store.tables import published_files
from chinwag.infra.web import server
from chinwag.infra.web.page import Page
from chinwag.testing.bot import FREE_PORT
from chinwag.testing.stage import KEYS

ALICE, BOB = (Line(Place("net", "#chan"), Person(n, account=n), "", Room("chinwag")) for n in ("alice", "bob"))
NGINX = """daemon off; pid nginx.pid; error_log stderr; events {}
http {
    access_log off;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    types { text/html html; text/plain txt; image/png png; }
    server { listen 127.0.0.1:PORT; location /files/ { alias ROOT/; } }
}"""


async def start(bench, **settings):
    await bench.start(httpListen=FREE_PORT, **settings)
    return bench.engine.services.site


async def fetch(url, method="GET", **headers):
    async with aiohttp.request(method, url, headers=headers) as response:
        return response.status, response.headers, await response.read()


async def send(site, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", site.server.url.rpartition(":")[2])
    writer.write(request.encode())
    return reader, writer


async def test_a_file_has_ranges_and_caching_headers(bench):
    url = await (await start(bench)).save(ALICE, "vid", "mp4", b"0123456789")
    assert re.search(r"/llm/vid_[0-9a-f]{32}\.mp4$", url)
    status, headers, body = await fetch(url, "HEAD")
    assert (status, body, headers["Content-Length"], headers["Content-Type"]) == (200, b"", "10", "video/mp4")
    assert headers["Cache-Control"] == "no-store" and headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in headers["Content-Security-Policy"] and "Server" not in headers
    assert (await fetch(url, Range="bytes=2-4"))[::2] == (206, b"234")
    assert (await fetch(url, Range="bytes=20-"))[0] == 416
    assert (await fetch(url, **{"If-None-Match": headers["ETag"]}))[0] == 304
    assert (await fetch(url, "PUT"))[0] == 405


async def test_no_path_lists_or_leaves_the_folder(bench):
    site = await start(bench)
    await site.save(ALICE, "img", "jpg", b"x")
    (secret := site.folder.path.parent / "secret.txt").write_text("classified")
    (site.folder.path / "link.txt").symlink_to(secret)
    (site.folder.path / "folder.txt").mkdir()
    names = ["", "../secret.txt", "..%2fsecret.txt", "%2e%2e/secret.txt", str(secret), "link.txt", "folder.txt"]
    for name in [*names, "a%00.txt", "a" * 300 + ".txt", "a b \x01"]:
        reader, writer = await send(site, f"GET /llm/{name} HTTP/1.0\r\n\r\n")
        answer = await reader.read()
        writer.close()
        assert answer.split()[1] in (b"400", b"404") and not re.search(rb"classified|img_|aiohttp", answer), name


async def test_stalled_readers_make_way_and_dont_hold_up_the_end(bench, monkeypatch):
    monkeypatch.setattr(server, "MOST_CONNECTIONS", 3)
    site = await start(bench)
    name = (await site.save(ALICE, "vid", "mp4", bytes(20_000_000))).rpartition("/")[2]
    held = []
    for _ in range(4):
        held.append(await send(site, f"GET /llm/{name} HTTP/1.0\r\n\r\n"))
        assert b"200" in await held[-1][0].readline()
    assert len(await held[0][0].read()) < 20_000_000
    await bench.start()
    assert len(await held[-1][0].read()) < 20_000_000
    for _, writer in held:
        writer.close()


async def test_a_route_can_be_added_to_the_running_server(bench):
    async def hello(_):
        return web.Response(text="hello")

    site = await start(bench)
    site.server.add(web.get("/hello", hello))
    await bench.engine.idle()
    assert (await fetch(f"{site.server.url}/hello"))[2] == b"hello"


async def test_only_our_own_files_are_cleaned_up_or_erased(bench):
    site = await start(bench, fileCleanupMax=2, fileCleanupAge=1)
    site.folder.path.mkdir(parents=True)
    (theirs := site.folder.path / f"img_{'0' * 32}.jpg").touch()
    os.utime(theirs, (0, 0))
    urls = [await site.save(line, "img", "jpg", b"x") for line in (ALICE, ALICE, BOB)]
    assert [(await fetch(url))[0] for url in urls] == [404, 200, 200]
    assert await site.folder.erase(published_files.c.person == ALICE.person_key) == 1
    assert [(row.place, row.person) for row in await bench.rows(published_files)] == [("#chan", "$bob")]
    bench.clock.skipped += 3601
    await site.folder.sweep()
    assert list(site.folder.path.iterdir()) == [theirs] and not await bench.rows(published_files)


async def published(site, markdown, title="t", question=""):
    return (await fetch(await site.publish(ALICE, Page("answer", title, markdown, question))))[2].decode()


@pytest.mark.parametrize("limit", ["age", "count"])
async def test_a_page_goes_before_its_pictures(bench, limit):
    site = await start(bench, fileCleanupMax=3 * (limit == "count"), fileCleanupAge=1)
    picture = await site.save(ALICE, "img", "jpg", b"x")
    other = await site.save(ALICE, "img", "jpg", b"x")
    bench.clock.skipped += 600
    page = await site.publish(ALICE, Page("story", "t", f"![a]({picture})"))
    seen = []
    for _ in range(3):
        await site.save(BOB, "img", "jpg", b"x")
        seen.append([(await fetch(url))[0] == 200 for url in (other, page, picture)])
        bench.clock.skipped += 3100 * (limit == "age")
        await site.folder.sweep()
    assert [False, True, True] in seen and seen[-1] == [False] * 3
    assert all(picture for _, page, picture in seen if page)


async def test_markdown_cannot_put_a_secret_together(bench):
    site, key = await start(bench), KEYS["OPENAI_API_KEY"]
    escaped = key.replace("_", "\\_")
    for text in (escaped, f"&#{ord(key[0])};{key[1:]}", f"**{key[:3]}**{key[3:]}", f"[a](http://127.0.0.1/{escaped})"):
        with pytest.raises(ChinwagError, match="secret"):
            await published(site, text)
    assert not await bench.rows(published_files)
    assert key not in await published(site, key, key, f"Is it {key}?")


@pytest.mark.parametrize(
    ("markdown", "code"),
    [
        ("Here: ```python\ny = a*b*c\nif y:\n    z\n```\nDone.", "y = a*b*c\nif y:\n    z\n"),
        ("```markdown\n# Use\n```sh\nmake\n```\nEnd\n```\nDone.", "# Use\n```sh\nmake\n```\nEnd\n"),
        ("> ```\n> a\n> ```\n\nDone.", "a\n"),
        ("- ```\n  a\n  ```\n\nDone.", "a\n"),
        ("```raw\nnot tokens\n\tat all\n```\nDone.", "not tokens\n\tat all\n"),
        ("```robotframework\na\t\tb  \n```\nDone.", "a\t\tb  \n"),
    ],
)
async def test_code_is_the_same_on_the_page_and_raw(bench, markdown, code):
    site = await start(bench)
    page = await published(site, markdown)
    (shown,) = re.findall(r"(?s)<pre>(.*?)</pre>", page)
    assert html.unescape(re.sub("<[^>]*>", "", shown)) == code and "<p>Done.</p>" in page
    assert [file.read_text() for file in site.folder.path.glob("*.txt")] == [code]


async def test_a_question_is_shown_once_and_a_cell_may_break(bench):
    page = await published(await start(bench), "|a|\n|-|\n|b<br>c `<br>`|", "Which of…", "Which of these two?")
    assert ">…these two?<" in page and "<td>b<br>c <code>&lt;br&gt;</code>" in page


async def test_any_picture_that_the_upload_host_may_name_is_shown(bench):
    host = "http://127.0.0.1:9"
    site = await start(bench, imageUploadUrl=f"{host}/upload")
    page = await published(site, f"![a]({host}/u/@me/a%20b+c=.jpg) ![b]({host}/%2e%2e/b.jpg) ![c]({host}0/c.jpg)")
    assert re.findall('src="(.*?)"', page) == [f"{host}/u/@me/a%20b+c=.jpg"]


async def test_odd_settings_or_a_failed_process_are_no_crash(bench, monkeypatch):
    site = await start(bench, httpRoot="~nobody-here/llm", fileCleanupMax=10**20)
    assert "words" in await published(site, "words")
    monkeypatch.setattr("sys.executable", str(bench.home.data / "gone"))
    with pytest.raises(ChinwagError, match="couldn't make the page"):
        await published(site, "words")


async def test_a_full_disk_leaves_no_part_of_a_page(bench, monkeypatch):
    site, write = await start(bench), Path.write_bytes

    def until_full(file, data):
        write(file, data)
        if ".txt" in file.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", until_full)
    with pytest.raises(ChinwagError, match="couldn't save"):
        await published(site, "```\nls\n```")
    assert not list(site.folder.path.iterdir()) and not await bench.rows(published_files)


async def test_a_huge_page_is_refused(bench):
    with pytest.raises(ChinwagError, match="too long for a page"):
        await (await start(bench)).publish(ALICE, Page("answer", "t", "x" * 600_000))


async def test_a_late_answer_keeps_its_link_on_one_line(bench):
    from chinwag.features.ask import ask
    from chinwag.runtime.api.call import Call

    await start(bench, multilineMaxLines=1)
    bench.model.will_say("A word or two " * 200)
    reply = await ask.run(Call(ALICE, bench.engine.services, retry=True), "tell me")
    assert reply.endswith(".html") and len(f'alice: Late answer to "{"x" * 50}…": {reply}'.encode()) <= 400


async def test_a_fired_answer_is_a_link_to_a_page_without_the_order(bench):
    await start(bench)
    bench.model.will_call("schedule_llm_task", when_natural="in 1 hour", prompt="list cures for my rash")
    await bench.ask("in 1 hour list cures for my rash")
    bench.model.will_say(" ".join(f"Cure {number} is rest." for number in range(150)))
    (reply,) = await bench.skip(3601)
    page = (await fetch(reply.split()[-1]))[2].decode()
    assert "Cure 149" in page and "rash" not in page


@pytest.mark.parametrize("status", [0, 100])
def test_missing_programs_are_installed_and_no_service_is_left(tmp_path, status):
    policy = tmp_path / "policy-rc.d"
    apt = f'[ "$1" = install ] || exit 100; {policy}; [ $? = 101 ] && exit {status}'
    for name, body in {"apt-get": apt, "id": "echo 0", "update-rc.d": ""}.items():
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{tmp_path}/log\n{body}')
        (tmp_path / name).chmod(0o755)
    for name in ("env", "tee", "chmod", "rm", "true"):
        (tmp_path / name).symlink_to(shutil.which(name))
    script = (Path(__file__).parents[3] / "scripts/test-programs").read_text()
    script = script.replace(":/usr/sbin:/sbin", "").replace("/usr/sbin", str(tmp_path))
    done = subprocess.run(["/bin/sh", "-c", script], env={"PATH": tmp_path}, capture_output=True, text=True, check=True)
    log = (tmp_path / "log").read_text()
    assert re.search(r"(?m)^apt-get install .* chromium postgresql nginx .*anope$", log) and not policy.exists()
    assert ("nginx disable" in log, "will fail without: chromium" in done.stderr) == (not status, status > 0)


@pytest.fixture
def nginx(program):
    # Its workers run as another user, who can't enter pytest's folders.
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), unused_port()
        folder.chmod(0o755)
        root = folder / "www/llm"
        config = NGINX.replace("PORT", str(port)).replace("ROOT", str(root)).replace("stderr", "stderr notice")
        (folder / "nginx.conf").write_text(config)
        command = [program("nginx"), "-p", name, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert any("start worker" in line for line in process.stderr)
                yield {"httpRoot": root, "httpUrlBase": f"http://127.0.0.1:{port}/files"}
            finally:
                process.terminate()


@pytest.mark.parametrize("behind_nginx", [False, True])
async def test_a_hostile_page_runs_no_script_and_makes_no_request(bench, browser, request, behind_nginx):
    site = await start(bench, **(request.getfixturevalue("nginx") if behind_nginx else {}))
    calls = []
    trap = await asyncio.start_server(lambda _, writer: (calls.append(1), writer.close()), "127.0.0.1", 0)
    away = f"http://127.0.0.1:{trap.sockets[0].getsockname()[1]}"
    tags = (
        f'</title></pre>"><script>window.ran=1</script><img src={away}/a.png onerror="window.ran=1">'
        f'<svg onload="window.ran=1"><iframe src="{away}"></iframe><style>@import "{away}";</style>'
        f'<link rel=prefetch href="{away}"><meta http-equiv=refresh content="0;{away}"><base href="{away}">'
    )
    Image.new("RGB", (1600, 90)).save(png := io.BytesIO(), "PNG")
    umask = os.umask(0o077)
    try:
        picture = await site.save(ALICE, "img", "png", png.getvalue())
        text = (
            f"{tags}\n\n![a]({away}/b.png) ![b]({away[5:]}/c.png) ![c]({site.base}/../d.png) ![{tags}](x:y)\n\n"
            f"[a](javascript:window.ran=1) [b](data:text/html,x)\n\n![Ours]({picture})\n\n{'w' * 300}\n\n"
            f"```{tags}\n{tags}\n```\n\n```html\n{tags}\n```\n\n|{' wide |' * 30}\n|{'-|' * 30}"
        )
        url = await site.publish(
            ALICE, Page("story", tags, text, tags + "?", tags, ["javascript:1", f"{away}/{tags}"], [tags])
        )
    finally:
        os.umask(umask)
    async with trap, await browser.new_page(viewport={"width": 360, "height": 700}) as page:
        requests = []
        page.on("request", lambda made: requests.append(made.url))
        await page.goto(url)
        assert requests == [url, picture]
        assert await page.evaluate("[window.ran, document.images[0].naturalWidth]") == [None, 1600]
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        assert await page.inner_text("figcaption") == "Ours"
        assert set(await page.evaluate("[...document.links].map(link => link.protocol)")) == {"http:"}
        paper = "getComputedStyle(document.documentElement).backgroundColor"
        light = await page.evaluate(paper)
        await page.emulate_media(color_scheme="dark")
        assert await page.evaluate(paper) != light

        # The policy alone would stop what got past the sanitiser.
        await page.evaluate(
            """source => new Promise(done => {
                document.body.append(Object.assign(document.createElement("script"), {text: "window.ran=1"}));
                Object.assign(new Image(), {onerror: done, src: source});
            })""",
            f"{away}/e.png",
        )
        assert await page.evaluate("window.ran") is None and not calls
        await page.locator("text=Raw").last.click()
        assert (await page.inner_text("body")).strip() == tags
