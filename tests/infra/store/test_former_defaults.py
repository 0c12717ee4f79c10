from kept_home import HOMES
from test_kept_homes import unpacked

from chinwag.testing.stage import BOT, Stage

FOLLOW_UPS = "config plugins.LLM.max_followups"


async def test_follow_ups_count_as_chosen_only_once_somebody_has_set_them(tmp_path):
    home = unpacked(HOMES / "0014.zip", tmp_path)
    assert "supybot.plugins.LLM.max_followups: 2\n" in (home / "chinwag.conf").read_text()
    async with Stage.open(home) as stage:
        await stage.command("config reload")
        assert (await stage.command(FOLLOW_UPS)).startswith("Global: auto;")
        await stage.command(f"{FOLLOW_UPS} 2")
        await stage.restart()
        await stage.server.until_joined(BOT, "#stage")
        assert (await stage.command(FOLLOW_UPS)).startswith("Global: 2;")
