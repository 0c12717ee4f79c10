import sqlite3
from contextlib import closing

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.infra.consent.aliases import MOST_ALIASES
from chinwag.infra.consent.optouts import OptOuts
from chinwag.infra.store.tables import opt_outs
from chinwag.testing.stage import BOT, Stage

FRAGILE = """
from supybot import callbacks

def count_up(text: str) -> int:
    "Reads a number."
    return int(text)

class Fragile(callbacks.Plugin):
    chinwag_tools = [count_up]

Class = Fragile
"""


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    """A bot of its own, since an opt-out changes what the whole network's bridge offers."""
    async with Stage.open(
        tmp_path_factory.mktemp("home"), {"enforceRateLimits": False, "logLevel": "WARNING"}
    ) as stage:
        for plugin in ("Seen", "Utilities", "URL"):
            assert "succeeded" in await stage.command(f"load {plugin}")
        yield stage


def said_by(nick, userhost="o@host", account="", network="net"):
    return Line(Place(network), Person(nick, userhost, account), "", Room(""))


def sent_to(model):
    return str([request.body for request in model.requests])


def files_with(stage, word):
    """Limnoria's own plugins keep what they keep."""
    files = [file for file in stage.home.rglob("*") if file.is_file() and not file.name.startswith(("Seen", "URL"))]
    return [file.name for file in files if word.encode() in file.read_bytes()]


async def test_lines_from_before_and_after_an_opt_out_reach_no_model(channel, model, stage):
    await channel.set(privacyOptInOnly=False)
    await channel.say("olga", "the release is earlycanary")
    await channel.say("pete", "the release is on friday")
    await channel.say("olga", "@privacy optout")
    await channel.say("olga", "the release is latecanary")
    await channel.say("olga", "chinwag: what is latecanary?")
    assert "friday" in str(await channel.use("pete", "recall", query="release"))
    assert "friday" in str(await channel.use("pete", "catchup", span="1h"))
    assert "canary" not in str([request.body for request in model.requests])
    assert not files_with(stage, "latecanary")


async def test_it_holds_from_the_very_next_line_and_for_somebody_who_is_ignored(channel, model, stage):
    await channel.set(privacyOptInOnly=False, ignore="ivan")
    for nick in ("nina", "ivan"):
        lines = ("@privacy optout", "the release is quickcanary")
        await channel.inject(*(f":{nick}!{nick}@fast PRIVMSG {channel.name} :{text}" for text in lines))
    await channel.say("pete", f"{BOT}: when is the release?")
    assert model.requests and "canary" not in sent_to(model)
    assert not files_with(stage, "quickcanary")


async def test_their_topic_reaches_no_model(channel, model, stage):
    async def topic_is_given():
        model.reset()
        await channel.use("pete", "irc_lookup", kind="topic")
        await channel.use("pete", "irc_lookup", kind="channels")
        return "topiccanary" in sent_to(model)

    async def set_topic(nick):
        client = await channel.person(nick)
        client.send("TOPIC", channel.name, "topiccanary")
        await client.settle(BOT)

    await set_topic("tina")
    assert await topic_is_given()
    await channel.say("tina", "@privacy optout")
    assert not await topic_is_given()
    await stage.command(f"channel part {channel.name}")
    await stage.command(f"admin join {channel.name}")
    await stage.server.until_joined(BOT, channel.name)
    assert not await topic_is_given()
    await set_topic("pete")
    assert await topic_is_given()


async def test_other_plugins_bring_their_lines_to_no_model_or_store(channel, model, stage):
    async def bridged(plugin, command, args):
        return str(await channel.use("pete", "run_limnoria_command", plugin=plugin, command=command, args=args))

    await channel.set(privacyOptInOnly=False, bridgeEnabled=True, bridgeAllowedPlugins="Misc Seen URL")
    await channel.say("sara", "@privacy optout")
    await channel.say("quinn", "plain words")
    assert "plugincanary" in str(await channel.say("sara", "@echo plugincanary"))
    (await channel.person("sara")).send("NICK", "sara2")
    await channel.say("sara", "see http://localhost/plugincanary")
    for command in ("@seen sara2", "@misc last --from sara2"):
        assert "plugincanary" in str(await channel.say("pete", command))
    assert "sara2 was last seen" in await bridged("Seen", "seen", "sara2")
    assert "withheld" in await bridged("Misc", "last", "--from sara2")
    assert "withheld" in await bridged("Seen", "any", "sara2")
    assert "opted out" in await bridged("URL", "last", "")
    assert "plain words" in await bridged("Misc", "last", "--from quinn")
    assert "plain words" in str(await channel.use("pete", "catchup", span="1h"))
    assert "canary" not in sent_to(model)
    assert not files_with(stage, "plugincanary")


