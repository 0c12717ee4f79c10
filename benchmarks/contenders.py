"""How the benchmark starts each bot: chinwag with its default tools, and the plugins in `peer_plugins`."""

import os
import shutil
import socket
from pathlib import Path

from chinwag.testing.bot import BotProcess
from chinwag.testing.stage import BOT, environment, options

# A priced model, so that the price table is loaded, and limits that let one person ask 300 times.
SETTINGS = {
    "assistantModel": "gpt-4o-mini",
    "maxConcurrentLLMCalls": 256,
    "askUnregRateLimitCount": 0,
    "botLoopReplyLimit": 0,
    # These are the defaults, which `options` turns off.
    "memoryEnabled": True,
    "recallByMeaning": True,
}
PLUGINS = Path(__file__).with_name("peer_plugins")


def chinwag(home, server, model, channels, _peers):
    # Port 0 would also turn on links, and the tools that need them.
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings = SETTINGS | {"httpListen": f"127.0.0.1:{free.getsockname()[1]}"}
    given = ["--server", server.url, "--channel", ",".join(channels), *options(model, settings)]
    # No real bot has the tests' own plugin, which Limnoria would show every line.
    return BotProcess.run(home, given, environment(HF_HUB_OFFLINE="1", CHINWAG_EXTRA_PLUGIN=""))


def sopel(home, server, model, channels, peers):
    config = f"""[core]
nick = {BOT}
owner = nobody
host = 127.0.0.1
port = {server.port}
use_ssl = false
homedir = {home}
extra = {home}/plugins
enable = sopel_ask
flood_burst_lines = 1000000
channels =
""" + "".join(f'    "{channel}"\n' for channel in channels)
    return _peer(home, model, config, [peers / "bin/sopel", "start", "--config-dir", home, "--config"])


def limnoria(home, server, model, channels, peers):
    values = {
        "nick": BOT,
        "networks": "local",
        "networks.local.servers": f"127.0.0.1:{server.port}",
        "networks.local.ssl": False,
        "networks.local.channels": " ".join(channels),
        "directories.plugins": home / "plugins",
        "plugins": "Ask",
        "plugins.Ask": True,
        "protocols.irc.throttleTime": 0,
        # A thread's reply waits for the next turn of Limnoria's loop, by default for up to a second.
        "drivers.poll": 0.001,
        "abuse.flood.command": False,
        **{f"directories.{name}": home / name for name in ("conf", "data", "data.tmp", "data.web", "log", "backup")},
    }
    config = "".join(f"supybot.{name}: {value}\n" for name, value in values.items())
    return _peer(home, model, config, [peers / "bin/limnoria"])


def _peer(home, model, config, command):
    shutil.copytree(PLUGINS, home / "plugins", dirs_exist_ok=True)
    (file := home / "bot.cfg").write_text(config)
    if os.getuid() == 0:  # Neither is meant to run as root.
        for path in [home, *home.rglob("*")]:
            shutil.chown(path, "nobody")
        command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
    command = ["env", f"--chdir={home}", *command, file]
    return BotProcess([str(part) for part in command], environment(OPENAI_BASE_URL=model.url, HOME=str(home)))
