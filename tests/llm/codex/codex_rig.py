"""The real `codex app-server` on loopback, between a relay that records its frames and a stand-in Responses model."""

import asyncio
import json
import re
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import aiohttp
from aiohttp import web
from codex_cli_bin import bundled_codex_path

from chinwag.testing.service import Service, response
from chinwag.testing.stage import KEYS

CONFIG = """
model_provider = "standin"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, remote_plugin = false, apps = false, api_key_model_discovery = false }}
the_owners_own_typo = true

[mcp_servers.owners]
url = "{url}/mcp"

[model_providers.standin]
name = "standin"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
USAGE = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 7, "total_tokens": 107}
PATIENCE = 30


def says(text, **more):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **more}


def calls(tool, id="call_1", /, **arguments):
    return {"type": "function_call", "name": tool, "call_id": id, "arguments": json.dumps(arguments)}


def writes(tool, text):
    """A call to a tool that takes free text."""
    return {"type": "custom_tool_call", "name": tool, "call_id": "call_free", "input": text}


def stream(*events):
    events = [{"type": "response.created", "response": {"id": "r"}}, *events]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return response(body.encode(), headers={"Content-Type": "text/event-stream"})


def completed(*items):
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    return stream(*done, {"type": "response.completed", "response": {"id": "r", "usage": USAGE}})


def failed(code, message="detail"):
    return stream({"type": "response.failed", "response": {"id": "r", "error": {"code": code, "message": message}}})


class Rig:
    def __init__(self, home, upstream):
        self.home, self.upstream = home, upstream
        self._news = asyncio.Event()
        self.reset()

    def reset(self):
        self.script, self.requests, self.from_bot, self.from_server = [], [], [], []
        self.upstream.visits.clear()
        # Gives the frames that the bot gets in place of one of the server's.
        self.tamper = lambda message: [message]

    @classmethod
    @asynccontextmanager
    async def open(cls, home):
        async with AsyncExitStack() as stack:
            rig = cls(home, await stack.enter_async_context(Service()))
            rig.upstream.answer_with("/v1/responses", rig._respond)
            (home / "config.toml").write_text(CONFIG.format(url=rig.upstream.url))
            (home / "token").write_text(KEYS["CODEX_TOKEN"])
            (home / "skills/notes").mkdir(parents=True)
            (home / "skills/notes/SKILL.md").write_text("---\nname: notes\ndescription: Notes.\n---\nA private skill.")
            stack.push_async_callback(rig.stop)
            await rig.start()
            app = web.Application()
            app.router.add_get("/", rig._relay)
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            rig.relay_url = f"ws://127.0.0.1:{runner.addresses[0][1]}"
            yield rig

    async def start(self, url="ws://127.0.0.1:0"):
        # Anything that the server tried to fetch from elsewhere would end at the stand-in.
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), self.upstream.url) | {"NO_PROXY": "127.0.0.1"}
        self._process = await asyncio.create_subprocess_exec(
            *(bundled_codex_path(), "app-server", "--listen", url),
            *("--ws-auth", "capability-token", "--ws-token-file", self.home / "token"),
            env={"CODEX_HOME": str(self.home), "HOME": str(self.home), "PATH": "/usr/bin:/bin", **proxies},
            cwd=self.home,
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        async with asyncio.timeout(PATIENCE):
            while not (address := re.search(rb"ws://[\d.:]+", await self._process.stderr.readuntil())):
                pass
        self.url = address[0].decode()
        self._drain = asyncio.create_task(self._process.stderr.read())

    async def stop(self):
        self._process.kill()
        await self._process.wait()

    def will(self, *answers):
        """Each is an item, a list of items, an HTTP response, or an async function that gives one of those."""
        self.script += answers

    def sent(self, method):
        return [message["params"] for message in self.from_bot if message.get("method") == method]

    async def endings(self, number):
        """How that many turns ended, once they have."""

        def so_far():
            return [m["params"]["turn"]["status"] for m in self.from_server if m.get("method") == "turn/completed"]

        await self.until(lambda: len(so_far()) >= number)
        return so_far()

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self._news.clear()
                await self._news.wait()

    @property
    def offered(self):
        """The names of the tools in the model's last request, wherever they are in it."""

        def names(holder):
            return {name for t in holder.get("tools") or [] for name in names(t) or [t.get("name") or t["type"]]}

        return set().union(*map(names, [self.requests[-1], *self.requests[-1]["input"]]))

    @property
    def results(self):
        return [str(item["output"]) for item in self.requests[-1]["input"] if item["type"].endswith("_output")]

    @property
    def messages(self):
        said = [item for item in self.requests[-1]["input"] if item["type"] == "message"]
        return [(item["role"], item["content"][0]["text"]) for item in said]

    async def _respond(self, visit):
        self.requests.append(json.loads(visit.body))
        self._news.set()
        answer = self.script.pop(0) if self.script else says("Fine.")
        answer = await answer() if callable(answer) else answer
        if isinstance(answer, web.Response):
            return answer
        return completed(*(answer if isinstance(answer, list) else [answer]))

    async def _relay(self, request):
        from_bot, from_server, bot = self.from_bot, self.from_server, web.WebSocketResponse(max_msg_size=0)
        headers = {"Authorization": request.headers["Authorization"]}

        async def pump(source, sink, record, change):
            with suppress(ConnectionError):
                async for frame in source:
                    if frame.type is aiohttp.WSMsgType.TEXT:
                        record.append(frame.json())
                        self._news.set()
                        for message in change(frame.json()):
                            await sink.send_json(message)
            await sink.close()

        async with aiohttp.ClientSession() as session, session.ws_connect(self.url, headers=headers) as server:
            await bot.prepare(request)
            await asyncio.gather(
                pump(bot, server, from_bot, lambda message: [message]), pump(server, bot, from_server, self.tamper)
            )
        return bot
