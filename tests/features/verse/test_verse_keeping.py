import itertools
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from quick_sql import create_engine
from sqlalchemy import select

from chinwag.app.catalogue import TABLES
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Place
from chinwag.features.verse import dump, loading, undoing
from chinwag.features.verse.canon import Canon
from chinwag.features.verse.editing import VERBS, canon, perform, versedit
from chinwag.features.verse.editor import Editor
from chinwag.features.verse.keeping import versedump, versepurge
from chinwag.features.verse.play.commands import verse as verse_command
from chinwag.features.verse.records import Author, Entity, Event, Relation, folded, mentions
from chinwag.features.verse.tables import verse_actors, verse_counters, verse_names, verse_terms
from chinwag.features.verse.world import World
from chinwag.infra.store.sqlite import Sqlite
from chinwag.ops.cli import main
from chinwag.testing.bot import FREE_PORT

SAMPLE = Path(__file__).with_name("dump-version-1.json")
BEGINNING = (
    "add npc Old Fox :: sly",
    "add place Den",
    'relate "old fox" lives in den :: since spring',
    "event The fox came home. @1,2",
)


class Verse:
    """Each `do` is one turn."""

    def __init__(self, *commands):
        self.engine, self.turns = create_engine("sqlite://"), itertools.count(1)
        for table in TABLES:
            if table.name.startswith("verse_"):
                table.create(self.engine)
        for command in commands:
            self.do(command)

    def run(self, work):
        with self.engine.begin() as db:
            turn = next(self.turns)
            return work(Editor(db, "net", "#chan", Author("versedit", str(turn), "ann", "$ann"), turn + 0.1))

    def do(self, *steps):
        return self.run(lambda edit: [perform(edit, s) if isinstance(s, str) else s(edit) for s in steps][-1])

    @property
    def state(self):
        return self.run(state)

    @property
    def last(self):
        return self.run(lambda canon: max((change.id for change in canon.changes(latest=1)), default=0))


def state(canon):
    indexes = [
        sorted(row[2:] for row in canon.db.execute(select(table).where(canon.here(table))))
        for table in (verse_names, verse_actors, verse_terms)
    ]
    return canon.all(Entity), canon.all(Relation), canon.all(Event), indexes


def compact(edit):
    old = edit.all(Event)
    for event in old:
        edit.write(event, None)
    edit.add_event("Much happened.", "llm", [id for event in old for id in event.entities], seen=False)


def move(edit):
    edit.update(
        replace(entity := edit.entity("#1"), attributes={**entity.attributes, "location": str(edit.entity("#2").id)})
    )


def join(edit):
    if not edit.avatar("$ann"):
        edit.add_entity("avatar", f"ann{edit.now}", person="$ann")


texts = st.text(min_size=1, max_size=12).map(lambda text: f"x{text}")
names = st.sampled_from(["Fox", "fox!", "Den", "Éowyn", "龍", "Owl"])
ids = st.integers(1, 3)
steps = st.one_of(
    st.builds("add {} {} :: {}".format, st.sampled_from(["npc", "place", "item"]), names, texts),
    st.builds("{} #{}".format, st.sampled_from(["pin", "unpin", "retire", "restore", "unrelate", "delevent"]), ids),
    st.builds("{} #{} :: {}".format, st.sampled_from(["name", "alias", "unalias"]), ids, names),
    st.builds("{} #{} :: {}".format, st.sampled_from(["desc", "editevent"]), ids, texts),
    st.builds("set #{} {} {}".format, ids, st.sampled_from(["mood", "name"]), texts),
    st.builds("relate #{} {} #{} :: {}".format, ids, st.sampled_from(["likes", "fears"]), ids, texts),
    st.builds("event {} @{},{}".format, texts, ids, ids),
    st.builds("undo {}{}".format, st.sampled_from(["", "turn "]), st.integers(1, 12)),
    st.sampled_from([compact, move, join]),
)
stories = st.lists(st.lists(steps, min_size=1, max_size=3), min_size=4, max_size=14)


def play(verse, story):
    """Returns, for each turn that changed something, its last change and the state before it."""
    made = []
    for turn in story:
        last, before = verse.last, verse.state
        try:
            verse.do(*turn)
        except ChinwagError:
            assert (verse.last, verse.state) == (last, before)
        if verse.last > last:
            made.append((verse.last, before))
    return made


@settings(max_examples=15)
@given(stories)
def test_any_turns_leave_a_sound_verse_and_undoing_them_in_reverse_gives_back_the_start(story):
    verse = Verse(*BEGINNING)
    made = play(verse, story)
    entities, relations, events, _ = verse.state
    assert {id for record in entities + relations + events for id in mentions(record)} <= {e.id for e in entities}
    active = [folded(entity.name) for entity in entities if entity.active]
    assert len(active) == len(set(active))
    for change, before in reversed(made):
        verse.do(f"undo turn {change}")
        assert verse.state == before