async def test_replies_history_relays_and_chat_bring_them_to_no_model(channel, model, stage):
    await channel.set(privacyOptInOnly=False, relayNicks="relay")
    model.will_say("About answercanary.")
    await channel.say("rita", f"{BOT}: tell me of askedcanary")
    answer = next(line for line in (await channel.person("rita")).received if "answercanary" in line.params[-1])
    await channel.say("pete", "@recall askedcanary")
    await channel.say("rita", "@privacy optout")
    await channel.say("relay", "<remy> @privacy optout")
    await channel.say("relay", "<remy> relaycanary")
    await channel.say("relay", "<ruth> plain words")
    model.reset()
    assert await channel.say("pete", "is that so?", {"+draft/reply": answer.tags["msgid"]})
    assert await channel.say("pete", "@chat what did they say?")
    history = str(await channel.use("pete", "irc_lookup", kind="history"))
    assert "plain words" in history
    assert not any(word in sent_to(model) for word in ("answercanary", "relaycanary", "tell me of"))
    assert not files_with(stage, "relaycanary")


async def test_it_outlasts_a_restart_on_an_older_database_and_the_servers_history(channel, model, stage):
    await channel.set(privacyOptInOnly=False)
    await channel.say("pete", "@recall anything")
    await channel.say("vera", "@privacy optout")
    await stage.bot.stop()
    with closing(sqlite3.connect(stage.home / "data/chinwag.db")) as db, db:
        db.execute("DELETE FROM opt_outs")
    for nick, text in (("vera", "the egret is gapcanary"), ("pete", "the egret is white")):
        (await channel.person(nick)).say(channel.name, text)
    await stage.restart()
    await stage.server.until_joined(BOT, "#stage")
    await stage.command(f"admin join {channel.name}")
    await stage.server.until_joined(BOT, channel.name)
    assert "white" in str(await channel.use("pete", "recall", query="egret"))
    assert "opted out" in str(await channel.say("vera", f"{BOT}: gapcanary?"))
    assert "canary" not in sent_to(model)
    assert not files_with(stage, "gapcanary")


async def test_errors_leave_no_words_in_the_log(channel, model, stage):
    model.will_send({"error": {"message": "can't take my pin 739", "code": "bad_value"}}, 400)
    await channel.say("pete", f"{BOT}: my pin 739?")
    await channel.set_globally("logLevel", "INFO")
    assert "logcanary" in str(await channel.say("pete", "@names #logcanary"))
    await channel.say("pete", "@logcanary")
    log = (stage.home / "logs/messages.log").read_text() + stage.bot.output
    assert "HTTP 400 code=bad_value" in log and "names refused: ChinwagError at irc/" in log
    assert "pin 739" not in log and "logcanary" not in log


async def test_a_crash_is_logged_with_its_frames_and_without_its_words(channel, stage):
    (plugin := stage.home / "plugins/Fragile").mkdir(parents=True)
    (plugin / "__init__.py").write_text(FRAGILE)
    assert "succeeded" in await stage.command("load Fragile")
    await channel.set(tools="count_up")
    await channel.use("pete", "count_up", text="crashcanary")
    log = (stage.home / "logs/messages.log").read_text()
    assert "return int(text)" in log and "ValueError" in log and "crashcanary" not in log


