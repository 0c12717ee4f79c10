"""Holds the running bot's registry to the released settings in `promised.txt`, and the manual to the declared ones."""

import re
from pathlib import Path
from typing import NamedTuple

from chinwag.app.catalogue import SETTINGS
from chinwag.testing.stage import BOT

DOCS = Path(__file__).parents[2] / "docs"


class Promise(NamedTuple):
    default: str
    scope: str
    private: bool


def read_promises():
    for line in Path(__file__).with_name("promised.txt").read_text().splitlines():
        if line.startswith("["):
            plugin, scope, *private = line.strip("[]").split()
        elif line and not line.startswith("#"):
            name, _, default = line.partition(" ")
            yield f"plugins.{plugin}.{name}", Promise(default, scope, bool(private))


PROMISED = dict(read_promises())
DECLARED = {f"plugins.{setting.plugin}.{setting.name}" for setting in SETTINGS}


async def answers(person, command):
    """The bot's answer to that command for each setting, asked in private."""
    person.received.clear()
    for name, promise in PROMISED.items():
        person.say(BOT, "@config " + command.format(name=name, default=promise.default.replace("\\", "\\\\") or "''"))
    await person.settle(BOT)
    said = [line.params[1] for line in person.received if line.command in ("PRIVMSG", "NOTICE")]
    return dict(zip(PROMISED, said[:-1], strict=True))


def test_no_promised_setting_is_gone():
    assert set(PROMISED) - DECLARED == set()


async def test_limnoria_gives_each_setting_its_default_scope_and_privacy(channel, stage):
    operator, user = await channel.person("opal"), f"opal{channel.name[5:]}"
    await channel.whisper("opal", f"@user register {user} a-test-password")
    await stage.command(f"channel capability add {channel.name} {user} op")
    defaults = await answers(operator, "default {name}")
    read = await answers(operator, "{name}")
    changed = await answers(operator, f'channel {channel.name} {{name}} "{{default}}"')
    await stage.command(f"user unregister {user}")

    def found(name):
        default, start = defaults[name], PROMISED[name].default
        if start.endswith("…") and default.startswith(start[:-1]):
            default = start
        # The tests' own settings, such as memoryEnabled False, are restrictions of the owner's.
        if "succeeded" in changed[name] or "Error: My owner has" in changed[name]:
            scope = "op"
        elif "owner capability" in changed[name]:
            scope = "channel"
        else:
            assert "not a channel-specific" in changed[name]
            scope = "network" if read[name].startswith("Global: ") else "global"
        return Promise("" if "empty message" in default else default, scope, "owner capability" in read[name])

    assert {name: found(name) for name in PROMISED} == PROMISED


def test_the_manual_names_no_setting_that_is_not_there():
    ours = re.compile(r"plugins\.(?:LLM|Chat|When|Words|Webhook)\.\w+")
    named = {name for page in DOCS.glob("*.md") for name in ours.findall(page.read_text())}
    assert named - DECLARED == {"plugins.LLM.NAME"}
