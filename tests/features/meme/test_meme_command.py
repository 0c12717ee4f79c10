import io
import json

import pytest
from PIL import Image

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.meme import feature
from chinwag.features.meme import meme as command
from chinwag.hosts.console import Console
from chinwag.infra.store.tables import usage
from chinwag.runtime.api.call import Call
from chinwag.runtime.dispatch.rate_limits import TIER_CAPABILITIES
from chinwag.testing.easel import png

PAGES = "https://bot.test/llm"


@pytest.fixture
async def start(bench, memegen):
    async def look_up(name):
        return {"pictures.test": ["127.0.0.1"], "inside.test": ["127.0.0.2"]}.get(name, [])

    async def start(**settings):
        await bench.start(**{"memeApiBase": memegen.url, "httpUrlBase": PAGES, **settings})
        guard = bench.engine.services.http.guard
        guard.look_up, guard.allows = look_up, lambda address: str(address) == "127.0.0.1"

    await start()
    return start


@pytest.fixture
def meme(bench, start):
    async def meme(text, **who):
        try:
            return await bench.ask(text, command=command, **who)
        except ChinwagError as error:
            return str(error)

    return meme


@pytest.fixture
def shown(bench, tmp_path):
    def shown(reply):
        assert reply.startswith(PAGES)
        file = next(tmp_path.rglob(reply.split()[0].rpartition("/")[2]))
        return Image.open(io.BytesIO(file.read_bytes()))

    return shown


@pytest.fixture
def photo(service):
    service.answer("/cat.png", png(900, 700, "gray"))
    return f"http://pictures.test:{service.port}/cat.png"


def choice(template="drake", captions=("a", "b"), picture=""):
    return json.dumps({"template": template, "captions": captions, "picture": picture})


async def test_a_template_is_rendered_by_the_server_and_hosted_here(meme, memegen, shown, bench):
    memegen.renders("drake/50~p_off~q/é")
    assert shown(await meme("--font comic --top Hotline Bling | 50% off? | é")).size == (600, 400)
    assert dict(memegen.rendered()[0].query) == {"font": "comic", "layout": "top"}
    assert not bench.model.requests


async def test_with_nowhere_to_host_it_the_servers_link_will_do(meme, memegen, start, photo):
    await start(httpUrlBase="", httpListen="")
    memegen.renders("yallgot/_/é")
    assert await meme("Got any more || é") == f"{memegen.url}/images/yallgot/_/%C3%A9.jpg"
    assert "httpUrlBase" in await meme(f"{photo} | hi")


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("drake", "drake (Drakeposting) takes 2 captions. Example: meme drake | no | yes"),
        ("drake | a | b | c", "drake (Drakeposting) takes 2 captions, and you gave 3."),
        ("http://pictures.test/ | a | b | c", "A picture takes 2 captions, top and bottom, and you gave 3."),
        ("http://pictures.test/ | 日", "None of my fonts has 日 (U+65E5)."),
        ("drake | " + "é" * 101, "Caption 1 is too long for a template: 202 bytes, and the limit is 200."),
        ("--font bold drake | a", "--font takes one of thick, thin, comic."),
        ("list RIVER", "1 template: otter (Smug Otter, 2)"),
        ("list zebra", "None of the 65 templates matches 'zebra'."),
    ],
)
async def test_replies_that_need_no_picture(meme, memegen, text, reply):
    assert await meme(text) == reply
    assert not memegen.rendered()


@pytest.mark.parametrize(("status", "words"), [(404, "that template"), (414, "too long"), (422, "font"), (503, "503")])
async def test_an_error_with_a_picture_as_its_body_is_an_error(meme, memegen, status, words):
    memegen.renders("drake/a", status)
    assert words in await meme("drake | a")


async def test_a_page_in_place_of_a_picture_is_an_error(meme, memegen):
    memegen.answer("/images/drake/a.jpg", b"<html>")
    assert await meme("drake | a") == "The meme server sent no picture that I can read."


@pytest.mark.parametrize("body", [b"<html>", [], {"error": "x"}, 7])
async def test_a_broken_catalogue(meme, memegen, body):
    memegen.answer("/templates/", body)
    assert "empty or unreadable" in await meme("list")


async def test_the_catalogue_is_cached_and_outlasts_an_outage(meme, memegen, bench):
    first = await meme("list")
    assert first.startswith("10 of 65 templates: drake (Drakeposting, 2), db")
    assert await meme("list") == first and len(memegen.visits) == 1
    memegen.answer("/templates/", b"", 503)
    bench.clock.skipped += 25 * 3600
    assert await meme("list") == await meme("list") == first and len(memegen.visits) == 2


