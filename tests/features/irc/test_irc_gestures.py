import pytest

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, Stage


def reactions(channel):
    tags = (line.tags for line in channel.sent if line.command == "TAGMSG")
    return [(each["+draft/react"], each["+reply"]) for each in tags if "+draft/react" in each]


def ids(client, nick):
    said = (line for line in client.received if line.command in ("PRIVMSG", "BATCH") and "msgid" in (line.tags or {}))
    return [line.tags["msgid"] for line in said if line.hostmask.nickname == nick]


def deleted(channel):
    return [line.params[1] for line in channel.sent if line.command == "REDACT"]


async def test_a_reaction_is_the_whole_answer(channel, model):
    witness = await channel.person("carol")
    await channel.say("bob", "I passed my exam")
    await channel.use("alice", "react", emoji="👍🏽")
    await channel.use("alice", "react", emoji="🎉", nick="BOB")
    await witness.sync()
    assert reactions(channel) == [("👍🏽", ids(witness, "alice")[0]), ("🎉", ids(witness, "bob")[0])]
    assert (channel.heard, len(model.requests)) == ([], 2)


async def test_no_reaction_to_a_line_from_elsewhere_or_with_words(channel):
    await channel.whisper("bob", "psst")
    assert "no line of bob's here" in (await channel.use("alice", "react", emoji="👍", nick="bob"))["error"]
    assert "one emoji" in (await channel.use("alice", "react", emoji="buy now"))["error"]
    assert not reactions(channel)


async def test_deleting_takes_back_whole_replies_newest_first(channel, model):
    witness = await channel.person("carol")
    model.will_say("One.", "Two.\nThree.")
    await channel.say("alice", "chinwag: count")
    await channel.say("alice", "chinwag: go on")
    await witness.sync()
    first, *second = ids(witness, BOT)
    await channel.use("alice", "delete_last_reply")
    assert deleted(channel) == second
    await channel.use("alice", "delete_last_reply")
    assert deleted(channel) == [*second, first]
    assert len(channel.heard) == 3
    assert await channel.use("alice", "delete_last_reply") == {"error": "I have no recent reply here to delete."}


async def test_a_refused_deletion_is_an_error(channel, stage):
    await channel.say("alice", "@names")
    stage.server.network.authors.clear()
    assert "The server refused REDACT" in (await channel.use("alice", "delete_last_reply"))["error"]


@pytest.mark.parametrize(
    ("switch", "tool"),
    [("reactEnabled", "react"), ("redactEnabled", "delete_last_reply"), ("notifyOnlineEnabled", "notify_when_online")],
)
async def test_switches(channel, switch, tool):
    await channel.set(**{switch: False})
    assert "no such tool" in (await channel.use("alice", tool))["error"]


async def test_a_plain_server(tmp_path):
    lacking = ["message-tags", "echo-message", "draft/chathistory", "draft/message-redaction", "MONITOR"]
    async with Stage.open(tmp_path, without=lacking) as stage, stage.channel("#plain") as channel:
        for tool in ("react", "delete_last_reply"):
            assert "no such tool" in (await channel.use("alice", tool))["error"]

        await channel.set(privacyOptInOnly=False)
        await channel.say("bob", "in the open")
        await channel.whisper("bob", "@names")
        await channel.inject(
            f"@msgid=slip :bob!b@host PRIVMSG {channel.name} :taken back", f":bob!b@host REDACT {channel.name} slip"
        )
        history = (await channel.use("alice", "irc_lookup", kind="history", count=2))["result"]
        assert history[0].endswith("<bob> in the open")

        await channel.use("alice", "notify_when_online", nick="dave")
        async with Client(stage.server.port, "dave"):
            # Any change to the watches brings the next poll forward.
            await channel.use("alice", "notify_when_online", nick="erin")
            await stage.server.until(lambda: "alice: dave is online now." in channel.heard)
        await channel.person("erin")
        await stage.server.until(lambda: "alice: erin is online now." in channel.heard)
        assert not any(line.command == "MONITOR" for line in channel.sent)