async def test_it_works_over_budget_and_over_the_rate_limit(channel, model):
    await channel.set_globally("enforceRateLimits", True)
    await channel.set_globally("askUnregRateLimitCount", 1)
    await channel.set_globally("commandUnregRateLimitCount", 4)
    await channel.set_globally("budgetDailyPerPerson", "0.01")
    await channel.set_globally("modelPrices", "openai/scripted=1/call")
    await channel.say("walt", f"{BOT}: hello")
    assert "Rate limit" in str(await channel.say("walt", f"{BOT}: hello"))
    assert "Rate limit" in str([await channel.say("walt", "@names") for _ in range(5)])
    assert "You have opted out" in str(await channel.say("walt", "@privacy optout"))
    assert "seen_as=walt!" in " ".join(await channel.whisper("walt", "privacy export"))
    await channel.say("walt", "@privacy erase")
    assert "Erased" in str(await channel.say("walt", "@privacy erase confirm"))
    assert len(model.requests) == 1


async def test_a_task_from_before_reaches_no_model(bench):
    await bench.use("schedule_llm_task", when_natural="every hour", prompt="count my open PRs")
    await bench.engine.services.consent.people.add(said_by("alice", "", "alice"))
    bench.model.reset()
    assert "You have opted out" in str(await bench.skip(3700))
    assert bench.model.requests == []


async def test_a_host_stays_covered_through_any_number_of_nicks(bench):
    people = bench.engine.services.consent.people
    await people.add(said_by("olga", account="olga"))
    for number in range(MOST_ALIASES + 1):
        people.notice(said_by(f"olga{number}", account="olga"))
        assert people.has(said_by("guest"))
    assert not people.has(said_by("pete", account="pete"))


@pytest.mark.parametrize("nick", ["cloakfirst", "loginfirst"])
async def test_it_lasts_through_a_login_that_brings_a_cloak(channel, model, nick):
    old, new, says = f":{nick}!u@{nick}.isp", f":{nick}!u@user/{nick}", f"PRIVMSG {channel.name} :"
    changes = {
        "cloakfirst": (f"{old} CHGHOST u user/{nick}", f"@account={nick} {new} ACCOUNT {nick}"),
        "loginfirst": (f"{old} ACCOUNT {nick}", f"@account={nick} {old} CHGHOST u user/{nick}"),
    }
    await channel.inject(f"{old} {says}@privacy optout", *changes[nick])
    elsewhere = f"@account={nick} :other{nick}!u@elsewhere {says}"
    await channel.inject(f"{elsewhere}{BOT}: hello")
    assert model.requests == []
    await channel.inject(f"{elsewhere}@privacy optin")
    await channel.inject(f"{elsewhere}{BOT}: hello")
    assert len(model.requests) == 1


async def test_optin_says_so_where_it_cannot_undo(channel):
    mask = f"PRIVMSG {channel.name} :@privacy"
    await channel.inject(f"@account=una :una!una@shared {mask} optout")
    await channel.inject(f":una!una@shared {mask} optin")
    assert "You are still opted out" in channel.heard[-1]


async def test_bots_that_share_a_database_keep_each_others_choices(bench, tmp_path):
    async def started(name):
        people = OptOuts(bench.engine.services.database, bench.clock)
        await people.load(tmp_path / name)
        return people

    first, olga, pete = await started("first"), said_by("olga", network="one"), said_by("pete", network="two")
    await first.add(olga)
    second = await started("second")
    await first.remove(olga)
    await first.add(said_by("ivan", "i@host", network="one"))
    await second.add(pete)
    await started("second")
    assert {(row.network, row.person) for row in await bench.rows(opt_outs)} == {("one", "i@host"), ("two", "o@host")}


async def test_the_latest_choice_outlasts_an_older_database(bench):
    line, logged_out = (Line(Place("net"), Person("olga", "o@host", account), "", Room("")) for account in ("olga", ""))
    await bench.engine.services.consent.people.add(line)
    await bench.engine.services.consent.people.remove(logged_out)
    (row,) = await bench.rows(opt_outs)
    await bench.engine.services.database.run(lambda db: db.execute(opt_outs.delete()))
    await bench.start()
    assert bench.engine.services.consent.people.has(line) and bench.engine.services.consent.people.has(logged_out)
    await bench.engine.services.consent.people.remove(line)
    await bench.engine.services.database.run(lambda db: db.execute(opt_outs.insert(), row._asdict()))
    await bench.start()
    assert not bench.engine.services.consent.people.has(line)
