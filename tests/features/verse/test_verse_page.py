import asyncio
from dataclasses import replace
from itertools import combinations

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.verse.atlas import publish
from chinwag.features.verse.atlas.lettering import letter
from chinwag.features.verse.atlas.picture import SHEETS, draw
from chinwag.features.verse.records import KINDS, Author, Entity, Event, Relation
from chinwag.features.verse.world import world
from chinwag.infra.store.tables import published_files
from chinwag.runtime.api.call import Call
from chinwag.testing.bot import FREE_PORT
from chinwag.testing.stage import KEYS

AUTHOR = Author("test", "turn-1", "authornick", "$authoraccount")
BOXES = """selector => [...document.querySelectorAll(selector)]
    .map(shape => shape.getBoundingClientRect()).filter(box => box.width).map(box => box.toJSON())"""


class Verse:
    def __init__(self, bench):
        self.bench = bench

    async def start(self, **values):
        await self.bench.start(**{"httpListen": FREE_PORT, "verseEnabled": True} | values)

    def call(self, channel="#chan", nick="asker"):
        line = Line(Place("net", channel), Person(nick, "u@asker.host", nick), "", Room("chinwag"))
        return Call(line, self.bench.engine.services)

    async def write(self, work, channel="#chan"):
        return await world(self.call(channel)).write(AUTHOR, work)

    async def link(self, **who):
        return (await publish(self.call(**who))).split()[-1]

    async def html(self, **who):
        async with aiohttp.request("GET", await self.link(**who), raise_for_status=True) as response:
            return await response.text()


@pytest.fixture
async def verse(bench):
    await (verse := Verse(bench)).start()
    return verse


def harbour(edit):
    quay = edit.add_entity("place", "The Quay", "Wet stones.")
    wren = edit.add_entity("avatar", "Wren", "A pilot.", {"location": str(quay.id)}, person="$wrenaccount")
    fox = edit.add_entity("npc", "Old Fox", "", {"pinned": "1", "auto_created": "1", "author_locked": "1"})
    fox = edit.set_attribute(edit.update(replace(fox, aliases=("Reynard",))), "eye colour", "amber")
    ghost = edit.add_entity("avatar", "Departed", person="pim!pim@pim.host")
    edit.relate(wren, "owes", fox, "Three crowns.")
    edit.relate(fox, "leads", edit.add_entity("faction", "The Guild"))
    edit.relate(fox, "haunted by", ghost)
    edit.add_entity("item", "The Bell")
    edit.add_event("Wren rang the bell.", "avatar", [wren.id, ghost.id])
    edit.update(replace(ghost, active=False))


async def test_a_reader_finds_the_world_and_follows_its_links(verse, browser):
    await verse.write(harbour)
    async with await browser.new_page() as page:
        await page.goto(await verse.link())
        names = [await page.locator(f"#{part} h3").all_inner_texts() for part in ("people", "factions", "things")]
        assert names == [["Wren", "Old Fox"], ["The Guild"], ["The Bell"]]
        assert await page.inner_text("#places dd") == "Wren"
        assert "Wren rang the bell." in await page.inner_text("#timeline")
        listed = await page.locator(".relations li").all_inner_texts()
        assert [" ".join(one.split()) for one in listed] == [
            "Old Fox leads The Guild",
            "Wren owes Old Fox Three crowns.",
        ]
        await page.click(".desk svg a.npc")
        entry = await page.inner_text(":target")
        assert all(words in entry for words in ("Old Fox", "also Reynard", "Eye colour", "amber"))
        assert await page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


async def test_no_key_secret_or_other_verse_is_shown(verse):
    secret = next(iter(KEYS.values()))
    await verse.write(harbour)
    await verse.write(lambda edit: edit.relate(edit.add_entity("npc", secret, secret), secret, edit.entity("Wren")))
    await verse.write(lambda edit: edit.add_entity("npc", "Stranger"), "#other")
    html = await verse.html()
    hidden = "wrenaccount pim.host authornick authoraccount asker pinned created locked Departed Stranger"
    assert [word for word in (*hidden.split(), secret[:10]) if word in html] == []
    assert "[redacted]" in html and "1 retired entry" in html and "Showing 3 of 4" in html