@pytest.fixture
def database(tmp_path):
    database = Sqlite(tmp_path / "verses.db")
    database.open(TABLES)
    yield database
    database.close()


@settings(max_examples=15)
@given(story=stories)
async def test_a_dump_loads_as_the_same_verse_with_the_same_log(database, tmp_path, story):
    verse = Verse(*BEGINNING)
    play(verse, story)
    data, network = verse.run(lambda canon: dump.snapshot(canon, 5.0)).encode(), f"n{len(list(tmp_path.iterdir()))}"
    (tmp_path / network).write_bytes(data)
    await dump.put(database, network, "#chan", loading.parse(data).contents, tmp_path, 6.0, replace=False)

    def everything(canon):
        return state(canon), canon.changes(), replace(dump.snapshot(canon, 5.0), network="net").encode()

    assert await database.run(lambda db: everything(Canon(db, network, "#chan"))) == verse.run(everything)


@settings(max_examples=60)
@given(st.sampled_from(list(VERBS)), st.text('#@:," 019²x', max_size=14) | st.text())
def test_whatever_is_typed_gets_an_answer_or_a_plain_refusal(verb, rest):
    try:
        answer = Verse(*BEGINNING[:1]).do(f"{verb} {rest}")
    except ChinwagError as error:
        answer = str(error)
    assert answer


def test_every_verb():
    verse = Verse(*BEGINNING)
    for command, reply in {
        "ALIAS #1 Reynard": "Old Fox (#1) is also called Reynard.",
        "alias old fox :: Red": "Old Fox (#1) is also called Red.",
        "unalias #1 red": "Old Fox (#1) is no longer called red.",
        "set reynard eyes deep amber": "Set eyes of Old Fox (#1).",
        "set #1 mood=calm": "Set mood of Old Fox (#1).",
        "unset #1 Mood": "Removed Mood from Old Fox (#1).",
        "pin old fox": "Pinned Old Fox (#1).",
        "name den The Burrow": "Renamed Den to The Burrow (#2).",
        "desc Old Fox::slyer": "Changed the summary of Old Fox (#1).",
        "editevent 1 :: He came back.": "Changed event #1.",
        "show #1": "Old Fox (#1), npc: slyer | Aliases: Reynard | Attributes: eyes=deep amber; pinned=1"
        " | Relations: #1 Old Fox lives in The Burrow (since spring) | Events: #1 He came back.",
        "unpin #1": "Unpinned Old Fox (#1).",
        "unrelate 1": "Deleted relation #1.",
        "delevent #1": "Deleted event #1.",
        "retire the burrow": "Retired The Burrow (#2).",
        "show the burrow": "The Burrow (#2), retired place: no summary",
        "restore the burrow": "Restored The Burrow (#2).",
        "event mail me @ noon @#1, #2": "Added event #2.",
    }.items():
        assert verse.do(command) == reply
    assert [(event.summary, event.entities) for event in verse.state[2]] == [("mail me @ noon", (1, 2))]


