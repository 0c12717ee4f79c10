"""Limnoria behaves as it would without `hosts/limnoria/patches/shortcuts.py`."""

import pytest

NOW = "__import__('time').time()"


@pytest.fixture
async def value(stage):
    """What an expression gives inside the bot."""
    assert "succeeded" in await stage.command("load Debug")
    yield lambda expression: stage.command(f'debug eval "{expression}"')
    await stage.command("unload Debug")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("2027-03-30T12:00:01.250Z", "1806408001.25"),
        ("2027-3-30T12:00:01.5Z", "1806408001.5"),
    ],
)
async def test_the_servers_time_is_read(value, written, read):
    assert await value(f"ircmsgs.IrcMsg('@time={written} PING x').time") == read


async def test_names_compare_by_irc_case_however_often(value):
    names = "*map(ircmsgs.ircutils.IrcString, ('A[]', 'a{}')), 'A[]'"
    assert await value(f"[ircmsgs.ircutils.toLower(name) for name in ({names}) * 2] == ['a{{}}'] * 6") == "True"
    assert await value("ircmsgs.ircutils.toLower('A[]', 'ascii')") == "'a[]'"


async def test_labels_differ_and_fit_in_a_tag(value):
    labels = "{ircmsgs.ircutils.makeLabel() for _ in range(100)}"
    assert await value(f"sum(len(label) <= 64 for label in {labels})") == "100"


async def test_a_quiet_connection_is_still_pinged(stage, value):
    stage.server.received.clear()
    await value(f"setattr(irc.getRealIrc(), 'lastping', {NOW} - 1000)")
    await stage.server.until(lambda: any(line.command == "PING" for line in stage.server.received))


async def test_commands_that_are_not_a_plugins_own_methods_are_found(stage):
    for plugin in ("Aka", "Alias"):
        assert "succeeded" in await stage.command(f"load {plugin}")
        try:
            assert "succeeded" in await stage.command(f'{plugin} add salute "config nick"')
            assert await stage.command("salute") == "chinwag"
            assert "succeeded" in await stage.command(f"{plugin} remove salute")
        finally:
            await stage.command(f"unload {plugin}")
    assert "succeeded" in await stage.command("reset network plugins.LLM.runBy")
