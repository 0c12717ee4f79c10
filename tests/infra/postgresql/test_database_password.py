import pytest

from chinwag.infra.store.database import without_password

NAME = "plugins.LLM.databaseUrl"


async def test_nobody_is_shown_it_or_can_search_for_it_and_it_is_saved_whole(channel, stage):
    # The running bot doesn't use it, since it is read at the start.
    await channel.set_globally("databaseUrl", url := "postgresql://bot:kumquat%2F9@127.0.0.1:1/bot")
    assert await stage.command(f"config {NAME}") == (masked := "postgresql://bot:***@127.0.0.1:1/bot")
    assert "real password" in await stage.command(f"config {NAME} {masked}")
    for question in (f"@config {NAME}", "@config searchvalues bot:kum", "@searchvalues bot:kum"):
        said = str(await channel.whisper("alice", question))
        assert ("Error" in said, "kumquat" in said, "databaseUrl" in said) == (True, False, False)
    assert NAME in await stage.command("config searchvalues bot:kum")
    await stage.command("flush")
    assert f"{NAME}: {url}\n" in (stage.home / "chinwag.conf").read_text()
    assert "kumquat" not in stage.bot.output


@pytest.mark.parametrize(
    "form", ["postgresql://u:{}@h:5/d", "postgresql://u@h:5/d?password={}&sslmode=require", "postgresql://u@h:5/d"]
)
def test_only_the_password_is_hidden(form):
    assert without_password(form.format("a:b?c")) == form.format("***")