@pytest.mark.parametrize(
    ("later", "command", "cause"),
    [
        ([], "set #1 pinned 1", "reserved"),
        ([], "alias #1 den", r"already means Den \(#2\)"),
        ([], "desc #1", "Usage: versedit desc"),
        ([], "frob", "verbs of versedit are add"),
        (["retire den", "add item Den"], "restore #2", "taken"),
        ([], "undo 99", "no change 99"),
        ([], "undo 1", "relation #1 still refers to Old Fox"),
        (["unrelate 1"], "undo 2", "event #1 still refers to Den"),
        (["unrelate 1", "delevent 1", move], "undo 2", "entity #1 still refers to Den"),
        (["desc #1 :: a", "desc #1 :: b"], "undo 5", "change 6 has since changed entity #1"),
        (["name #1 Wolf", "add npc old fox"], "undo 5", "now taken, by the npc #3"),
        (["unrelate 1", "delevent 1", "undo 2"], "undo 6", "entity #2, which no longer exists"),
        (["unrelate 1", "relate #1 lives in #2"], "undo 5", "would repeat relation #2"),
        ([join, "retire #3", join], "undo 6", "another avatar, #4"),
        (["undo 4"], "undo turn 4", "undone already, by change 5"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(later, command, cause):
    verse = Verse(*BEGINNING, *later)
    before = verse.state, verse.last
    with pytest.raises(ChinwagError, match=cause):
        verse.do(command)
    assert (verse.state, verse.last) == before


def test_an_undo_keeps_later_changes_to_other_parts_of_the_entity():
    verse = Verse(*BEGINNING)
    verse.do("name #1 Pwned", "set #1 mood evil", "desc #1 :: gone")
    verse.do(move, "pin #1")
    assert verse.do("undo turn 6") == "Undid 3 changes. To take that back: versedit undo turn 12"
    fox = verse.state[0][0]
    assert (fox.name, fox.summary, fox.attributes) == ("Old Fox", "sly", {"location": "2", "pinned": "1"})


def test_undoing_a_turn_spares_others_that_happen_to_have_its_id():
    def add(name, person, at):
        return lambda edit: Editor(edit.db, "net", "#chan", Author("x", "same", "", person), at).add_entity("npc", name)

    verse = Verse(add("Old", "$ann", 0), add("Bobs", "$bob", 10**6), *(add(n, "$ann", 10**6) for n in ("A", "B")))
    assert "Undid 2 changes" in verse.do("undo turn 4")
    assert [entity.name for entity in verse.state[0]] == ["Old", "Bobs"]


def test_a_compaction_can_be_taken_back_after_play_has_gone_on():
    verse = Verse(*BEGINNING, "event Rain. @2", compact, "event Sun.")
    verse.do("undo turn 8")
    assert [event.summary for event in verse.state[2]] == ["The fox came home.", "Rain.", "Sun."]
    assert len(verse.run(lambda canon: canon.events_of(2, 5))) == 2
    assert verse.run(lambda canon: undoing.undone(canon, 1)) == {8: 10, 7: 11, 6: 12}


def test_the_log_says_who_when_and_what_and_can_follow_one_entity():
    verse = Verse(*BEGINNING, "name #1 Wolf", "undo 5", "delevent 1")
    assert verse.do("log").split("\n")[1:3] == [
        '2 seconds ago, ann by versedit: (change 6, undoing 5) npc #1 Wolf: name "Wolf" → "Old Fox"',
        '3 seconds ago, ann by versedit: (change 5, undone) npc #1 Old Fox: name "Old Fox" → "Wolf"',
    ]
    assert verse.do("log").endswith("Older: versedit log before 3")
    for command, changes in {
        "log before 3": "21",
        "log den": "7432",
        "log #2 before 4": "32",
        "log turn 3": "3",
    }.items():
        assert "".join(re.findall(r"\(change (\d)", verse.do(command))) == changes


async def begin(bench, **values):
    await bench.start(verseEnabled=True, **values)
    for command in BEGINNING:
        await bench.ask(command, command=versedit)


async def held(bench, channel="#chan"):
    return await World(bench.engine.services, Place("net", channel)).read(state)


async def token(bench):
    return (await bench.ask("", command=versepurge)).split()[-1]


async def test_canon_locks_and_forget_unlocks(bench):
    await begin(bench)
    assert await bench.ask("lock old fox", command=canon) == "Locked Old Fox (#1)."
    assert (await held(bench))[0][0].kept
    assert await bench.ask("Forget old fox", command=canon) == "Unlocked Old Fox (#1)."
    assert not (await held(bench))[0][0].kept


async def test_a_token_is_one_persons_for_one_channel_one_minute_and_one_use(bench):
    await begin(bench)
    old, new = await token(bench), await token(bench)
    for text, asker in ((old, {}), (new, {"nick": "bob"}), (f"#other {new}", {})):
        with pytest.raises(ChinwagError, match="That token"):
            await bench.ask(text, command=versepurge, **asker)
    bench.clock.skipped += 60
    with pytest.raises(ChinwagError, match="expired"):
        await bench.ask(new, command=versepurge)
    assert (await held(bench))[0]
    good = (await token(bench)).upper()
    assert "Purged" in await bench.ask(good, command=versepurge)
    with pytest.raises(ChinwagError, match="used"):
        await bench.ask(good, command=versepurge)


@pytest.mark.databases("sqlite", "postgresql")
async def test_a_purge_deletes_a_verse_not_touched_since_the_start_and_its_dump_restores_it(bench):
    await begin(bench)
    await bench.ask("#other add npc Owl", command=versedit)
    before = await held(bench)
    await bench.start()
    file = bench.home.data / (await bench.ask(await token(bench), command=versepurge)).split()[-1]
    assert await held(bench) == ([], [], [], [[], [], []])
    assert (await held(bench, "#other"))[0]
    assert file.stat().st_mode & 0o777 == 0o600
    contents = loading.read(file).contents
    await dump.put(bench.engine.services.database, "net", "#chan", contents, bench.home.data, 0, replace=False)
    assert await held(bench) == before
    counters = {row.noun: row.last for row in await bench.rows(verse_counters) if row.place == "#chan"}
    assert counters == {"entity": 2, "relation": 1, "event": 1, "change": 4, "epoch": 2}


async def test_a_purge_that_cannot_write_its_dump_deletes_nothing(bench):
    await begin(bench)
    before = await held(bench)
    (bench.home.data / dump.FOLDER).touch()
    with pytest.raises(ChinwagError, match="couldn't write a dump"):
        await bench.ask(await token(bench), command=versepurge)
    assert await held(bench) == before


async def test_a_change_made_while_the_dump_is_written_is_in_the_dump(bench, monkeypatch):
    await begin(bench)
    save, late = dump.Snapshot.save, ["Owl"]

    def save_while_playing(snapshot, folder):
        if late:
            author = Author("test", "late")
            bench.engine.services.database.later(
                lambda db: Editor(db, "net", "#chan", author, 1).add_entity("npc", late.pop())
            )
        return save(snapshot, folder)

    monkeypatch.setattr(dump.Snapshot, "save", save_while_playing)
    await bench.ask(await token(bench), command=versepurge)
    [file] = (bench.home.data / dump.FOLDER).iterdir()
    assert "Owl" in file.read_text()


async def test_a_dump_is_a_link_where_there_is_a_public_address(bench):
    await begin(bench, httpListen=FREE_PORT)
    base, _, name = (await bench.ask("--format=json", command=versedump)).split()[-1].rpartition("/")
    site = bench.engine.services.site
    assert base == site.base
    assert len(json.loads((site.folder.path / name).read_text())["changes"]) == 4


@pytest.mark.parametrize("hours", [0, 24])
async def test_a_purge_takes_down_that_verses_pages_and_no_other_file(bench, hours):
    async def published(text, command, **where):
        return (await bench.ask(text, command=command, **where)).rpartition("/")[2]

    await begin(bench, httpListen=FREE_PORT, fileCleanupAge=hours)
    await bench.ask("#other add npc Owl", command=versedit)
    kept = {await published("", versedump), await published("page", verse_command, channel="#other")}
    for name in ("Hob", "Mira"):
        await bench.ask(f"add npc {name}", command=versedit)
        await published("page", verse_command, nick=name)
    folder = bench.engine.services.site.folder.path
    assert len(list(folder.iterdir())) == 4
    await bench.ask(await token(bench), command=versepurge)
    assert {file.name for file in folder.iterdir()} == kept


def command_line(home, file, *options):
    return CliRunner().invoke(main, ["verse", "load", str(file), f"--home={home}", *options])


def test_a_version_1_dump_loads_and_replaces_only_when_told_to(tmp_path):
    assert "#glen on libera: entities 2, relations 1, events 1, changes 1." in command_line(tmp_path, SAMPLE).output
    refused = command_line(tmp_path, SAMPLE, "--channel=#GLEN")
    assert (refused.exit_code, "--replace" in refused.output) == (1, True)
    assert command_line(tmp_path, SAMPLE, "--replace").exit_code == 0
    [old] = (tmp_path / "data" / dump.FOLDER).iterdir()
    assert json.loads(old.read_text()) | {"at": 0} == json.loads(SAMPLE.read_text()) | {"at": 0}
    assert "into #b on oftc" in command_line(tmp_path, old, "--network=oftc", "--channel=#b").output


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "version is 2"),
        ('"format"', '"avatar_links"', "VibeBot"),
        ("\n]}", "", "isn't JSON"),
        ('"changes"', '"log"', 'no list "changes"'),
        ('"target": 2', '"target": 7', "relation #1 refers to entity #7"),
        ('"location": "2"', '"location": "Den"', "item 1 of entities: location"),
        ('"name": "The Den"', '"name": "ANN"', "entity #1 and entity #2 are active under the same name"),
        ('"name": "The Den"', '"name": 5', "item 2 of entities: name: "),
        ('"name": "The Den"', r'"name": "a\nb"', "line break"),
        ('"name": "The Den"', r'"name": "\ud800"', "item 2 of entities"),
        ('"id": 2', '"id": 1', "same id"),
        ('"id": 2', f'"id": {10**30}', "id must be"),
        ('"aliases"', '"alias"', "no field 'alias'"),
        ('"created": 1700000000.0', '"created": NaN', "created"),
        ('"noun": "relation"', '"noun": "event"', "item 1 of changes"),
    ],
)
def test_a_faulty_dump_is_refused_before_anything_is_made(tmp_path, old, new, cause):
    (file := tmp_path / "dump.json").write_text(SAMPLE.read_text().replace(old, new, 1))
    done = command_line(tmp_path / "home", file)
    assert (done.exit_code, cause in done.output) == (1, True), done.output
    assert not (tmp_path / "home").exists()
