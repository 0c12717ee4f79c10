import re

from chinwag.app.catalogue import SETTINGS
from chinwag.testing.model import ScriptedModel
from chinwag.testing.stage import options


async def test_a_test_bot_has_no_address_but_loopback_wherever_in_a_default_it_stands():
    async with ScriptedModel() as model:
        given = dict(option.removeprefix("--set=").split("=", 1) for option in options(model))
    values = [given.get(f"plugins.{s.plugin}.{s.name}", s.show(s.default)) for s in SETTINGS]
    assert set(re.findall(r"\w://([\w.-]+)", " ".join(values))) == {"127.0.0.1"}
