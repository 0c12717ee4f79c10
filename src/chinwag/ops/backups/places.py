"""The settings that say where data lies. They stay with a home, and don't come with a backup.

Otherwise a trial restore into a second home would write over the first one's database and pages.
"""

import re
from pathlib import Path

from chinwag.core.setting import Settings
from chinwag.infra.store.database import database_path, database_url
from chinwag.infra.web.settings import root as http_root

SETTINGS = (database_path, database_url, http_root)


def of(settings: Settings) -> dict[str, str]:
    """Of a private one, only whether it is set."""
    values = {setting: settings.get(setting) for setting in SETTINGS}
    return {setting.name: "set" if setting.private and value else value for setting, value in values.items()}


def resettle(configuration: bytes, old_home: str, home: Path, settings: Settings) -> bytes:
    """A configuration file with these settings' values, and with its paths into the old home leading into this one."""
    inside = re.escape(_escaped(old_home)) + rb"(?=/(?:backup|conf|data|logs|plugins)(?![\w.-]))"
    configuration = re.sub(rb"(?<![\w./-])" + inside, lambda _: _escaped(str(home)), configuration)
    for setting in SETTINGS:
        name = f"supybot.plugins.{setting.plugin}.{setting.name}".encode()
        line = name + b": " + _escaped(setting.show(settings.get(setting)))
        before, *after = re.split(rb"(?im)^" + re.escape(name) + rb":(?:[^\\\n]|\\[\s\S])*", configuration)
        configuration = line.join([before, *after]) if after else b"%b\n%b\n" % (before, line)
    return configuration


def differences(backed_up: dict[str, str], settings: Settings) -> list[str]:
    return [
        f"{name} is {now or 'empty'} here, and was {then or 'empty'} in the backup. "
        f"To choose, restore with --set plugins.LLM.{name}=..."
        for name, now in of(settings).items()
        if (then := backed_up.get(name, "")) != now
    ]


def _escaped(text: str) -> bytes:
    return text.encode("unicode_escape")
