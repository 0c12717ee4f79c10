import asyncio
import os
import re
import signal
import stat
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT
from urllib.parse import urlsplit

import pytest

from chinwag.app.catalogue import COMMANDS, SETTINGS
from chinwag.core.errors import ChinwagError
from chinwag.llm.providers import KEY_VARIABLES
from chinwag.ops.smoke import template
from chinwag.ops.smoke.harness import Harness
from chinwag.runtime.api.feature import Example
from chinwag.testing.service import response
from chinwag.testing.stage import environment

ONLY_WORDS = [f"--set=plugins.{name}=False" for name in ("LLM", "Chat", "When")]


@pytest.fixture
def start(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "home").mkdir()

    def start(*arguments, **variables):
        variables = environment(CHINWAG_HOME=str(tmp_path / "home"), TMPDIR=str(tmp_path / "tmp"), **variables)
        command = sys.executable, "-m", "chinwag", "smoke", "--local", *arguments
        return asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=STDOUT, env=variables, cwd=tmp_path)

    yield start
    assert sorted(file.name for file in tmp_path.iterdir()) == ["home", "tmp"]
    assert not list((tmp_path / "tmp").iterdir())


async def ended(process):
    output = (await asyncio.wait_for(process.communicate(), 240))[0].decode()
    assert "Traceback" not in output, output
    return process.returncode, output


def child_of(process):
    return Path("/proc", Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0])


async def test_every_example_gets_its_answer(start, tmp_path):
    status, output = await ended(await start("--port=0", "--no-secrets"))
    assert status == 0, output
    examples = [command.name for command in COMMANDS if isinstance(command.smoke, Example)]
    assert re.findall(r"^<chinwagTest> @(\w+)", output, re.MULTILINE) == examples
    assert f"{len(examples)} as expected" in output and "API keys given to the bot: none." in output
    assert not list((tmp_path / "home").iterdir())


async def test_a_broken_service_fails_it_and_only_api_keys_reach_its_private_home(start, service, tmp_path):
    seen = {}

    def look_around(visit):
        (home,) = (tmp_path / "tmp").iterdir()
        seen["modes"] = [stat.S_IMODE(path.stat().st_mode) for path in (home, home / "chinwag.conf")]
        seen["config"] = (home / "chinwag.conf").read_text()
        seen["environment"] = (child_of(process) / "environ").read_text()
        seen["command"] = (child_of(process) / "cmdline").read_text()
        return response(b"", 500)

    service.answer_with("/words", look_around)
    (tmp_path / "home/chinwag.conf").write_text(
        "supybot.plugins.Chat.api_key: key-of-chat\nsupybot.plugins.Chat.history_service_token: withheld-1\n"
        "supybot.networks.net.password: withheld-2\n"
    )
    variables = dict.fromkeys(("CHINWAG_SASL_PASSWORD", "GITHUB_TOKEN", "PGPASSWORD", "OTHER_API_KEY"), "withheld-3")
    broken = f"--set=plugins.Words.datamuse_url={service.url}"
    process = await start(*ONLY_WORDS, broken, "--verbose", DATAMUSE_API_KEY="key-of-datamuse", **variables)
    status, output = await ended(process)

    assert status == 1
    assert "!! spell recieve (#smoke on smoke): expected /receive/" in output
    assert "5 commands: 4 as expected, 1 with another reply" in output
    assert "Datamuse answered HTTP 500" in output
    assert seen["modes"] == [0o700, 0o600]
    assert "key-of-chat" in seen["config"] and service.visits[0].query["k"] == "key-of-datamuse"
    assert seen["command"].startswith(sys.executable) and "key-of" not in seen["command"] + output
    assert "withheld" not in str(seen) and "CODEX_TOKEN" not in seen["environment"]


async def test_a_plugin_that_does_not_load_fails_it_at_once(start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    (folder / "sitecustomize.py").write_text("import sys; sys.modules['chinwag.hosts.limnoria.plugins.words'] = None")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    status, output = await ended(await start(*ONLY_WORDS, "--command=help help", PYTHONPATH=path))
    assert status == 1 and output.splitlines()[-1].startswith("Error: Failed to load Words"), output


async def test_a_signal_stops_the_bot_and_deletes_the_home(start, service):
    asked = asyncio.Event()

    async def hang(visit):
        asked.set()
        await asyncio.Event().wait()

    service.answer_with("/words", hang)
    process = await start(*ONLY_WORDS, f"--set=plugins.Words.datamuse_url={service.url}", "--command=spell recieve")
    await asyncio.wait_for(asked.wait(), 120)
    bot = child_of(process)
    process.send_signal(signal.SIGTERM)
    assert (await ended(process))[0] == 1
    assert not bot.exists()


def hosts(**options):
    harness = Harness(0, ["#smoke"], {}, **{"settings": (), "live": False, **options})
    values = harness.configuration("http://127.0.0.1:1/v1", "http://127.0.0.1:2")
    texts = (values.get(f"supybot.plugins.{s.plugin}.{s.name}", s.show(s.default)) for s in SETTINGS)
    return {urlsplit(url).hostname for text in texts for url in re.findall(r"\w+://\S+", text)}


def test_only_what_is_asked_for_is_beyond_loopback():
    assert hosts() == {"127.0.0.1"}
    assert hosts(settings=[("plugins.LLM.assistantModel", "anthropic/x")]) == {"127.0.0.1", "api.anthropic.com"}
    assert "api.open-meteo.com" in hosts(live=True)


def test_the_template_is_empty_of_secrets_and_has_a_slot_for_each_providers_key():
    assert template.keys_in(Path(template.__file__).with_suffix(".conf")) == {}
    assert {name for name in KEY_VARIABLES if name.endswith("_API_KEY")} <= set(template.SLOTS)


def test_keys_in_another_encoding_are_refused(tmp_path):
    (tmp_path / "keys").write_text("XAI_API_KEY=x", "utf-16")
    with pytest.raises(ChinwagError, match="not text in UTF-8"):
        template.keys_in(tmp_path / "keys")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_keys_are_read_as_people_write_them(tmp_path, encoding, end):
    lines = [
        "export XAI_API_KEY='x=1' # mine",
        "GEMINI_API_KEY=",
        ' openai_api_key = "o:2" ',
        "",
        "# BRAVE_API_KEY=old",
        "CODEX_TOKEN=t",
        "supybot.plugins.Chat.api_key: c",
        "supybot.plugins.Chat.api_key.#one: d",
    ]
    (tmp_path / "keys").write_bytes(end.join(lines).encode(encoding))
    found = template.keys_in(tmp_path / "keys")
    assert found == {"XAI_API_KEY": "x=1", "OPENAI_API_KEY": "o:2", "supybot.plugins.Chat.api_key": "c"}


def test_a_mangled_key_is_named_and_not_shown(tmp_path):
    (tmp_path / "keys").write_text("XAI_API_KEY=“curly”")
    with pytest.raises(ChinwagError, match=r"^XAI_API_KEY in \S+ holds characters that no key has\.$"):
        template.keys_in(tmp_path / "keys")
