import asyncio
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from chinwag.app.catalogue import TABLES
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import Deletion, ReplyId
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.forget import forget
from chinwag.features.instruct import instruct, instructions
from chinwag.features.memory import changes
from chinwag.features.memory.command import memories as memories_command
from chinwag.features.memory.facts import FactOwner
from chinwag.features.memory.tables import memories
from chinwag.features.privacy.command import privacy
from chinwag.features.recall.archive import Archive
from chinwag.features.verse import dump
from chinwag.features.verse.atlas import publish
from chinwag.features.verse.records import Author
from chinwag.features.verse.world import world
from chinwag.infra.store import tables
from chinwag.ops.cli import main
from chinwag.runtime.api.call import Call
from chinwag.text.conversation.history_line import HistoryLine

HERE = Place("net", "#chan")
SETTINGS = {"httpUrlBase": "https://bot.example/llm", "verseEnabled": True, "enforceRateLimits": False}


def call(bench, nick):
    return Call(Line(HERE, Person(nick, "", nick), "", Room("chinwag")), bench.engine.services)


async def chinwag(bench, command, file):
    await bench.stop()
    options = [f"--set=plugins.LLM.databaseUrl={bench.database_url}"]
    given = [command, str(file), "--home", str(bench.home.root), *options]
    result = await asyncio.to_thread(CliRunner().invoke, main, given, catch_exceptions=False)
    assert result.exit_code == 0 and "not applied" not in result.output, result.output


async def back_up(bench, file):
    bench.home.prepare()
    bench.home.config.write_text("supybot.networks: net\n")
    await chinwag(bench, "backup", file)
    await bench.start(**SETTINGS)


async def erase(bench, nick):
    await bench.ask("erase", nick, privacy)
    await bench.ask("erase confirm", nick, privacy)


async def play(bench, nick, name):
    author = Author("test", "turn", nick, f"${nick}")
    await world(call(bench, nick)).write(author, lambda edit: edit.add_entity("avatar", name, person=f"${nick}"))


async def live(bench, nick, word):
    """Leaves the word in the context, an instruction, a memory, recall, a page, a verse and a dump of it."""
    theirs, services = call(bench, nick), bench.engine.services
    await bench.ask(word, nick)
    await bench.ask(word, nick, instruct)
    await changes.save(theirs, FactOwner.of(theirs.line), word, everywhere=False)
    await Archive(services.database, HERE).add([HistoryLine(1.0, key, nick, word) for key in (f"${nick}", f"{nick}!")])
    await services.site.save(theirs.line, "answer", "txt", word.encode())
    await play(bench, nick, word)
    (await world(theirs).read(lambda canon: dump.snapshot(canon, 1.0))).save(bench.home.data)


def files_with(bench, word):
    return [file.name for file in bench.home.data.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]


async def tables_with(bench, word):
    return {table.name for table in TABLES if word in str(await bench.rows(table))}


@pytest.fixture
async def file(bench, tmp_path_factory):
    """A backup that holds much of alice's and of bob's."""
    await bench.start(**SETTINGS)
    await live(bench, "alice", "qzxold")
    await live(bench, "bob", "bobword")
    await back_up(bench, file := tmp_path_factory.mktemp("backup") / "bot.zip")
    return file


@pytest.mark.databases("sqlite", "postgresql")
async def test_a_restore_erases_again_and_spares_what_is_stored_later(bench, file, request):
    await erase(bench, "alice")
    await bench.stop()
    if bench.database_url:
        request.getfixturevalue("cluster").emptied()
    else:
        (bench.home.data / "chinwag.db").write_text("ruined " * 999)
    await chinwag(bench, "restore", file)
    assert files_with(bench, "qzx") == files_with(bench, "alice") == []
    await bench.start(**SETTINGS)
    assert await tables_with(bench, "qzx") == await tables_with(bench, "alice") == set()
    assert {"instructions", "memories", "recall_lines", "verse_entities"} <= await tables_with(bench, "bobword")

    await bench.ask("be new", command=instruct)
    await back_up(bench, file)
    await chinwag(bench, "restore", file)
    await bench.start(**SETTINGS)
    assert await bench.ask("", command=instruct) == "Your instruction: be new"


@pytest.mark.databases("postgresql")
async def test_where_the_rows_are_kept_only_the_restored_files_are_erased(bench, file):
    await erase(bench, "alice")
    await bench.ask("be new", command=instruct)
    (bench.home.data / "erasures.json").unlink()  # As at another bot of the same database.
    bench.home.config.write_text(f"supybot.plugins.LLM.databaseUrl: {bench.database_url}\n")
    await chinwag(bench, "restore", file)
    assert files_with(bench, "qzx") == []
    assert {Path(name).suffix for name in files_with(bench, "bobword")} == {".txt", ".json"}
    await bench.start(**SETTINGS)
    assert await bench.ask("", command=instruct) == "Your instruction: be new"