async def test_a_picture_is_captioned_here_without_the_server(meme, start, photo, shown):
    await start(memeApiBase="", memeAliases=f"our_cat={photo}")
    for subject in (photo, "Our Cat"):
        picture = shown(await meme(f"{subject} | top | bottom"))
        assert picture.size == (900, 700) and picture.convert("L").getextrema() == (0, 255)
    assert "memeApiBase" in await meme("drake | a")


async def test_our_own_picture_is_captioned_though_our_address_leads_nowhere(meme, photo, shown):
    first = await meme(f"{photo} | top")
    assert shown(await meme(f"{first} | | bottom")).size == (900, 700)
    assert await meme(f"{PAGES}/img_{'0' * 32}.jpg | a") == "I no longer have that picture."


async def test_a_meme_that_could_never_be_made_costs_no_research_and_no_limit(
    bench, meme, start, memegen, photo, monkeypatch
):
    async def as_a_member(_host, _line, capabilities):
        return frozenset(capabilities).difference(TIER_CAPABILITIES)

    monkeypatch.setattr(Console, "granted", as_a_member)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    await start(memeModel="anthropic/x", searchModel="gemini/x", memeRateLimitCount=1, privateMessages=False)
    memegen.renders("drake/a")
    assert "privateMessages" in await meme("Mondays", channel="")
    for text, words in [
        ("Mondays", "ANTHROPIC_API_KEY"),
        (f"drake | {'a' * 201}", "too long"),
        (f"{photo} | 🦆", "None of my fonts"),
        ("drake | a", ".jpg"),
        ("drake | a", "Rate limit"),
    ]:
        assert words in await meme(text)
    assert not bench.model.requests


async def test_an_overheard_line_is_not_offered_the_tool(bench, start):
    line = Line(Place("net", "#chan"), Person("alice", "", "alice"), "", Room("chinwag"))
    offered = [
        feature.tools[0].available(Call(line, bench.engine.services, unasked=unasked)) for unasked in (False, True)
    ]
    assert offered == [True, False]


async def test_addresses_that_give_no_picture(meme, service, photo):
    service.answer("/page", b"<html>")
    assert "not a picture" in await meme(f"{photo.replace('cat.png', 'page')} | a")
    assert "HTTP 404" in await meme(f"{photo}x | a")
    assert "private or reserved" in await meme(f"{photo.replace('pictures', 'inside')} | a")


async def test_only_memes_need_an_account_and_count_toward_the_limit(channel, memegen):
    await channel.set_globally("memeApiBase", memegen.url)
    await channel.set_globally("memeRateLimitCount", 1)
    await channel.person("carol", account=True)
    memegen.renders("drake/a")
    for nick, text, words in [
        ("dave", "list", "65 templates"),
        ("dave", "drake | a", "logged in"),
        ("carol", "drake", "Example"),
        ("carol", "drake | a", ".jpg"),
        ("carol", "drake | a", "Rate limit"),
    ]:
        assert words in (await channel.say(nick, f"@meme {text}"))[0]
    assert "Rate limit" in str(await channel.use("carol", "make_meme", template="drake", lines=["a"]))


async def test_the_servers_redirect_to_its_own_spelling_is_followed(meme, memegen, shown):
    memegen.answer("/images/drake/a.jpg", b"", 301, {"Location": "/images/drake/A.jpg"})
    memegen.renders("drake/A")
    assert shown(await meme("drake | a")).size == (600, 400)


async def test_the_picker_searches_twice_at_most_and_is_billed(meme, memegen, bench, start):
    await start(memeModel="picker", subjectResearchEnabled=False)
    for _ in range(3):
        bench.model.will_call("search_templates", query="river")
    bench.model.will_say(f"```json\n{choice('otter')}\n```")
    memegen.renders("otter/a/b")
    assert (await meme("deploying on a Friday")).endswith(".jpg (otter | a | b)")
    first, *_, last = bench.model.requests
    assert first.model == "picker" and first.question.count("; ") == 40 and "Otter" not in first.question
    assert ["Smug Otter" in str(result) for result in last.results] == [True, True, False]
    assert len(await bench.rows(usage)) == 4


async def test_an_unknown_name_keeps_the_askers_captions(meme, memegen, bench, start):
    await start(subjectResearchEnabled=False)
    bench.model.will_say(choice("drake"), choice("db"))
    memegen.renders("db/x/y/z")
    assert (await meme("wandering eye | x | y | z")).endswith("(db | x | y | z)")


