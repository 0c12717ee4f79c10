import asyncio
import json
import os
import time
from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import inspect

from chinwag.app.catalogue import TABLES, setting_named
from chinwag.app.home import Home
from chinwag.core.line import Place
from chinwag.features.verse import dump, loading
from chinwag.features.verse.canon import Canon
from chinwag.hosts.limnoria.config.saved import Saved
from chinwag.infra.store.configured import open_database, postgresql
from chinwag.ops.importers.vibebot.recurrence import from_rrule
from chinwag.ops.importers.vibebot.verse_names import channel_of
from chinwag.text import times

SOON = time.time() + 7200


def value(home, name, channel=""):
    return Saved(Home(home), ()).get(setting_named(f"plugins.{name}"), Place("AfterNET", channel) if channel else None)


def one_of_each(old, name="alice"):
    old.add("memories", nick=name, fact=f"{name} keeps bees", source_channel="#tavern")
    old.add("memory_candidates", nick=name, fact=f"{name} may fence", mentions=1, source_channel="#tavern")
    old.add("user_instructions", nick=name, instruction=f"{name} wants French")
    old.add("user_avatar_personas", nick=name, persona=f"{name} the tinker")
    old.add("user_timezones", nick=name, tz="Europe/Berlin")
    old.add("reminders", event_name=name, nick=name, account=name, channel="#tavern", message="tea", fire_at=SOON)
    old.add("usage", nick=name, channel="#tavern", command="ask", model="m", cost=0.5, prompt=f"{name} asked")
    old.add("nick_watches", network="AfterNET", nick="dave", requester=name, target="#tavern")
    verse = old.verses[0] if old.verses else old.verse()
    avatar = verse.add("entities", kind="avatar", name=name, summary=f"{name} the tinker")
    verse.add("avatar_link", entity_id=avatar, nick=name, account=name)