async def test_the_link_changes_only_with_canon(verse, bench):
    await verse.write(harbour)
    first, second = await asyncio.gather(verse.link(), verse.link(nick="bob"))
    name = first.rpartition("/")[2]
    await verse.start()
    bench.clock.skipped += 86400
    assert first == second and (await verse.link()).endswith(name)
    [row] = await bench.rows(published_files)
    assert row.at > bench.clock.now() - 3600
    await verse.write(lambda edit: edit.add_event("It rained.", "llm"))
    assert "It rained." in await verse.html() and len(await bench.rows(published_files)) == 2


async def test_a_page_that_has_gone_is_made_again(verse, bench):
    await verse.write(harbour)
    first = await verse.link()
    (bench.engine.services.site.folder.path / first.rpartition("/")[2]).unlink()
    assert "Old Fox" in await verse.html() and await verse.link() == await verse.link() != first


async def test_nothing_to_publish_or_nowhere_to_put_it(verse, bench):
    assert "This verse is empty" in await publish(verse.call())
    await verse.write(harbour)
    await verse.start(httpListen="")
    with pytest.raises(ChinwagError, match="httpUrlBase"):
        await verse.link()
    assert not await bench.rows(published_files)


async def test_a_huge_verse_is_cut_and_the_page_says_so(verse):
    entities = [Entity(id, KINDS[1 + id % 4], f"Name {id}", "Words. " * 9, 0, 0, seen=id) for id in range(3, 10_001)]
    entities += [Entity(1, "npc", "Ancient", "", 0, 0, attributes={"pinned": "1", "location": "2"})]
    entities += [Entity(2, "place", "Forgotten Hall", "", 0, 0)]
    relations = [Relation(id, 10_000 - id % 900, 10_000 - id // 7, "knows") for id in range(1, 5001)]
    events = [Event(id, id * 60, f"Event {id}.", "llm") for id in range(1, 5001)]
    await verse.write(lambda edit: edit.insert([*entities, *relations, *events]))
    html = await verse.html()
    assert html.count("<article") == 1000 and len(html) < 2_000_000
    wanted = ("Showing 250 of 2,500", "1,000 of 5,000", "500 of 5,000", "Event 5000.", "Ancient", "Forgotten Hall")
    assert [words for words in wanted if words not in html] == [] and "Event 4500." not in html


async def test_long_entries_and_odd_records_from_a_dump(verse):
    wordy = {f"key{number}": "v" * 2000 for number in range(50)} | {"location": "999"}
    entities = [Entity(id, "npc", f"Name {id}", "", 0, 0, attributes=wordy) for id in range(1, 21)]
    odd = [Event(1, 1e18, "Late.", "llm", (77,)), Event(2, -1e18, "Early.", "llm"), Relation(1, 20, 20, "doubts")]
    await verse.write(lambda edit: edit.insert([*entities, *odd, Relation(2, 20, 77, "seeks")]))
    html = await verse.html()
    assert all(words in html for words in ("Showing 2 of 20", "Late.", "Early.", "doubts")) and "<svg" not in html


@pytest.mark.parametrize("width", [320, 1200])
async def test_hostile_text_is_only_text_and_stays_in_its_place(verse, browser, service, width):
    attacks = [
        "</title></text></svg><script>window.ran=1</script>",
        f'"><img src={service.url}/a onerror=window.ran=1>',
        f"<style>@import '{service.url}';</style>{{{{ 7*7 }}}}",
        "[a](javascript:window.ran=1) &lt;b&gt;",
    ]
    names = [*attacks, "W" * 80, "﷽" * 80, "龍" * 80, "Z" + "\u0301" * 70, "\u202eabc", "🐉" * 40, "مدينة الملح"]

    def fill(edit):
        made = [edit.add_entity(KINDS[n % 5], name, name * 20) for n, name in enumerate(names)]
        for n, entity in enumerate(made):
            edit.update(replace(entity, aliases=(entity.name,), attributes={entity.name: entity.name}))
            edit.relate(entity, entity.name, made[n // 3 - 1], entity.name)
            edit.add_event(entity.name * 20, "llm", [entity.id])

    await verse.write(fill)
    url, requests = await verse.link(), []
    async with await browser.new_page(viewport={"width": width, "height": 700}) as page:
        page.on("request", lambda made: requests.append(made.url))
        await page.goto(url)
        assert requests == [url] and not await page.locator("script, img, body style").count()
        assert set(attacks) < set(await page.locator("h3").all_inner_texts())
        assert await page.evaluate("document.documentElement.scrollWidth") == width
        for selector in ("svg rect", "svg a text:first-of-type, svg g text:first-of-type"):
            boxes = await page.evaluate(BOXES, selector)
            assert len(boxes) > len(names)
            for a, b in combinations(boxes, 2):
                assert (
                    a["right"] <= b["left"]
                    or b["right"] <= a["left"]
                    or a["bottom"] <= b["top"]
                    or b["bottom"] <= a["top"]
                )
        ink = "getComputedStyle(document.querySelector('svg a.npc text')).fill"
        light = await page.evaluate(ink)
        await page.emulate_media(color_scheme="dark")
        assert await page.evaluate(ink) != light
        await page.evaluate('document.body.append(Object.assign(document.createElement("script"), {text: "ran=1"}))')
        assert await page.evaluate("window.ran") is None


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.text(min_size=1, max_size=30)), max_size=30),
    st.lists(st.text(min_size=1, max_size=80), min_size=12, max_size=12),
    st.sampled_from(SHEETS),
)
def test_a_picture_is_repeatable_and_nothing_in_it_collides(ties, names, sheet):
    relations = [Relation(id, *tie) for id, tie in enumerate(ties)]
    picture = draw(dict(enumerate(names)), relations, sheet)
    assert picture == draw(dict(enumerate(names)), relations, sheet)
    assert bool(picture) == any(source != target for source, target, _ in ties)
    if picture:
        boxes = [*picture.names.values(), *(arrow.label for arrow in picture.arrows if arrow.label)]
        assert not any(a.meets(b) for a, b in combinations(boxes, 2))
        assert not any(box.holds(p) for box in picture.names.values() for arrow in picture.arrows for p in arrow.points)


@given(st.text(max_size=80))
def test_lettering_fits_its_room(text):
    lettering = letter(text, 12, 80)
    assert 1 <= len(lettering.lines) <= 2 and lettering.width <= 80.01


def test_lettering_breaks_between_words():
    assert [line for line, _ in letter("The Drowned Compass", 14, 108).lines] == ["The Drowned", "Compass"]
    assert letter("The Drowned Compass of the Seven Seas", 14, 108).lines[1][0].endswith("…")


async def test_verse_page_on_irc(channel, pages):
    await channel.set(verseEnabled=True)
    await channel.say("alice", "@verse page")
    assert "This verse is empty" in channel.heard[-1]
    await channel.say("alice", "@verseopt in")
    links = []
    for nick, line in (("alice", "@verse page"), ("bob", "chinwag: verse page")):
        await channel.say(nick, line)
        links.append(channel.heard[-1].split()[-1])
    assert links[0] == links[1] and links[0].startswith(f"{pages}/verse_")
    async with aiohttp.request("GET", links[0]) as response:
        html = await response.text()
    assert ">alice</h3>" in html and "Here now" in html and f"<title>The verse of {channel.name}</title>" in html