@pytest.mark.parametrize("answer", ["no idea", choice("nothing"), choice(captions=["a"] * 3), choice(captions="a")])
async def test_a_useless_picker_gets_one_correction(meme, bench, start, answer):
    await start(subjectResearchEnabled=False)
    bench.model.will_say(answer, answer)
    assert "couldn't come up with" in await meme("Mondays")
    assert len(bench.model.requests) == 2


@pytest.fixture
async def painting(start):
    await start(subjectResearchEnabled=False)


async def test_a_picture_is_painted_into_the_meme(meme, memegen, bench, shown, painting):
    memegen.renders("drake/a/b")
    bench.model.will_say(choice(picture="a heron"))
    bench.model.will_draw(png(321, 123))
    assert shown(await meme("herons")).size == (321, 123)
    assert bench.model.images[0].original and "a heron" in bench.model.images[0].prompt
    assert len(await bench.rows(usage)) == 2


@pytest.mark.parametrize(("editor", "used"), [("xai/other-editor", ["other-editor"]), ("", [])])
async def test_the_model_that_paints_is_a_setting(meme, memegen, bench, start, shown, editor, used):
    await start(subjectResearchEnabled=False, memeEditModel=editor)
    memegen.renders("drake/a/b")
    bench.model.will_say(choice(picture="a heron"))
    assert shown(await meme("herons"))
    assert [order.model for order in bench.model.images] == used


async def test_a_picture_fills_a_blank_slot(meme, memegen, bench, painting):
    memegen.renders("perfection/a/b")
    bench.model.will_say(choice("perfection", picture="a heron"))
    await meme("herons")
    assert memegen.rendered()[-1].query["style"].startswith(PAGES) and not bench.model.images[0].original


async def test_a_refused_picture_does_not_lose_the_meme(meme, memegen, bench, shown, painting):
    memegen.renders("drake/a/b")
    bench.model.will_say(choice(picture="a heron"))
    bench.model.will_refuse_image()
    reply = await meme("herons")
    assert shown(reply).size == (600, 400) and reply.endswith("(I couldn't add the picture.)")


async def test_a_linked_picture_is_painted_before_it_is_captioned(bench, start, photo, shown):
    bench.model.will_call("make_meme", template=photo, lines=["hi"], draw="a hat")
    bench.model.will_draw(png(810, 610, "gray"))
    picture = shown(await bench.ask("make a meme"))
    assert picture.size == (810, 610) and picture.convert("L").getextrema() == (0, 255)


async def test_the_tool_ends_the_turn_with_the_link(bench, memegen, start, shown):
    memegen.renders("drake/a/b")
    bench.model.will_call("make_meme", template="drake", lines=["a", "b"])
    assert shown(await bench.ask("make a meme")).size == (600, 400)
    assert len(bench.model.requests) == 1


async def test_the_tool_has_captions_written_for_a_named_template(bench, memegen, start):
    await start(subjectResearchEnabled=False)
    memegen.renders("otter/a/b")
    bench.model.will_call("make_meme", template="otter", brief="Mondays")
    bench.model.will_say(choice("otter"))
    assert (await bench.ask("make a meme")).endswith("(otter | a | b)")
    assert "drake" not in bench.model.requests[-1].question


@pytest.mark.parametrize("settings", [{"memeEnabled": False}, {"memeApiBase": "", "httpUrlBase": "", "httpListen": ""}])
async def test_the_tool_is_offered_only_where_it_can_work(bench, start, meme, settings):
    await start(**settings)
    await bench.ask("make a meme")
    assert "make_meme" not in bench.model.requests[-1].tools
    assert next(iter(settings)) in await meme("drake | a")


async def test_on_irc_orders_are_commands_and_prose_is_talk(channel, model, memegen):
    await channel.set_globally("memeApiBase", memegen.url)
    await channel.person("alice", account=True)
    memegen.renders("drake/''tabs''/[spaces]")
    assert (await channel.say("alice", 'chinwag: meme drake | "tabs" | [spaces]'))[0].endswith(".jpg")
    assert await channel.say("bob", "chinwag: meme list otter") == ["bob: 1 template: otter (Smug Otter, 2)"]
    for prose in ("meme culture is weird", "meme list is out of date", "meme lord"):
        assert await channel.say("alice", f"chinwag: {prose}") == ["alice: OK."]
    assert len(model.requests) == 3