async def test_a_restore_into_another_home_asks_the_first_one(bench, file):
    await erase(bench, "alice")
    bench.home = Home(file.parent / "new")
    await chinwag(bench, "restore", file)
    assert files_with(bench, "qzx") == [] != files_with(bench, "bobword")


async def test_an_older_database_that_is_put_back_by_hand_is_erased_at_the_start(bench, file):
    await bench.stop()
    shutil.copy(bench.home.data / "chinwag.db", file.parent)
    await bench.start(**SETTINGS)
    await erase(bench, "alice")
    await bench.stop()
    shutil.copy(file.parent / "chinwag.db", bench.home.data)
    await bench.start(**SETTINGS)
    await bench.ask()
    assert "qzx" not in bench.model.requests[-1].text
    assert files_with(bench, "qzx") == []


async def test_what_was_forgotten_deleted_or_cleared_stays_so(bench, file):
    alice = call(bench, "alice")
    await changes.save(alice, FactOwner.of(alice.line), "keeps bees", everywhere=False)
    await back_up(bench, file)
    await changes.delete(call(bench, "alice"), [1])
    await changes.clear(call(bench, "bob"))
    await bench.ask("clear", command=instruct)
    await bench.ask("", command=forget)
    await chinwag(bench, "restore", file)
    await bench.start(**SETTINGS)
    assert [row.text for row in await bench.rows(memories)] == ["keeps bees"]
    assert [row.text for row in await bench.rows(instructions)] == ["bobword"]
    assert {row.thread for row in await bench.rows(tables.context_lines)} == {"$bob"}


@pytest.mark.databases("sqlite", "postgresql")
async def test_redacted_lines_stay_gone_and_the_ids_of_answers_go_with_them(bench, tmp_path_factory, request):
    services, file = bench.engine.services, tmp_path_factory.mktemp("backup") / "bot.zip"
    for id, question, answer in (("q1", "qzxasked", "qzxanswer"), ("q2", "plain words", "qzxslip")):
        services.context.remember(replace(call(bench, "alice").line, msgid=id), question, answer)
        bench.engine.note_reply(ReplyId("net", f"reply-to-{id}", id))
    await Archive(services.database, HERE).add([HistoryLine(1.0, "$bob", "bob", "qzxold", msgid="old")])
    await services.redactions.sweep()
    await back_up(bench, file)
    for id in ("q1", "reply-to-q2", "old", "never-stored"):
        bench.engine.take_back(Deletion(HERE, id))
    await bench.engine.idle()
    await bench.engine.services.redactions.sweep()
    assert (len(await bench.rows(tables.erasures)), await bench.rows(tables.reply_ids)) == (3, [])
    await bench.stop()
    if bench.database_url:
        request.getfixturevalue("cluster").emptied()
    await chinwag(bench, "restore", file)
    await bench.start()
    assert (await tables_with(bench, "qzx"), await tables_with(bench, "plain words")) == (set(), {"context_lines"})


async def test_the_bot_does_not_start_without_being_able_to_read_the_record(bench):
    (bench.home.data / "erasures.json").write_text("[{")
    with pytest.raises(ChinwagError, match=r"erasures\.json"):
        await bench.start()


async def test_a_verse_page_is_taken_down_only_if_it_shows_the_person(bench):
    async def page(nick):
        return bench.engine.services.site.folder.path / (await publish(call(bench, nick))).rpartition("/")[2]

    await bench.start(**SETTINGS)
    await play(bench, "bob", "Old Fox")
    editor = Author("test", "turn", "carol", "$carol")
    await world(call(bench, "carol")).write(editor, lambda edit: edit.add_entity("place", "The Quay"))
    without_alice = await page("carol")
    await play(bench, "alice", "Wren <O'Hara>")
    with_alice = await page("carol")
    await erase(bench, "carol")
    assert without_alice.exists() and with_alice.exists()
    assert await tables_with(bench, "carol") == set()
    await erase(bench, "alice")
    assert without_alice.exists() and not with_alice.exists()


async def test_deleting_a_merged_memory_keeps_its_sources_from_coming_back(bench, file):
    alice = call(bench, "alice")
    for text in ("has a cat", "keeps bees", "has a dog"):
        await changes.save(alice, FactOwner.of(alice.line), text, everywhere=False)
    await back_up(bench, file)
    for merged in ("has a qzxold cat", "has a qzxold cat and a dog"):
        indices = [1, 3] if "dog" in merged else [1, 2]
        bench.model.will_say(json.dumps({"merge": [{"indices": indices, "text": merged}]}))
        assert "2 merged" in await bench.ask("cleanup", command=memories_command)
    (last,) = [row.id for row in await bench.rows(memories) if "dog" in row.text]
    await changes.delete(call(bench, "alice"), [last])
    await chinwag(bench, "restore", file)
    await bench.start(**SETTINGS)
    assert sorted(row.text for row in await bench.rows(memories)) == ["bobword", "keeps bees"]
