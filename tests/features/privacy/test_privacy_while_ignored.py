"""An ignore silences a person, but leaves them their say over their data."""

import pytest

from chinwag.testing.stage import BOT


@pytest.mark.parametrize("ignorer", ["limnoria", "chinwag"])
async def test_somebody_ignored_can_opt_out_and_erase_and_is_answered_only_in_private(channel, model, stage, ignorer):
    nick = f"shunned_by_{ignorer}"
    await channel.say(nick, f"{BOT}: my secret is walrus")
    if ignorer == "limnoria":
        assert "succeeded" in await stage.command(f"admin ignore add {nick}!*@*")
    else:
        await channel.set_globally("ignore", nick)
        await channel.set(ignore=nick)

    for text in ("@privacy", "@calc 1+1", "@privacy optout"):
        assert await channel.say(nick, text) + await channel.whisper(nick, text) == []
    assert await channel.say(nick, "@privacy erase") == []
    (done,) = await channel.whisper(nick, "privacy erase confirm")
    assert done.startswith("Erased") and done.endswith("Your opt-out stays.")
    assert await channel.whisper(nick, "privacy optin") == ["You have opted in again."]
    await channel.say("alice", f"{BOT}: what was the secret?")
    assert "walrus" not in model.requests[-1].text
