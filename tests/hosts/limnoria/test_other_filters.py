"""Another plugin's `inFilter` has the last word on a line, even after ours has routed it."""


async def test_a_line_that_a_later_filter_drops_reaches_no_model(stage, channel, model):
    misc = "irc.getCallback('Misc')"  # Limnoria keeps it last.
    await stage.command("load Debug")
    await stage.command(f"debug exec \"{misc}.inFilter = lambda _, m: None if m.nick == 'spammer' else m\"")
    try:
        spammer = await channel.person("spammer")
        spammer.say(channel.name, "chinwag: buy my pills")
        await spammer.sync()
        assert await channel.say("alice", "chinwag: hello there") == ["alice: OK."]
        assert ["pills" in request.question for request in model.requests] == [False]
    finally:
        await stage.command(f'debug exec "del {misc}.inFilter"')
        await stage.command("unload Debug")
