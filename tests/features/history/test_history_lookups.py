import asyncio
import json

import pytest
from aiohttp import web

from chinwag.features.history import facts
from chinwag.features.history.folder import Folder
from chinwag.features.history.server import serving


async def configure(channel, **values):
    for name, value in values.items():
        reply = await channel.stage.command(f'config channel {channel.name} plugins.Chat.{name} "{value}"')
        assert "succeeded" in reply


@pytest.fixture
async def logged(channel, service):
    service.answer("/v1/search", {"lines": [{"nick": "bob", "text": "we chose Postgres"}]})
    await channel.set(privacyOptInOnly=False)
    await configure(channel, history_service_url=service.url, history_service_timeout=30)
    return channel


def told(model):
    return json.dumps(model.requests[-1].body, ensure_ascii=False)


async def test_the_bot_reads_the_real_services_logs(logged, model, service, tmp_path):
    await logged.say("alice", "@chat history: anything")
    network = json.loads(service.visits[0].body)["network"]
    (folder := tmp_path / network).mkdir()
    (folder / "#other.log").write_text("2024-03-09T10:00:00  <eve> the database password is swordfish\n")
    (folder / f"{logged.name}.log").write_text(
        "2024-03-09T10:00:00  <ann> which database?\n2024-03-09T10:00:30  <bob> Postgres\n"
        "2024-03-09T15:00:00  <cat> lunch\n2024-03-10T09:00:00  <alice> @chat Remember the database?\n"
    )
    async with serving(Folder(tmp_path), "127.0.0.1", 0, "open-sesame", 60) as url:
        await configure(logged, history_service_url=url)
        await logged.say("alice", "@chat recap")
        assert facts.UNAVAILABLE in told(model)
        await configure(logged, history_service_token="open-sesame")
        model.will_say("Postgres, said bob.")
        [reply] = await logged.say("alice", "@chat Remember the database?")
    assert reply.endswith("Postgres, said bob.")
    assert rf"{facts.HEADING}\n[2024-03-09 10:00] <ann> which database?\n[2024-03-09 10:00] <bob> Postgres)" in told(
        model
    )
    assert "Postgres" not in model.requests[-1].system


async def test_the_settings_shape_the_request(logged, service):
    await configure(logged, history_include_files=7, history_result_limit=9000)
    await logged.say("alice", "@chat LOG: the database")
    sent = json.loads(service.visits[0].body)
    assert [sent[name] for name in ("channel", "query", "include_files", "limit")] == [
        logged.name,
        "the database",
        7,
        500,
    ]
    assert "Authorization" not in service.visits[0].headers


async def test_other_turns_leave_the_service_alone(logged, model, service):
    await logged.set_globally("plugins.Chat.history_service_url", service.url)
    await logged.say("alice", "@chat what is two and two?")
    await logged.say("alice", "@ask recap")
    await logged.whisper("alice", "@chat recap")
    assert (len(model.requests), service.visits) == (3, [])


async def test_without_a_trigger_word_the_model_can_search_for_itself(logged, model, service):
    model.will_call("search_history", words="Datenbank")
    await logged.say("alice", "@chat welche Datenbank hatten wir gewählt?")
    assert list(model.requests[0].tools) == ["search_history"]
    assert json.loads(service.visits[0].body)["query"] == "Datenbank"
    assert "we chose Postgres" in model.requests[1].results[0]["result"]


async def test_a_passive_turn_is_given_history(logged, model):
    await configure(logged, passive_mode="smart", passive_probability=1, passive_wait=0)
    await logged.say("alice", "does anyone remember which database we chose?")
    assert "we chose Postgres" in told(model)


async def test_a_private_channel_is_not_looked_up_and_the_log_says_so_once(logged, model, service):
    await logged.set(privacyOptInOnly=True)
    for _ in range(2):
        await logged.say("alice", "@chat recap")
    assert service.visits == []
    assert facts.UNAVAILABLE in told(model)
    log = next(logged.stage.home.rglob("messages.log")).read_text()
    assert log.count(f"history_service_url has no effect in {logged.name} ") == 1


async def test_the_turn_goes_on_past_a_bad_answer(logged, model, service):
    bodies = [b"", b"<html>", [], {"lines": "x"}, {"lines": [{"nick": 1, "text": None}]}, b" " * 3_000_000]
    for number, (body, status) in enumerate([*((body, 200) for body in bodies), ({"lines": []}, 500)]):
        service.answer("/v1/search", body, status)
        model.will_say(f"Answer {number}.")
        assert await logged.say(f"user{number}", "@chat recap")
        assert facts.UNAVAILABLE in told(model)
    service.answer("/v1/search", {"lines": []})
    await logged.say("alice", "@chat recap")
    assert facts.NOTHING in told(model)


async def test_the_turn_goes_on_past_a_service_that_dribbles_or_is_dead(logged, model, service, tmp_path):
    async def dribble():
        while True:
            yield b" "
            await asyncio.sleep(0.01)

    service.answer_with("/v1/search", lambda _: web.Response(body=dribble()))
    async with serving(Folder(tmp_path), "127.0.0.1", 0, "", 60) as dead:
        pass
    for nick, url in (("alice", service.url), ("bob", dead)):
        await configure(logged, history_service_url=url, history_service_timeout=0.1)
        assert await logged.say(nick, "@chat recap")
        assert facts.UNAVAILABLE in told(model)


async def test_only_the_owner_reads_the_token(logged):
    await configure(logged, history_service_token="open-sesame")
    command = f"config channel {logged.name} plugins.Chat.history_service_token"
    assert "open-sesame" in await logged.stage.command(command)
    assert "open-sesame" not in " ".join(await logged.whisper("alice", f"@{command}"))


async def test_opting_in_again_opens_no_earlier_line_of_the_logs(logged, model, service):
    for word in ("optout", "optin"):
        await logged.say("vera", f"@privacy {word}")
    times = {"oldcanary": "2024-03-09T10:00:00", "undatedcanary": "", "said later": "2999-01-01T00:00:00"}
    service.answer("/v1/search", {"lines": [{"nick": "vera", "text": text, "time": at} for text, at in times.items()]})
    await logged.say("alice", "@chat recap")
    assert "said later" in told(model) and "canary" not in told(model)