def everything(stored):
    tables = [name for (name,) in stored("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {table: stored(f"SELECT * FROM {table}") for table in tables}


def test_a_dry_run_tells_what_a_run_does_and_a_second_run_adds_nothing(old, home, run_import, stored, contents):
    one_of_each(old)
    old.configure("plugins.LLM.timeout: 45")
    assert (old.folder / "data" / "LLM.db-wal").stat().st_size
    source = contents(old.folder)

    foretold = run_import("vibebot", old.folder, "--dry-run")
    assert not home.exists()
    done = run_import("vibebot", old.folder)
    assert "memories: 1" in done
    assert foretold == done.replace("Imported:", "Would import:") + " This was a dry run: nothing has changed."

    files = contents(home)
    assert "Nothing new to import." in run_import("vibebot", old.folder, "--dry-run")
    assert contents(home) == files
    rows = everything(stored)
    assert "Nothing new to import." in run_import("vibebot", old.folder)
    assert everything(stored) == rows
    assert contents(home)[home / "chinwag.conf"] == files[home / "chinwag.conf"]
    assert contents(old.folder) == source

    old.add("memories", nick="alice", fact="Has a new hive", source_channel="#tavern")
    assert "Imported: memories: 1 The same here" in run_import("vibebot", old.folder)


def test_a_stopped_bots_read_only_folder_is_not_written_to(old, run_import, contents):
    one_of_each(old)
    old.close()
    paths = [old.folder, *old.folder.rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    # Root ignores the modes, but a folder's time still shows any file that came and went.
    for path in paths:
        os.utime(path, (1, 1))
    before = contents(old.folder)
    assert "verses: 1" in run_import("vibebot", old.folder)
    assert contents(old.folder) == before
    assert {path.stat().st_mtime for path in paths} == {1}


@pytest.mark.databases("postgresql")
def test_it_imports_into_postgresql(old, run_import, database_url):
    def look(query):
        with closing(postgresql(database_url)) as database:
            return asyncio.run(database.run(query))

    one_of_each(old)
    arguments = "vibebot", old.folder, f"--set=plugins.LLM.databaseUrl={database_url}"
    tables = look(lambda db: inspect(db).get_table_names())
    assert "memories: 1" in run_import(*arguments, "--dry-run")
    assert look(lambda db: inspect(db).get_table_names()) == tables
    assert "Imported:" in run_import(*arguments)
    assert look(lambda db: db.exec_driver_sql("SELECT text FROM memories").all()) == [("alice keeps bees",)]
    for more in (["--dry-run"], []):
        assert "Nothing new to import." in run_import(*arguments, *more)


def test_nothing_of_somebody_who_has_opted_out_comes_in_even_after_they_opt_in(old, home, run_import, stored):
    for name in ("alice", "carol", "erin"):
        one_of_each(old, name)
    choices = [("$carol", []), ("e@host", ["erin!", "e@host"])]
    entries = [{"network": "AfterNET", "person": who, "at": 1, "aliases": aliases} for who, aliases in choices]
    (home / "data").mkdir(parents=True)
    (home / "data" / "opt-outs.json").write_text(json.dumps(entries))

    report = run_import("vibebot", old.folder)
    assert "memories (2): their owners have opted out." in report
    (home / "data" / "opt-outs.json").unlink()
    stored("DELETE FROM opt_outs")
    run_import("vibebot", old.folder)

    kept = str(everything(stored))
    assert [name in kept + report for name in ("alice", "carol", "erin")] == [True, False, False]
    assert stored("SELECT sum(cost) FROM usage") == [(1.5,)]
    assert "asked" not in str(stored("SELECT * FROM usage"))


def test_what_a_person_has_here_stays(old, run_import, stored):
    run_import("vibebot", old.folder)
    stored("INSERT INTO instructions VALUES ('AfterNET', '$alice', '', 'be brief')")
    one_of_each(old)
    old.add("memories", nick="ALICE", fact="Alice keeps bees!", source_channel="#TAVERN")
    report = run_import("vibebot", old.folder)
    assert "instructions (1): the person has one here already. alice" in report
    assert "memories (1): the person has the same fact there already. #2" in report
    assert stored("SELECT text FROM instructions") == [("be brief",)]


def test_settings_keep_their_places_and_no_secret_is_printed(old, home, run_import):
    home.mkdir()
    (home / "chinwag.conf").write_text("supybot.plugins.LLM.timeout: 99\nsupybot.plugins.LLM.drawTimeout: 120")
    old.configure(
        "networks.AfterNET.sasl.password: hunter2-sasl",
        "plugins.Chat.api_key: hunter2-chat",
        "plugins.LLM.askApiKey: hunter2-ask",
        "plugins.LLM.apiBase: https://me:hunter2-url@example.org",
        "plugins.LLM.databasePath: data/LLM.db",
        "plugins.LLM.timeout: 45",
        "plugins.LLM.drawTimeout: 200",
        "plugins.LLM.auroraEnabled: True",
        "plugins.LLM.skipAutoWhoOnJoin: True",
        "plugins.LLM.askModel: xai/grok",
        "plugins.LLM.contextTrackAllMessages.#open: True",
        "plugins.LLM.memoryEnabled: False",
        "plugins.LLM.memoryEnabled.\\:afternet.#a\\.b: True",
        "plugins.LLM.memoryEnabled.\\:gone.#c: True",
        "plugins.LLM.verseTriggerRegex: \\\\bsaga\\\\b",
        "plugins.Karma: True",
        "capabilities: -owner -admin -trusted -llm.draw",
    )
    report = run_import("vibebot", old.folder)
    assert "hunter2" not in report
    for said in (
        "has a value of its own, which stays. plugins.LLM.timeout",
        "keys come from the environment, one variable for each provider. plugins.LLM.askApiKey",
        "apiBase must be an http",
        "chinwag has no aurora. plugins.LLM.auroraEnabled",
        "chinwag has no such setting. plugins.LLM.skipAutoWhoOnJoin",
        "no network or channel of this bot's. plugins.LLM.memoryEnabled.:gone.#c",
        "other plugins (1)",
    ):
        assert said in report
    expected = {"timeout": 99, "drawTimeout": 200, "databasePath": "", "assistantModel": "xai/grok"}
    assert {name: value(home, f"LLM.{name}") for name in expected} == expected
    assert value(home, "LLM.verseTriggerRegex") == r"\bsaga\b"
    assert value(home, "Chat.api_key") == "hunter2-chat"
    assert [value(home, "LLM.memoryEnabled", channel) for channel in ("#a.b", "#c")] == [True, False]
    assert [value(home, "LLM.privacyOptInOnly", channel) for channel in ("#open", "#c")] == [False, True]
    assert "-llm.draw" in Saved(Home(home), ()).words("capabilities")
    assert (home / "chinwag.conf").stat().st_mode & 0o077 == 0

    with (home / "chinwag.conf").open("a") as file:
        file.write("supybot.plugins.LLM.drawTimeout: 120\n")
    run_import("vibebot", old.folder)
    assert value(home, "LLM.drawTimeout") == 120


def test_a_network_that_the_home_has_keeps_its_name_and_servers(old, home, run_import, stored):
    home.mkdir()
    own = "supybot.networks: ours\nsupybot.networks.ours.servers: IRC.example.org:7000\n"
    (home / "chinwag.conf").write_text(own)
    (old.folder / "conf").mkdir()
    (old.folder / "conf" / "users.conf").write_text("user 1\n  name chief\n  nicks AfterNET boss\n\n")
    old.configure("networks.AfterNET.password: hunter2", "plugins.LLM.verseEnabled.\\:AfterNET.#tavern: True")
    one_of_each(old)
    run_import("vibebot", old.folder)
    assert (home / "chinwag.conf").read_text().split() == [
        *own.split(),
        "supybot.plugins.LLM.verseEnabled.\\:ours.#tavern:",
        "True",
    ]
    assert stored("SELECT network FROM memories UNION SELECT network FROM nick_watches") == [("ours",)]
    assert "nicks ours boss" in (home / "conf" / "users.conf").read_text()


def test_of_several_networks_one_must_be_named(old, home, run_import, stored):
    old.configure("networks: AfterNET libera", "networks.libera.servers: irc.example.net:6697")
    one_of_each(old)
    assert "--network: one of AfterNET, libera" in run_import("vibebot", old.folder, status=2)
    assert "Neither bot has a network x" in run_import("vibebot", old.folder, "--network", "x", status=2)
    assert not home.exists()
    old.configure("networks: AfterNET libera bare", "networks.libera.servers: irc.example.net:6697")
    assert "no servers for it. bare" in run_import("vibebot", old.folder, "--network", "LIBERA")
    assert stored("SELECT network FROM memories UNION ALL SELECT network FROM nick_watches") == [
        ("libera",),
        ("AfterNET",),
    ]


@pytest.mark.parametrize("path", ["bot.conf", "data", "data/LLM.db"])
def test_any_of_the_bots_paths_finds_the_rest(old, run_import, path):
    one_of_each(old)
    report = run_import("vibebot", old.folder / path, "--dry-run")
    assert all(f"{kind}: 1" in report for kind in ("networks", "verses", "memories"))


def test_the_plugin_chats_configuration_needs_no_database(tmp_path, home, run_import):
    lines = (
        "\ufeff",
        "# A comment",
        "supybot.plugins.Chat.passive_mode: smart",
        "supybot.plugins.Chat.join_string:  | ",
    )
    (tmp_path / "chat.conf").write_bytes("\r\n".join(lines).encode())
    report = run_import("vibebot", tmp_path / "chat.conf")
    assert "settings: 2" in report
    assert "with the embedded model" in report
    assert (value(home, "Chat.passive_mode"), value(home, "Chat.join_string")) == ("smart", " | ")


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("LLM.db", b"not a database at all, but long enough" * 9, "file is not a database"),
        ("LLM.db", b"", "isn't VibeBot's LLM.db"),
        ("bot.conf", b"supybot.networks.x.password=hunter2\n", "starts with supybot.networks.x.password."),
        ("bot.conf", b"hunter2\n", "each line must be 'name: value'"),
        ("bot.conf", b"supybot.nick: caf\xe9\n", "isn't UTF-8"),
        ("bot.conf", b"supybot.nick: wag\n", "has no LLM.db"),
        ("bot.conf", b"supybot.plugins.LLM.databasePath: /gone/mine.db\n", "/gone/mine.db, which is not there"),
    ],
)
def test_a_source_that_cant_be_read_is_refused_before_the_home_is_made(
    tmp_path, home, run_import, name, data, complaint
):
    (tmp_path / name).write_bytes(data)
    report = run_import("vibebot", tmp_path / name, status=1)
    assert complaint in report
    assert "hunter2" not in report
    assert not home.exists()


def test_an_old_version_and_damaged_rows_cost_only_those_rows(old, run_import, stored):
    for column in ("action_prompt", "account", "recurrence_seconds", "recurrence_rrule", "watch_mode"):
        old.db.execute(f"ALTER TABLE reminders DROP COLUMN {column}")
    old.db.executescript("DROP TABLE nick_watches; CREATE TABLE novelties (x); INSERT INTO novelties VALUES (1)")
    old.add("reminders", nick="bob", channel="#tavern", message="one\r\nQUIT\0", fire_at=SOON)
    old.add("reminders", nick="bob", channel="#tavern", message="two", fire_at="tomorrow")
    old.add("memories", nick="Al[ice]", fact=b"caf\xe9", source_channel="#Tav[ern]")
    old.add("memories", nick="alice", fact=None)
    old.add("user_timezones", nick="alice", tz="Mars/Olympus")
    old.add("usage", nick="!guest", channel="vibebot", model="m", prompt_tokens=5, cost=0.0)
    old.add("pending_tasks", task_type="animate")
    report = run_import("vibebot", old.folder)
    for said in (
        "its fire_at is damaged. #2",
        "its fact is empty. #2",
        "there is no such zone. alice",
        "rows of novelties (1): chinwag doesn't know this table.",
        "rows of pending_tasks (1)",
    ):
        assert said in report
    assert [json.loads(payload)["text"] for (payload,) in stored("SELECT payload FROM jobs")] == ["one QUIT"]
    assert stored("SELECT place, person, text FROM memories") == [("#tav{ern}", "$al{ice}", "caf\ufffd")]
    assert stored("SELECT place, person, nick, cost FROM usage") == [("", "", "", None)]


def test_reminders_keep_their_kind_place_and_repeats(old, run_import, stored):
    def remind(message, **row):
        hers = {"nick": "alice", "account": "alice", "channel": "#tavern", "fire_at": SOON}
        old.add("reminders", **hers | {"event_name": message, "message": message} | row)

    remind("no matter", action_prompt="act")
    remind("no matter either", action_prompt="watch", watch_mode=1, recurrence_seconds=600)
    remind("odd", recurrence_rrule="FREQ=YEARLY;BYWEEKNO=20")
    remind("stranger's secret", account=None, channel="vibebot")
    remind("stranger's series", account=None, recurrence_seconds=600)
    remind("stale", fire_at=1000.0)
    remind("stale series", fire_at=1000.0, recurrence_seconds=86400)
    row = {"creator_nick": "bob", "network": "afternet", "channel": "#tavern", "fire_at": SOON, "prompt": "task"}
    old.add("scheduled_llm_tasks", **row, reply_target="bob", wire_msg="@a=b :bob!b@host PRIVMSG #tavern :hi")
    report = run_import("vibebot", old.folder)
    for said in ("fires once more. #3", "has the nick now. #4", "cancel its repeats. #5", "30 days late. #6"):
        assert said in report
    found = [(*row[:2], json.loads(row[2])) for row in stored("SELECT place, person, payload FROM jobs ORDER BY id")]
    assert [(place, person, e["text"], e["mode"], e["per_hour"], e["set_in"]) for place, person, e in found] == [
        ("#tavern", "$alice", "act", "auto", 0, "#tavern"),
        ("#tavern", "$alice", "watch", "watch", 6, "#tavern"),
        ("#tavern", "$alice", "odd", "plain", 0, "#tavern"),
        ("#tavern", "$alice", "stale series", "plain", 1, "#tavern"),
        ("", "bob!b@host", "task", "task", 0, "#tavern"),
    ]
    assert stored("SELECT min(due) FROM jobs")[0][0] > SOON - 7200


@pytest.mark.parametrize(
    ("rule", "following"),
    [
        # From Friday 27 March 2026 at 09:00 in Berlin, two days before its clocks change.
        ("FREQ=DAILY", "03-28 09:00, 03-29 09:00, 03-30 09:00"),
        ("rrule:freq=weekly;byday=mo,fr;byhour=9;byminute=0;", "03-30 09:00, 04-03 09:00, 04-06 09:00"),
        ("FREQ=WEEKLY;INTERVAL=2", "04-10 09:00, 04-24 09:00, 05-08 09:00"),
        ("FREQ=DAILY;BYHOUR=9,17;BYMINUTE=0", "03-27 17:00, 03-28 09:00, 03-28 17:00"),
        ("FREQ=HOURLY;INTERVAL=2", "03-27 11:00, 03-27 13:00, 03-27 15:00"),
        ("FREQ=HOURLY;BYHOUR=9,10;BYDAY=FR", "03-27 10:00, 04-03 09:00, 04-03 10:00"),
        ("FREQ=MONTHLY", "04-27 09:00, 05-27 09:00, 06-27 09:00"),
        ("FREQ=MONTHLY;BYDAY=-1FR", "04-24 09:00, 05-29 09:00, 06-26 09:00"),
        ("FREQ=MONTHLY;BYDAY=FR;BYSETPOS=4", "04-24 09:00, 05-22 09:00, 06-26 09:00"),
        ("FREQ=YEARLY", "03-27 09:00, 03-27 09:00, 03-27 09:00"),
        ("FREQ=DAILY;COUNT=3", "03-28 09:00"),
        ("FREQ=DAILY;UNTIL=20260329", "03-28 09:00, 03-29 09:00"),
        ("FREQ=DAILY;UNTIL=20260329T060000Z", "03-28 09:00"),
        *(
            (rule, None)
            for rule in ("", "FREQ=OFTEN", "FREQ=SECONDLY", "FREQ=DAILY;INTERVAL=0", "FREQ=DAILY;BYHOUR=25")
        ),
        *(
            (f"FREQ={rule}", None)
            for rule in ("DAILY;BYMONTHDAY=1", "MONTHLY;BYDAY=MO,TU;BYSETPOS=1", "YEARLY;BYDAY=MO")
        ),
    ],
)
def test_an_rrule_keeps_its_times_or_is_refused(rule, following):
    at = datetime(2026, 3, 27, 9, tzinfo=ZoneInfo("Europe/Berlin"))
    ours, found = from_rrule(rule, at, position=2), []
    while ours and len(found) < 3 and (at := times.following(ours, at.astimezone(UTC))):
        found.append(f"{at:%m-%d %H:%M}")
    assert (", ".join(found) if ours else None) == following


@pytest.mark.parametrize("channel", ["#tavern", "##c++", "#a_b.c", "#{x}"])
def test_a_verses_channel_is_found_from_its_files_name(old, channel):
    assert channel_of(old.verse(channel).file.stem, []) == channel


def test_a_verse_is_mended_to_what_our_own_dumps_allow(old, home, run_import):
    verse = old.verse("#café")
    inn = verse.add("entities", kind="place", name="Inn", summary="x" * 2500)
    twin, player, guest = (
        verse.add("entities", kind=kind, name=name)
        for kind, name in (("npc", "Bob"), ("avatar", "bob!"), ("avatar", "#G"))
    )
    verse.add("entities", kind="dragon", name="Smaug")
    verse.add("avatar_link", entity_id=player, nick="\0stale:3", account="Bob")
    verse.add("avatar_link", entity_id=guest, nick="G")
    for id, key, text in ((player, "location", "inn"), (twin, "location", "Atlantis"), (twin, "last_seen_ts", "5.5")):
        verse.add("attributes", entity_id=id, key=key, value=text)
    for target in (inn, inn, 99):
        verse.add("relations", from_id=twin, to_id=target, kind="owns", note="")
    verse.add("events", summary="A\nbrawl", entity_ids="[2, 99", source="loom")
    verse.add("event_actor", event_id=1, entity_id=twin)
    verse.add("proposals", op="add_event")
    old.verse("#broken").db.execute("DROP TABLE entities")
    assert "Name the channel with --channel. _caf__" in run_import("vibebot", old.folder)

    report = run_import("vibebot", old.folder, "--channel", "#Café")
    for said in (
        "cut at 2,000 characters. entity #1",
        "its kind is unknown. #5",
        "so this one is retired. entity #4",
        "the verse has no such place. entity #2",
        "so a number was added. entity #2",
        "an earlier one says the same. #2",
        "one of its entities is gone. #3",
        "proposals in #café (1)",
        "it isn't a verse's database. _broken_",
    ):
        assert said in report
    with closing(open_database(Saved(Home(home), ()), home / "data", TABLES)) as database:
        data = asyncio.run(database.run(lambda db: dump.snapshot(Canon(db, "AfterNET", "#café"), 0))).encode()
    assert loading.parse(data).contents.counters["entity"] == 4
    document = json.loads(data)
    assert [(e["name"], e["active"], e["person"], e["attributes"]) for e in document["entities"]] == [
        ("Inn", True, "", {}),
        ("Bob 2", True, "", {}),
        ("bob!", True, "$bob", {"location": "1"}),
        ("G", False, "", {}),
    ]
    assert document["entities"][1]["seen"] == 5.5
    assert [(e["summary"], e["source"], e["entities"]) for e in document["events"]] == [("A brawl", "llm", [2])]


def test_a_channels_own_verse_is_not_replaced(old, run_import, stored):
    one_of_each(old)
    run_import("vibebot", old.folder)
    stored("DELETE FROM imported")
    old.verses[0].add("entities", kind="npc", name="Miller")
    assert "the channel has a verse here" in run_import("vibebot", old.folder)
    assert stored("SELECT name FROM verse_entities") == [("alice",)]


def test_a_series_that_fired_at_the_old_bot_is_neither_doubled_nor_brought_back(old, run_import, stored):
    hers = {"nick": "alice", "account": "alice", "channel": "#tavern", "fire_at": SOON, "recurrence_seconds": 3600}
    for message in ("tea", "stretch"):
        old.add("reminders", **hers, event_name=message, message=message, chain_position=2)
    assert "reminders: 2" in run_import("vibebot", old.folder)
    stored("DELETE FROM jobs WHERE payload LIKE '%stretch%'")
    old.db.execute("UPDATE reminders SET id = id + 2, event_name = id, chain_position = 3")
    old.add("reminders", **hers, event_name="new", message="water", chain_position=1)
    assert "same owner, place and rule. #3, #4" in run_import("vibebot", old.folder)
    assert [json.loads(row[0])["text"] for row in stored("SELECT payload FROM jobs ORDER BY id")] == ["tea", "water"]


def test_what_the_old_bot_changed_after_an_import_is_listed(old, run_import):
    one_of_each(old)
    (old.folder / "conf").mkdir()
    (users := old.folder / "conf" / "users.conf").write_text("user 1\n  name chief\n\n")
    run_import("vibebot", old.folder)
    assert "changes to" not in run_import("vibebot", old.folder)
    old.db.execute("UPDATE user_instructions SET instruction = 'be brief', updated_at = updated_at + 1")
    old.verses[0].add("events", summary="A brawl")
    users.write_text("user 1\n  name boss\n\n")
    report = run_import("vibebot", old.folder)
    assert all(f"changes to {kind}" in report for kind in ("instructions (1)", "verses (1)", "files of users"))
    assert "changes to personas" not in report


def test_a_home_on_another_network_is_asked_whether_it_is_the_same(old, home, run_import, stored):
    home.mkdir()
    (home / "chinwag.conf").write_text("supybot.networks: ours\nsupybot.networks.ours.servers: eu.example.org:6697\n")
    one_of_each(old)
    run_import("vibebot", old.folder, "--network", "ours")
    stored("DELETE FROM memories")
    assert "--network: one of AfterNET, ours" in run_import("vibebot", old.folder, status=2)
    assert stored("SELECT * FROM memories") == []


def test_data_that_comes_before_the_configuration_is_under_its_network(old, home, run_import, stored):
    one_of_each(old)
    (old.folder / "bot.conf").unlink()
    run_import("vibebot", old.folder)
    old.configure()
    run_import("vibebot", old.folder)
    assert stored("SELECT network FROM memories") == [tuple(Saved(Home(home), ()).words("networks"))]


def test_a_damaged_page_is_found_before_the_home_is_made(old, home, run_import):
    one_of_each(old)
    [(page, size)] = old.db.execute(
        "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'usage'"
    )
    old.close()
    with old.file.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "LLM.db is damaged. If it is a copy" in run_import("vibebot", old.folder, status=1)
    assert not home.exists()


def test_limnorias_changed_settings_and_what_would_break_are_named(old, home, run_import):
    old.configure(
        "networks.AfterNET.certfile: certs/bot.pem",
        "servers.http.publicUrl: https://bot.example/",
        "plugins.LLM.assistantModel: claude-haiku-5-5",
        "plugins.LLM.imageModel: vertex_ai/imagen",
    )
    with (old.folder / "bot.conf").open("a") as file:
        for name, default, text in (
            ("protocols.http.proxy", "", "me:hunter2@proxy"),
            ("abuse.flood.command.maximum", "12", "3"),
            ("protocols.irc.throttleTime", "1", "1.0"),
            ("log.format", "one\n# two", "one two"),
        ):
            file.write(f"###\n# Help.\n#\n# Default value: {default}\n###\nsupybot.{name}: {text}\n\n")
    report = run_import("vibebot", old.folder)
    assert "hunter2" not in report
    for said in (
        "Limnoria's settings (2)",
        "protocols.http.proxy, abuse.flood.command.maximum",
        "certfile of AfterNET names a file in the old bot's folder",
        "serves /llm/ at httpListen",
        "imageModel names a provider that chinwag lacks",
    ):
        assert said in report
    assert value(home, "LLM.assistantModel") == "anthropic/claude-haiku-5-5"
